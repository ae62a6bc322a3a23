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
from weakref import WeakKeyDictionary, WeakValueDictionary

import filelock
import msgspec
import platformdirs

from explorer.core.errors import ExplorerError
from explorer.core.files import Files, write_atomically
from explorer.core.wording import counted
from explorer.session.shelf import Item
from explorer.session.state import State
from explorer.session.stored import (
    FORMAT_VERSION,
    NewerFormat,
    ShelfEntry,
    StoredItem,
    StoredState,
    decode,
    encode,
    pack_item,
    pack_state,
    unpack_item,
    unpack_state,
)
from explorer.tokenizer.value import source_files_of

_DAMAGE = (OSError, ValueError, RecursionError, msgspec.MsgspecError, ExplorerError)


def data_folder() -> Path:
    chosen = os.environ.get("TOKENIZER_EXPLORER_DATA")
    return Path(chosen or platformdirs.user_data_dir("tokenizer-explorer")).absolute()


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._objects = _Objects(folder / "objects")
        self._lock = filelock.FileLock(folder / "lock")  # a notebook and a terminal may each run a page

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._lock:
            yield

    def _path(self, key: str) -> Path:
        """Returns the visit's file, which is named by a hash because the key itself opens the session."""
        return self._folder / "visits" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def has(self, key: str) -> bool:
        return os.path.exists(self._path(key))  # noqa: PTH110 - Path.exists raises in a folder that is closed to us

    def touch(self, key: str, used: float) -> None:
        with suppress(OSError):
            if used > self._path(key).stat().st_mtime:  # another process may have used it since
                os.utime(self._path(key), (used, used))

    def size(self) -> int:
        """Returns the bytes of all the visits and objects."""
        with suppress(OSError), self._locked():
            return sum(path.stat().st_size for path in self._folder.glob("*/*"))
        return 0

    def save(self, key: str, state: State, running: list[str], *, keeps_shelf: bool) -> None:
        """Writes a visit. `keeps_shelf` says that its shelf has work that is nowhere else, and must outlast it."""
        with self._locked():
            write_atomically(self._path(key), encode(pack_state(state, running, self._objects.put, keeps_shelf)))

    def load(self, key: str, fallback: Callable[[], Item]) -> tuple[State, list[str]]:
        """Returns the visit's state, and sentences on what was lost. It raises if nothing can be read."""
        try:
            with self._locked():
                document = decode(self._path(key).read_bytes(), StoredState)
                items = self._read_items(document.items)
        except NewerFormat:
            raise
        except _DAMAGE:
            raise ExplorerError("What was saved of this visit is damaged, and could not be opened.") from None
        notices = [f"{label} was cut off when the server stopped. Start it again." for label in document.running]
        if lost := set(document.shelf) - items.keys():
            notices.append(_describe_loss(len(lost)))
        elif document.items - items.keys():
            notices.append("This visit's saved history is damaged, so Undo starts anew.")
        return unpack_state(document, items, fallback), notices

    def update_shelf(self, written: Iterable[Item], removed: Iterable[str]) -> None:
        """Writes and removes entries of the common shelf.

        Each is a file of its own, so tabs do not overwrite each other's. Its time is that of the tokenizer's last use.
        """
        with self._locked():
            for item in written:
                path, entry = self._entry(item.revision), encode(ShelfEntry(FORMAT_VERSION, self._objects.put(item)))
                if not path.exists() or path.read_bytes() != entry:
                    write_atomically(path, entry)
                os.utime(path, ns=(time.time_ns(), time.time_ns()))  # the file system's own clock is too coarse
            for revision in removed:
                self._entry(revision).unlink(missing_ok=True)

    def shelf(self, known: Mapping[str, Item]) -> tuple[list[Item], list[str]]:
        """Returns the common shelf in the order of use, and sentences on what could not be read.

        What is `known` by its revision is not read again. A damaged entry is reported once.
        """
        items, notices, lost = [], set(), 0
        with suppress(OSError), self._locked():  # a folder that cannot be used is reported when saving fails
            for path in self._documents("shelf"):
                try:
                    name = decode(path.read_bytes(), ShelfEntry).item
                    items.append(known.get(path.stem) or self._objects.get(name))
                except NewerFormat as error:
                    notices.add(str(error))
                except _DAMAGE as error:
                    if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):  # it may well pass
                        notices.add(f"A tokenizer of the shelf could not be read ({error.strerror}).")
                        continue
                    path.replace(path.with_suffix(".damaged"))
                    lost += 1
        return items, [*notices, _describe_loss(lost)] if lost else list(notices)

    def tidy(self, kept_seconds: float) -> None:
        """Forgets the visits that are too old, and then the objects that nothing refers to."""
        with suppress(OSError, NewerFormat), self._locked():
            for path in self._documents("visits"):
                if time.time() - path.stat().st_mtime > kept_seconds:
                    self._forget(path)
            entries = self._folder.glob("shelf/[!.]*")  # a damaged one too, whose other files may be of use
            needed = set[str]().union(
                *(self._list_needed(path, ShelfEntry) for path in entries),
                *(self._list_needed(path, StoredState) for path in self._documents("visits")),
            )
            for path in self._objects.folder.glob("*"):
                if path.name not in needed:
                    path.unlink(missing_ok=True)

    def _forget(self, path: Path) -> None:
        """Removes a visit, or only its texts and history if it keeps its shelf."""
        with suppress(ValueError, RecursionError, msgspec.MsgspecError):
            visit = decode(path.read_bytes(), StoredState)
            if visit.keeps_shelf or (visit.keeps_shelf is None and not (self._folder / "shelf").exists()):
                form = replace(visit.form, text="", pair="")
                write_atomically(
                    path, encode(msgspec.structs.replace(visit, form=form, choices={}, undos=[], redos=[]))
                )
                return
        path.unlink()

    def _entry(self, revision: str) -> Path:
        return self._folder / "shelf" / f"{revision}.json"

    def _documents(self, kind: str) -> list[Path]:
        """Returns the files of that kind, the oldest first."""
        return sorted((self._folder / kind).glob("*.json"), key=lambda path: path.stat().st_mtime_ns)

    def _list_needed(self, path: Path, kind: type[StoredState | ShelfEntry]) -> set[str]:
        """Returns the objects that a document refers to, as far as they can be told."""
        needed: set[str] = set()
        with suppress(msgspec.MsgspecError, ValueError, RecursionError):
            for name in decode(path.read_bytes(), kind).items:
                with suppress(msgspec.MsgspecError, ValueError, RecursionError, FileNotFoundError):
                    needed |= {name, *self._objects.describe(name).files.values()}
        return needed

    def _read_items(self, names: set[str]) -> dict[str, Item]:
        items = {}
        for name in names:
            with suppress(*_DAMAGE):
                items[name] = self._objects.get(name)
        return items


