"""A page's sessions, each under a key that only its browser tab knows. Memory holds those in use, and the store all."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.session.form import Form
from explorer.session.migration import migrate
from explorer.session.session import Session
from explorer.session.shelf import Item
from explorer.session.state import State
from explorer.session.storage import HomeStorage, HostedStorage, Storage
from explorer.session.store import Store
from explorer.tokenizer.value import Tokenizer

_HOUR = 3600
_MOST_IN_MEMORY = 500
_IN_USE_SECONDS = 300  # freed memory may not show at once, and must not cost those at work their results
_GONE = "Your earlier visit is gone: it expired, or the server lost its disk."


@dataclass
class _Open:
    session: Session
    last_used: float = field(default_factory=time.time)


class Sessions:
    def __init__(
        self, opening: Callable[[], Item], form: Form, folder: Path, *, hosted: bool, is_example: bool = False
    ) -> None:
        """Opens the store. `is_example` says that `opening` gives a tokenizer of ours, and not one of the owner's."""
        self._opening, self._form, self._hosted, self._is_example = opening, form, hosted, is_example
        self._store = Store(folder / ("hosted" if hosted else "home"))
        self._kept_seconds = _HOUR * (limits.HOSTED_VISIT_AGE if hosted else limits.VISIT_AGE).value
        self._open: dict[str, _Open] = {}
        self._lock = threading.RLock()

    def __getitem__(self, key: str) -> Session:
        """Returns that session. An unknown key gets no new one, whose tokenizer would not be the one on screen."""
        if not key:
            raise ExplorerError("The page is still opening. If this stays, reload it.")
        try:
            return self._find(key)
        except ExplorerError as error:
            raise ExplorerError(f"{error} Nothing was done. Copy your text, and reload the page.") from None

    def open(self, remembered: str, *, is_copy: bool) -> str:
        """Returns the key for a page that has just loaded: the one that it remembers, or a new one.

        A duplicated tab gets a session of its own, which starts as a copy.
        """
        try:
            earlier = self._find(remembered) if remembered else None
            notices = []
        except ExplorerError as error:
            earlier, notices = None, [f"{error} This is a new one."]
        key = remembered
        if earlier is None or is_copy:
            key = secrets.token_urlsafe(24)
            self._add(key, earlier.state if earlier else State.opening(self._opening(), self._form), "")
        session = self._find(key)
        if earlier:
            session.set_every_field()
        session.follow_shelf(*notices)
        session.save()
        return key

    def latest_tokenizer(self) -> Tokenizer:
        """Returns the tokenizer of the session that was used last, or the one that a new session opens on."""
        opened = list(self._open.values())
        return max(opened, key=lambda each: each.last_used).session.tokenizer if opened else self._opening().tokenizer

    def tidy(self) -> None:
        """Keeps memory and disk within their limits. Call it now and then."""
        for key, opened in list(self._open.items()):
            self._store.touch(key, opened.last_used)
        self._store.tidy(self._kept_seconds)
        by_age = sorted(self._open.items(), key=lambda pair: pair[1].last_used)
        for key, opened in by_age:
            session = opened.session
            is_busy = any(not job.outcome.done() for job in list(session.jobs.values()))
            unused_for = time.time() - opened.last_used
            is_full = psutil.Process().memory_info().rss > limits.VISITS.value
            is_surplus = len(self._open) > _MOST_IN_MEMORY or (is_full and unused_for > _IN_USE_SECONDS)
            if not is_busy and (unused_for > self._kept_seconds or (is_surplus and key != by_age[-1][0])):
                if session.save_failure:
                    session.save()
                is_only_copy = session.save_failure and (session.state.undos or not self._hosted)
                if not is_only_copy:
                    del self._open[key]

    def _find(self, key: str) -> Session:
        opened = self._open.get(key) or self._restore(key)
        opened.last_used = time.time()
        return opened.session

    def _restore(self, key: str) -> _Open:
        with self._lock:  # a page sends several requests at once, and they must get the same session
            if key not in self._open:
                if not self._store.has(key):
                    raise ExplorerError(_GONE)
                stored, notices = self._store.load(key, self._opening)
                state, remarks = migrate(stored)
                self._add(key, state, " ".join([*notices, *remarks]))
            return self._open[key]

    def _add(self, key: str, state: State, notice: str) -> None:
        if self._hosted:
            storage: Storage = HostedStorage(self._store, key, self._opening())
        else:
            storage = HomeStorage(self._store, key, state, self._opening().revision if self._is_example else "")
        self._open[key] = _Open(Session(state, storage, notice))
