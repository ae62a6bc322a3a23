"""Temporary folders that are removed however the program ends, SIGTERM and SIGKILL included."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A signal handler would take the signal from the user's program. A pipe closes whatever ends its writer.
_REMOVE_ONCE_INPUT_CLOSES = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


class _Root:
    """The folder that holds all of this process's, and the small process that removes it afterwards."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="tokenizer-explorer-"))
        self.remover = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _REMOVE_ONCE_INPUT_CLOSES, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # so that a signal to our whole group spares it
        )


_roots: dict[int, _Root] = {}  # by process id, since a forked copy of the program needs its own
_lock = threading.Lock()


def temporary_folder(owner: object) -> Path:
    """A new, empty folder that lasts as long as `owner` does."""
    folder = Path(tempfile.mkdtemp(dir=_root_folder()))
    weakref.finalize(owner, _remove_folder, folder, os.getpid())
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new, empty folder that lasts for the block."""
    with tempfile.TemporaryDirectory(dir=_root_folder()) as folder:
        yield Path(folder)


def _root_folder() -> Path:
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
