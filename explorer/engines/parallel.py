"""The same work for several engines at once."""

import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from explorer.core import progress
from explorer.core.errors import ExplorerError

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")


def on_each(
    engines: Iterable[Key], work: Callable[[Key], Answer]
) -> tuple[dict[Key, Answer], dict[Key, ExplorerError]]:
    """Gives the answers, and why the other engines gave none."""
    answers: dict[Key, Answer] = {}
    failures: dict[Key, ExplorerError] = {}
    threads = ThreadPoolExecutor(max_workers=16)
    interruption = threading.Event()
    try:
        with progress.shown(), progress.interrupted_by(interruption):
            distinct = list(dict.fromkeys(engines))
            # This thread does the first one's work itself, which saves starting a thread at each keystroke.
            running = {engine: threads.submit(copy_context().run, work, engine) for engine in distinct[1:]}
            for engine in distinct:
                try:
                    answers[engine] = running[engine].result() if engine in running else work(engine)
                except ExplorerError as error:
                    failures[engine] = error
    except (KeyboardInterrupt, SystemExit):
        interruption.set()  # or Python would wait for the threads, even through a stalled download
        raise
    finally:
        threads.shutdown(wait=False)
    return answers, failures
