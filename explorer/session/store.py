"""Sessions on disk. At home they share one shelf, and a shared server's visitors share nothing.

A folder holds `visits/`, with a document for each session, `shelf/`, with one for each tokenizer of the common
shelf, and `objects/`, with what those refer to.
"""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import filelock
import msgspec
import platformdirs

from explorer.core.errors import ExplorerError
from explorer.core.wording import counted
from explorer.session.objects import Objects, write_atomically
from explorer.session.shelf import Item
from explorer.session.state import State
from explorer.session.stored import (
    FORMAT_VERSION,
    NewerFormat,
    ShelfEntry,
    StoredState,
    decoded,
    encoded,
    restored_state,
    stored_state,
)

_DAMAGE = (OSError, ValueError, RecursionError, msgspec.MsgspecError, ExplorerError)


def data_folder() -> Path:
    chosen = os.environ.get("TOKENIZER_EXPLORER_DATA")
    return Path(chosen or platformdirs.user_data_dir("tokenizer-explorer")).absolute()


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._objects = Objects(folder / "objects")
        self._lock = filelock.FileLock(folder / "lock")  # a notebook and a terminal may each run a page

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._lock:
            yield

    def _path(self, key: str) -> Path:
        """A key opens its session, so it is not written down."""
        return self._folder / "visits" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def has(self, key: str) -> bool:
        return os.path.exists(self._path(key))  # noqa: PTH110 - Path.exists raises in a folder that is closed to us

    def touch(self, key: str, used: float) -> None:
        with suppress(OSError):
            if used > self._path(key).stat().st_mtime:  # another process may have used it since
                os.utime(self._path(key), (used, used))

    def size(self) -> int:
        """Return the bytes of all the visits and objects."""
        with suppress(OSError), self._locked():
            return sum(path.stat().st_size for path in self._folder.glob("*/*"))
        return 0

    def save(self, key: str, state: State, running: list[str], *, keeps_shelf: bool) -> None:
        """`keeps_shelf` says that its shelf has work that is nowhere else, and so must outlast the visit."""
        with self._locked():
            write_atomically(self._path(key), encoded(stored_state(state, running, self._objects.put, keeps_shelf)))

    def load(self, key: str, fallback: Callable[[], Item]) -> tuple[State, list[str]]:
        """The state, and sentences on what was lost. Raises if nothing of it can be read."""
        try:
            with self._locked():
                document = decoded(self._path(key).read_bytes(), StoredState)
                items = self._readable(document.items)
        except NewerFormat:
            raise
        except _DAMAGE:
            raise ExplorerError("What was saved of this visit is damaged, and could not be opened.") from None
        notices = [f"{label} was cut off when the server stopped. Start it again." for label in document.running]
        if lost := set(document.shelf) - items.keys():
            notices.append(_lost(len(lost)))
        elif document.items - items.keys():
            notices.append("This visit's saved history is damaged, so Undo starts anew.")
        return restored_state(document, items, fallback), notices

    def update_shelf(self, written: Iterable[Item], removed: Iterable[str]) -> None:
        """An entry is a file of its own, so tabs that work at the same time do not overwrite each other's.

        Its time is that of the tokenizer's last use.
        """
        with self._locked():
            for item in written:
                path, entry = self._entry(item.revision), encoded(ShelfEntry(FORMAT_VERSION, self._objects.put(item)))
                if not path.exists() or path.read_bytes() != entry:
                    write_atomically(path, entry)
                os.utime(path, ns=(time.time_ns(), time.time_ns()))  # the file system's own clock is too coarse
            for revision in removed:
                self._entry(revision).unlink(missing_ok=True)

    def shelf(self, known: Mapping[str, Item]) -> tuple[list[Item], list[str]]:
        """The common shelf in the order of use, and sentences on what could not be read.

        What is `known` by its revision is not read again. A damaged entry is reported once.
        """
        items, notices, lost = [], set(), 0
        with suppress(OSError), self._locked():  # a folder that cannot be used is reported when saving fails
            for path in self._documents("shelf"):
                try:
                    name = decoded(path.read_bytes(), ShelfEntry).item
                    items.append(known.get(path.stem) or self._objects.get(name))
                except NewerFormat as error:
                    notices.add(str(error))
                except _DAMAGE as error:
                    if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):  # it may well pass
                        notices.add(f"A tokenizer of the shelf could not be read ({error.strerror}).")
                        continue
                    path.replace(path.with_suffix(".damaged"))
                    lost += 1
        return items, [*notices, _lost(lost)] if lost else list(notices)

    def tidy(self, kept_seconds: float) -> None:
        """Forget the visits that are too old, and then the objects that nothing refers to."""
        with suppress(OSError, NewerFormat), self._locked():
            for path in self._documents("visits"):
                if time.time() - path.stat().st_mtime > kept_seconds:
                    self._forget(path)
            entries = self._folder.glob("shelf/[!.]*")  # a damaged one too, whose other files may be of use
            needed = set[str]().union(
                *(self._needed(path, ShelfEntry) for path in entries),
                *(self._needed(path, StoredState) for path in self._documents("visits")),
            )
            for path in self._objects.folder.glob("*"):
                if path.name not in needed:
                    path.unlink(missing_ok=True)

    def _forget(self, path: Path) -> None:
        """Remove a visit, or only its texts and history if it keeps its shelf."""
        with suppress(ValueError, RecursionError, msgspec.MsgspecError):
            visit = decoded(path.read_bytes(), StoredState)
            if visit.keeps_shelf or (visit.keeps_shelf is None and not (self._folder / "shelf").exists()):
                form = replace(visit.form, text="", pair="")
                write_atomically(
                    path, encoded(msgspec.structs.replace(visit, form=form, choices={}, undos=[], redos=[]))
                )
                return
        path.unlink()

    def _entry(self, revision: str) -> Path:
        return self._folder / "shelf" / f"{revision}.json"

    def _documents(self, kind: str) -> list[Path]:
        """The oldest comes first."""
        return sorted((self._folder / kind).glob("*.json"), key=lambda path: path.stat().st_mtime_ns)

    def _needed(self, path: Path, kind: type[StoredState | ShelfEntry]) -> set[str]:
        """The objects that a document refers to, as far as they can be told."""
        needed: set[str] = set()
        with suppress(msgspec.MsgspecError, ValueError, RecursionError):
            for name in decoded(path.read_bytes(), kind).items:
                with suppress(msgspec.MsgspecError, ValueError, RecursionError, FileNotFoundError):
                    needed |= {name, *self._objects.describe(name).files.values()}
        return needed

    def _readable(self, names: set[str]) -> dict[str, Item]:
        items = {}
        for name in names:
            with suppress(*_DAMAGE):
                items[name] = self._objects.get(name)
        return items


def _lost(count: int) -> str:
    return f"The saved files of {counted(count, 'tokenizer')} are damaged, so the shelf has that many fewer."