def _describe_loss(count: int) -> str:
    return f"The saved files of {counted(count, 'tokenizer')} are damaged, so the shelf has that many fewer."


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class _Objects:
    """Stores each file, and each shelf item, once under its SHA-256. The caller holds the store's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # So that nothing is hashed twice, and visitors with equal files share them in memory.
        self._item_names: WeakKeyDictionary[Item, str] = WeakKeyDictionary()
        self._file_names: WeakKeyDictionary[Files, dict[str, str]] = WeakKeyDictionary()
        self._files: WeakValueDictionary[frozenset[tuple[str, str]], Files] = WeakValueDictionary()

    def put(self, item: Item) -> str:
        """Returns the item's hash, after writing whatever of it is missing or has been cleared away."""
        files = source_files_of(item.tokenizer)
        names = self._file_names.get(files) or {path: _hash(data) for path, data in files.items()}
        self._remember(files, names)
        for path, name in names.items():
            self._write(name, files[path])
        known = self._item_names.get(item)
        if known and (self.folder / known).exists():
            return known
        data = encode(pack_item(item, names))
        name = self._item_names[item] = _hash(data)
        self._write(name, data)
        return name

    def get(self, name: str) -> Item:
        """Returns the item with that hash, and raises OSError or ValueError if it is missing or damaged."""
        stored = self.describe(name)
        files = self._files.get(frozenset(stored.files.items()))
        if files is None:
            files = Files({path: self._read(each) for path, each in stored.files.items()})
            self._remember(files, stored.files)
        return unpack_item(stored, files)

    def describe(self, name: str) -> StoredItem:
        return decode(self._read(name), StoredItem)

    def _remember(self, files: Files, names: dict[str, str]) -> None:
        self._file_names[files] = names
        self._files[frozenset(names.items())] = files

    def _write(self, name: str, data: bytes) -> None:
        if not (self.folder / name).exists():
            write_atomically(self.folder / name, data)

    def _read(self, name: str) -> bytes:
        path = self.folder / Path(name).name
        data = path.read_bytes()
        if _hash(data) != name:
            path.unlink()  # or it would stand in for the same content when that is next saved
            raise ValueError(f"{path} is damaged")
        return data
