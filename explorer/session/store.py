"""Sessions on disk. At home they share one shelf, and a shared server's visitors share nothing.

A folder holds `visits/`, with a document for each session, `shelf/`, with one for each tokenizer of the common
shelf, and `objects/`, with what those refer to.
"""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import msgspec
import platformdirs

from explorer.core.errors import ExplorerError
from explorer.core.wording import counted
from explorer.session.objects import Objects, write_atomically
from explorer.session.state import Item, State
from explorer.session.stored import (
    FORMAT_VERSION,
    NewerFormat,
    ShelfEntry,
    StoredState,
    decoded,
    restored_state,
    stored_state,
)

_DAMAGE = (OSError, ValueError, msgspec.MsgspecError, ExplorerError)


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
            os.utime(self._path(key), (used, used))

    def save(self, key: str, state: State, running: list[str]) -> None:
        with self._locked():
            document = stored_state(state, running, self._objects.put)
            write_atomically(self._path(key), msgspec.json.encode(document))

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

    def update_shelf(self, added: Iterable[Item], removed: Iterable[str]) -> None:
        """An entry is a file of its own, so tabs that work at the same time do not overwrite each other's."""
        with self._locked():
            for item in added:
                entry = ShelfEntry(FORMAT_VERSION, self._objects.put(item))
                write_atomically(self._folder / "shelf" / f"{item.revision}.json", msgspec.json.encode(entry))
            for revision in removed:
                (self._folder / "shelf" / f"{revision}.json").unlink(missing_ok=True)

    def shelf(self) -> tuple[list[Item], list[str]]:
        """The common shelf, and sentences on what could not be read. A damaged entry is reported once."""
        items, notices, lost = [], set(), 0
        with suppress(OSError), self._locked():  # a folder that cannot be used is reported when saving fails
            for path in self._documents("shelf"):
                try:
                    items.append(self._objects.get(decoded(path.read_bytes(), ShelfEntry).item))
                except NewerFormat as error:
                    notices.add(str(error))
                except _DAMAGE as error:
                    if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):  # it may well pass
                        notices.add(f"A tokenizer of the shelf could not be read ({error.strerror}).")
                        continue
                    path.replace(path.with_suffix(".damaged"))
                    lost += 1
        return items, [*notices, _lost(lost)] if lost else list(notices)

    def tidy(self, kept_seconds: float, most_bytes: float) -> None:
        """Forget the visits that are too old or too many, the oldest first, and then what nothing refers to."""
        with suppress(OSError, NewerFormat), self._locked():
            sizes = {path.name: path.stat().st_size for path in self._objects.folder.glob("*")}
            visits = {path: self._needed(path, StoredState) for path in self._documents("visits")}
            users = Counter(name for path in self._documents("shelf") for name in self._needed(path, ShelfEntry))
            users.update(name for needed in visits.values() for name in needed)
            total = sum(sizes.get(name, 0) for name in users) + sum(path.stat().st_size for path in visits)
            for path, needed in visits.items():
                status = path.stat()
                if total > most_bytes or time.time() - status.st_mtime > kept_seconds:
                    users.subtract(needed)
                    total -= status.st_size + sum(sizes.get(name, 0) for name in needed if not users[name])
                    path.unlink()
            for name in sizes:
                if not users[name]:
                    (self._objects.folder / name).unlink(missing_ok=True)

    def _documents(self, kind: str) -> list[Path]:
        """The oldest comes first."""
        return sorted((self._folder / kind).glob("*.json"), key=lambda path: path.stat().st_mtime_ns)

    def _needed(self, path: Path, kind: type[StoredState | ShelfEntry]) -> set[str]:
        """The objects that a document refers to, as far as they can be told."""
        needed: set[str] = set()
        with suppress(msgspec.MsgspecError, ValueError):
            for name in decoded(path.read_bytes(), kind).items:
                with suppress(msgspec.MsgspecError, ValueError, FileNotFoundError):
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
