"""Starting a verb's workers at once, so that they import their libraries while we import ours."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from explorer.core.errors import ExplorerError
from explorer.engines.engine import Engine
from explorer.engines.pool import start_worker
from explorer.engines.table import CURRENT, DEFAULT_PAIR, find_engine

_CHECKING = ("4.57-fast", "4.33-fast", "file")
_USUAL = {"compare": DEFAULT_PAIR, "hunt": DEFAULT_PAIR, "check": _CHECKING, "export": _CHECKING, "push": _CHECKING}
_WITHOUT_WORKERS = ("app", "engines", "train")


def start_for(words: Sequence[str]) -> None:
    """Starts, in the background, the installed engines that this command line will most likely need."""
    if len(words) < 2 or words[0] in _WITHOUT_WORKERS or {"-h", "--help"} & set(words):
        return
    has_own = any(word.startswith("--engines") for word in words) and _USUAL.get(words[0]) is DEFAULT_PAIR
    for engine in {CURRENT, *map(find_engine, () if has_own else _USUAL.get(words[0], ()))}:
        if engine.installed:
            threading.Thread(target=_start, args=(engine,), daemon=True).start()


def _start(engine: Engine) -> None:
    with suppress(ExplorerError, RuntimeError):  # the first request meets the same failure, or Python is exiting
        start_worker(engine)
