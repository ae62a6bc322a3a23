"""One visitor's bench and shelf, kept on the server under a key that only their browser tab knows."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.core.temporary import temporary_folder
from explorer.tokenizer.value import Tokenizer, files_of, profile_of

_UNDO_STEPS = 50
_MOST_VISITS = 500
_KEPT_SECONDS = 24 * 3600
_SHORTEST_KEY = 24


class Visit:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer  # the one on the bench
        self.revision = time.monotonic_ns()  # changes whenever the bench or the shelf does
        self.width = 100  # of the browser's window, in characters
        self.last_seen = time.monotonic()
        self.memo: dict[str, Any] = {}  # a tab's latest result, for the buttons drawn in it
        self._shelf = OrderedDict({files_of(tokenizer).digest: tokenizer})
        self._history: list[Tokenizer] = []

    @property
    def shelf(self) -> dict[str, Tokenizer]:
        """Each tokenizer of this visit as it was last edited, under a name of its own."""
        named: dict[str, Tokenizer] = {}
        for tokenizer in list(self._shelf.values()):
            labels = (tokenizer.name, *(f"{tokenizer.name} ({n})" for n in range(2, len(self._shelf) + 2)))
            named[next(label for label in labels if label not in named)] = tokenizer
        return named

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def put(self, tokenizer: Tokenizer) -> None:
        """Put a new or an edited tokenizer on the bench. One that does not load leaves the bench as it was."""
        _ = profile_of(tokenizer)
        if tokenizer != self.tokenizer:
            self._history = [*self._history[-_UNDO_STEPS:], self.tokenizer]
        self._show(tokenizer)

    def undo(self) -> None:
        if self._history:
            self._show(self._history.pop())

    def _show(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = self._shelf[files_of(tokenizer).digest] = tokenizer
        if len(self._shelf) > limits.SHELF.value:
            last_use = {files_of(used).digest: at for at, used in enumerate([*self._history, tokenizer])}
            del self._shelf[min(self._shelf, key=lambda digest: last_use.get(digest, -1))]
            self._history = [old for old in self._history if files_of(old).digest in self._shelf]
        self.revision = time.monotonic_ns()

    @cached_property
    def _downloads(self) -> Path:
        return temporary_folder(owner=self)

    def download_path(self, name: str) -> Path:
        """Where to write a file for the visitor. It lasts until the next of that name, or the visit's end."""
        return self._downloads / Path(name).name


class Visits:
    """Bounded in number, age and size: the visit unused for longest is forgotten first."""

    def __init__(self, opening: Callable[[], Tokenizer]) -> None:
        self._opening = opening
        self._visits: OrderedDict[str, Visit] = OrderedDict()
        self._lock = threading.Lock()

    def __getitem__(self, key: str) -> Visit:
        if not _SHORTEST_KEY <= len(key or "") <= 64:
            raise ExplorerError("The page is still opening. If this stays, reload it.")
        visit = self._visits.get(key) or Visit(self._opening())
        with self._lock:
            visit = self._visits.setdefault(key, visit)
            visit.last_seen = time.monotonic()
            self._visits.move_to_end(key)
            while len(self._visits) > 1 and self._overfull():
                del self._visits[self._least_missed()]
        return visit

    def _least_missed(self) -> str:
        """The oldest or, where it is their number that is too great, the oldest that has no work to lose."""
        *older, _ = self._visits
        idle = (key for key in older if len(self._visits[key].shelf) == 1 and not self._visits[key].can_undo)
        return next(idle, older[0]) if len(self._visits) > _MOST_VISITS else older[0]

    def _overfull(self) -> bool:
        visits = list(self._visits.values())
        files = {files_of(t).digest: files_of(t) for visit in visits for t in visit.shelf.values()}
        return (
            len(visits) > _MOST_VISITS
            or time.monotonic() - visits[0].last_seen > _KEPT_SECONDS
            or sum(held.size for held in files.values()) > limits.VISITS.value
        )
