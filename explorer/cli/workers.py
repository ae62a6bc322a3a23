"""Starting a verb's workers at once, so that they import their libraries while we import ours."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from explorer.core.errors import ExplorerError
from explorer.engines.engine import Engine
from explorer.engines.pool import start_worker
from explorer.engines.table import CURRENT, DEFAULT_PAIR, STANDARD, find_engine

_CHECKING = ("4.57-fast", "4.33-fast", "file")
_PROVING = (*_CHECKING, *(engine.name for engine in STANDARD if engine.library != "sentencepiece"))
_USUAL = {"compare": DEFAULT_PAIR, "hunt": DEFAULT_PAIR, "check": _CHECKING, "export": _PROVING, "push": _PROVING}
_WITHOUT_WORKERS = ("app", "engines", "train")


def start_for(verb: str, words: Sequence[str]) -> None:
    """Starts, in the background, the installed engines that the verb will most likely need with those arguments."""
    if not words or verb in _WITHOUT_WORKERS or {"-h", "--help"} & set(words):
        return
    names = () if any(word.startswith("--engines") for word in words) else _USUAL.get(verb, ())
    others = [engine for engine in dict.fromkeys(map(find_engine, names)) if engine != CURRENT]
    # All else waits for the first, so the others take turns.
    for engines in ([CURRENT], others):
        threading.Thread(target=_start, args=(engines,), daemon=True).start()


def _start(engines: list[Engine]) -> None:
    with suppress(ExplorerError, RuntimeError):  # the first request meets the same failure, or Python is exiting
        for engine in engines:
            if engine.installed:
                start_worker(engine)
