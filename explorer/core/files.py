"""Files on disk: a tokenizer's own, the paths that people type, and temporary folders.

A temporary folder is removed however the program ends, SIGTERM and SIGKILL included.
"""

import atexit
import hashlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError

SAMPLE_CORPUS = Path(__file__).parents[1] / "samples" / "corpus.txt"  # model-written English
_folder_lock = threading.Lock()
# A signal handler would take the signal from the user's program. A pipe closes whatever ends its writer.
_REMOVE_ONCE_INPUT_CLOSES = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"
_lock = threading.Lock()


def user_path(typed: str | os.PathLike[str]) -> Path:
    """Returns the path with a leading ~ expanded. One that names no user stays, and is simply not found.

    >>> user_path("~nobody-has-this-name/a").parts
    ('~nobody-has-this-name', 'a')
    """
    return Path(os.path.expanduser(os.fsdecode(typed)))  # noqa: PTH111 - Path.expanduser raises on such a one


def read_part(path: Path, start: int, length: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(start)
            return file.read(length)
    except OSError as error:
        raise ExplorerError(f"Could not read {path.name} ({error.strerror or error}). Check the path.") from None


def write_atomically(path: Path, data: bytes) -> None:
    """Writes the file so that a crash leaves the old content or the new, and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def check_uploads(paths: Iterable[str]) -> list[Path]:
    """Returns the uploaded files' paths. A folder or a pattern is refused: it would reach others' uploads."""
    files = list(map(Path, paths))
    if gone := [file.name for file in files if not os.path.isfile(file)]:  # noqa: PTH113 (this never raises)
        raise ExplorerError(f"The upload {gone[0][:200]} is no longer there. Upload it again.")
    return files


@contextmanager
def explain_write_errors(
    subject: object = "a temporary file", advice: str = "Free some space, or name another folder in TMPDIR."
) -> Iterator[None]:
    """Turns a failure to write in the block, such as a full disk, into an ExplorerError."""
    try:
        yield
    except OSError as error:
        raise ExplorerError(f"Could not write {subject} ({error.strerror or error}). {advice}") from error


class Files(Mapping[str, bytes]):
    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = dict(sorted(contents.items()))
        self._folder: Path | None = None
        hashes = [(name, hashlib.sha256(data).hexdigest()) for name, data in self._contents.items()]
        self.digest = hashlib.sha256(repr(hashes).encode()).hexdigest()

    def __getitem__(self, name: str) -> bytes:
        return self._contents[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._contents)

    def __len__(self) -> int:
        return len(self._contents)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[type["Files"], tuple[dict[str, bytes]]]:
        return Files, (self._contents,)

    @property
    def size(self) -> int:
        return sum(map(len, self._contents.values()))

    def json(self, name: str) -> Json:
        """Returns a fresh copy of that file's content, which is empty if there is no such file."""
        return json.loads(self._contents.get(name, b"{}"))

    def folder(self) -> Path:
        """Returns the folder where the engines read these files, and writes it first if it is not there."""
        with _folder_lock, explain_write_errors():
            if self._folder is None or not self._are_all_in(self._folder):
                folder = temporary_folder(owner=self)
                for name, data in self._contents.items():
                    (folder / name).parent.mkdir(exist_ok=True)
                    (folder / name).write_bytes(data)
                self._folder = folder  # only now, so that no engine reads a file that a full disk cut short
            return self._folder

    def _are_all_in(self, folder: Path) -> bool:
        """Tells whether the files are still there. Systems clear out temporary files under a running program."""
        try:
            listed = os.listdir(folder)  # noqa: PTH208 - a Path for each file costs more than the listing
        except OSError:
            return False
        return all(name in listed or (folder / name).exists() for name in self)


class _Root:
    """The folder that holds all of this process's, and the small process that removes it afterwards."""

    def __init__(self) -> None:
        self.path = _make_folder(Path(tempfile.gettempdir()), "tokenizer-explorer-")
        self.remover = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _REMOVE_ONCE_INPUT_CLOSES, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # so that a signal to our whole group spares it
        )


_roots: dict[int, _Root] = {}  # by process id, since a forked copy of the program needs its own


def temporary_folder(owner: object) -> Path:
    """Returns a new, empty folder that lasts as long as `owner` does."""
    with explain_write_errors():
        folder = _make_folder(_make_root_folder())
    weakref.finalize(owner, _remove_folder, folder, os.getpid())
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yields a new, empty folder that lasts for the block."""
    with explain_write_errors(), tempfile.TemporaryDirectory(dir=_make_root_folder()) as folder:
        yield Path(folder)


def _make_folder(parent: Path, prefix: str = "") -> Path:
    """Returns a new folder that is named by digits. Up to 5.0, transformers takes a "t5" in a path for a model type."""
    folder = parent / f"{prefix}{secrets.randbits(64)}"
    folder.mkdir(mode=0o700)
    return folder


def _make_root_folder() -> Path:
    with _lock:
        root = _roots.get(os.getpid())
        if root is None or not root.path.exists():  # systems clear out temporary files under a running program
            _remove_root()
            root = _roots[os.getpid()] = _Root()
        return root.path


def _remove_folder(folder: Path, creator: int) -> None:
    if os.getpid() == creator:
        shutil.rmtree(folder, ignore_errors=True)


@atexit.register
def _remove_root() -> None:
    if root := _roots.pop(os.getpid(), None):
        shutil.rmtree(root.path, ignore_errors=True)
        root.remover.kill()
        root.remover.communicate()
