"""Work that waits for engines, on several threads."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from explorer.core import progress
from explorer.core.errors import ExplorerError

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Value = TypeVar("Value")
_AT_ONCE = 3


def on_each(engines: Iterable[Key], work: Callable[[Key], Value]) -> tuple[dict[Key, Value], dict[Key, ExplorerError]]:
    """Runs the work for all the engines at once. Returns the answers, and why the other engines gave none."""
    answers: dict[Key, Value] = {}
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


def overlapped(work: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """Yields what `map` would, but begins the next items early, so that an engine and Python work at once.

    >>> list(overlapped(str.upper, "abcde"))
    ['A', 'B', 'C', 'D', 'E']
    """
    threads = ThreadPoolExecutor(_AT_ONCE)
    running: deque[Future[Value]] = deque()
    try:
        for item in items:
            running.append(threads.submit(copy_context().run, work, item))
            if len(running) == _AT_ONCE:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
