"""Where one session is kept: nowhere for a widget, beside the common shelf at home, or on a hosted page's disk."""

from dataclasses import replace

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.session.shelf import Item
from explorer.session.state import State
from explorer.session.store import Store
from explorer.tokenizer.value import files_of


class Storage:
    """The storage that keeps nothing, and the base of the others."""

    def with_arrivals(self, state: State) -> tuple[State, list[str]]:
        """Returns the state with what others have put on its shelf, and sentences on what could not be read."""
        return state, []

    def admit(self, before: State, after: State) -> State:
        """Returns the new state as it can be kept, or raises if there is no room for it."""
        return after

    def save(self, state: State, running: list[str]) -> None:
        """Stores the state. `running` has the labels of the jobs that a restart would end."""


class HomeStorage(Storage):
    """Shares one shelf between the owner's tabs. The revision `example`, which a page opens on, stays off it."""

    def __init__(self, store: Store, key: str, state: State, example: str) -> None:
        self._store, self._key, self._example = store, key, example
        self._shelved = dict(state.shelf)  # its shelf when it was last saved

    def with_arrivals(self, state: State) -> tuple[State, list[str]]:
        items, notices = self._store.shelf(known=self._shelved)
        items = [item for item in items if item.revision in state.shelf or item.revision not in self._shelved]
        self._shelved |= {item.revision: item for item in items}
        return state.with_items(items), notices

    def save(self, state: State, running: list[str]) -> None:
        """Stores the state, and the bench's item again, which records its use and undoes a removal by another tab."""
        changed = [item for revision, item in state.shelf.items() if self._shelved.get(revision) != item]
        written = [item for item in (*changed, state.current) if item.revision != self._example]
        self._store.update_shelf(written, self._shelved.keys() - state.shelf.keys())
        self._shelved = dict(state.shelf)
        self._store.save(self._key, state, running, keeps_shelf=False)


class HostedStorage(Storage):
    """Keeps one visitor from filling a shared server. A full server deletes nobody's work to make room."""

    def __init__(self, store: Store, key: str, opening: Item) -> None:
        self._store, self._key, self._opening = store, key, opening

    def admit(self, before: State, after: State) -> State:
        if len(after.shelf) > max(len(before.shelf), limits.SHELF.value):
            raise ExplorerError(f"A shelf holds {limits.SHELF} here, and yours is full. Remove one, and try again.")
        while _size(after) > limits.HOSTED_SHELF.value and after.undos:  # a removed tokenizer lives on in the history
            after = replace(after, undos=after.undos[1:])
        if _size(after) > _size(before):
            limits.HOSTED_SHELF.enforce(_size(after), "With this tokenizer, your shelf")
        self._need_room(sum(files.size for files in _files(after) - _files(before)))
        return after

    def save(self, state: State, running: list[str]) -> None:
        self._need_room(0)
        has_work = any(item.is_work for item in state.shelf.values() if item.revision != self._opening.revision)
        self._store.save(self._key, state, running, keeps_shelf=has_work)

    def _need_room(self, new_bytes: int) -> None:
        if new_bytes or not self._store.has(self._key):
            limits.HOSTED_DISK.enforce(self._store.size() + new_bytes, "This server is full: what its visitors keep")


def _files(state: State) -> set[Files]:
    return {files_of(item.tokenizer) for item in state.items}


def _size(state: State) -> int:
    return sum(files.size for files in _files(state))
