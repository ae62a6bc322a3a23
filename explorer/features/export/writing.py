"""Put files in a folder or a zip: all of them or none, and over nothing unasked."""

import re
import tempfile
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from explorer.core.errors import ExplorerError
from explorer.core.wording import first_few
from explorer.features.export.ownership import ExistingFiles


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


@dataclass(frozen=True)
class Destination:
    path: Path
    overwrite: bool
    also_replaces: re.Pattern[str] | None = None  # the names of further files that would be stale beside ours

    def refuse_if_taken(self, ours: Collection[str] = ()) -> None:
        with self._explained():
            if self.path.exists() and self.path.is_dir() == is_zip(self.path):
                kind = "a folder, so no zip" if is_zip(self.path) else "a file, so no folder"
                raise ExplorerError(f"{self.path} is {kind} can take its name. Choose another.")
            taken = self._list_lost(ours)
            if not self.overwrite and (taken or self.path.is_file()):
                holds = f"already holds {first_few(taken, 12, ', ')}" if taken else "exists already"
                raise ExplorerError(f"{self.path} {holds}. Choose another name, or allow it with overwrite.")

    def existing(self) -> ExistingFiles:
        with self._explained():
            paths = [*self.path.glob("*"), *self.path.glob("additional_chat_templates/*")]
            found = [path.relative_to(self.path).as_posix() for path in paths if path.is_file()]
            return ExistingFiles(found, self._read)

    def _read(self, name: str) -> bytes:
        with self._explained():
            return (self.path / name).read_bytes()

    def is_taken(self, ours: Collection[str]) -> bool:
        """Say whether writing these files would replace or remove any."""
        return self.path.is_file() or bool(self._list_lost(ours))

    def write(self, files: Mapping[str, bytes]) -> None:
        self.refuse_if_taken(files)
        with self.staging() as draft:
            (_write_zip if is_zip(self.path) else write_folder)(files, draft)

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yields a path for the block to write. What is there afterwards takes its place at the destination."""
        with self._explained(), _parents_made(self.path):
            # On the destination's own disk, where a rename is atomic.
            beside = self.path if self.path.is_dir() else self.path.parent
            with tempfile.TemporaryDirectory(prefix=".export-", dir=beside) as scratch:
                draft = Path(scratch, "new")
                yield draft
                names = [path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()]
                self.refuse_if_taken(names)
                if not self.path.is_dir():
                    draft.replace(self.path)
                    return
                moves_out = [
                    (self.path / name, Path(scratch, str(at))) for at, name in enumerate(self._list_lost(names))
                ]
                _move_all(moves_out + [(draft / name, self.path / name) for name in names])

    def _list_lost(self, ours: Collection[str]) -> list[str]:
        existing = self.existing()
        others = [name for name in existing.names if self.also_replaces and self.also_replaces.fullmatch(name)]
        return sorted({*existing.changes(ours).lost, *others, *(name for name in ours if (self.path / name).is_file())})

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise ExplorerError(
                f"Could not write {self.path} ({reason}), so nothing was changed. Choose another place."
            ) from error


@contextmanager
def _parents_made(path: Path) -> Iterator[None]:
    missing = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()
        raise


def write_folder(files: Mapping[str, bytes], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)


def _write_zip(files: Mapping[str, bytes], path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # dated 1980, so that the bytes do not depend on the clock
            member.create_system = 3  # Unix, on every system
            member.external_attr = 0o100644 << 16  # a plain file that everyone may read
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Moves the files into place. A failure puts every one back."""
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise
