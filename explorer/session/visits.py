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
from explorer.sources.naming import distinct
from explorer.tokenizer.value import Tokenizer, files_of, profile_of

_UNDO_STEPS = 50
_MOST_VISITS = 500
_KEPT_SECONDS = 24 * 3600
_SHORTEST_KEY, _LONGEST_KEY = 24, 64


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
        return distinct((tokenizer.name, tokenizer) for tokenizer in list(self._shelf.values()))

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def put(self, tokenizer: Tokenizer) -> None:
        """Put a new or an edited tokenizer on the bench. One that does not load leaves the bench as it was."""
        profile_of(tokenizer)  # raises if it does not load
        if tokenizer != self.tokenizer:
            self._history = [*self._history[-_UNDO_STEPS:], self.tokenizer]
        self._set_bench(tokenizer)

    def undo(self) -> None:
        if self._history:
            self._set_bench(self._history.pop())

    def _set_bench(self, tokenizer: Tokenizer) -> None:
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

    def __init__(self, opening_tokenizer: Callable[[], Tokenizer]) -> None:
        self._opening_tokenizer = opening_tokenizer
        self._visits: OrderedDict[str, Visit] = OrderedDict()
        self._lock = threading.Lock()

    def __getitem__(self, key: str) -> Visit:
        if not _SHORTEST_KEY <= len(key or "") <= _LONGEST_KEY:
            raise ExplorerError("The page is still opening. If this stays, reload it.")
        visit = self._visits.get(key) or Visit(self._opening_tokenizer())
        with self._lock:
            visit = self._visits.setdefault(key, visit)
            visit.last_seen = time.monotonic()
            self._visits.move_to_end(key)
            while len(self._visits) > 1 and self._is_over_a_limit():
                del self._visits[self._next_to_forget()]
        return visit

    def _next_to_forget(self) -> str:
        """The oldest or, where it is their number that is too great, the oldest that has no work to lose."""
        *older, _ = self._visits
        if len(self._visits) > _MOST_VISITS:
            for key in older:
                visit = self._visits[key]
                if len(visit.shelf) == 1 and not visit.can_undo:
                    return key
        return older[0]

    def _is_over_a_limit(self) -> bool:
        visits = list(self._visits.values())
        sizes = {}  # by digest, since visits share the files of equal tokenizers
        for visit in visits:
            for files in map(files_of, visit.shelf.values()):
                sizes[files.digest] = files.size
        return (
            len(visits) > _MOST_VISITS
            or time.monotonic() - visits[0].last_seen > _KEPT_SECONDS
            or sum(sizes.values()) > limits.VISITS.value
        )
