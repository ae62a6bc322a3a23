"""Progress and cancelling, for any long task.

A task says how far it is with `phase`. Whoever started it listens with `watched_by`. With no listener, a terminal
or notebook gets one status line. To cancel a task, run it under `interrupted_by` and set that event. It then raises
`Cancelled` at its next step, or in the middle of any wait.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain

from explorer.core.display import without_controls
from explorer.core.errors import Cancelled
from explorer.core.wording import format_bytes


@dataclass(frozen=True)
class Step:
    label: str
    done: float = 0
    total: float | None = None
    unit: str = ""

    def __str__(self) -> str:
        if self.total:
            return f"{self.label}: {min(self.done / self.total, 1):.0%}"
        if not self.done:
            return f"{self.label}…"
        amount = format_bytes(self.done) if self.unit == "bytes" else f"{self.done:,.0f} {self.unit}"
        return f"{self.label}: {amount.strip()}"


_SILENT_SECONDS, _REDRAW_SECONDS = 0.5, 0.2
Listener = Callable[[Step], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_interruptions: ContextVar[tuple[threading.Event, ...]] = ContextVar("interruptions", default=())


@contextmanager
def interrupted_by(event: threading.Event, *, alone: bool = False) -> Iterator[None]:
    """Cancels the work in the block once `event` is set. Ctrl-C would not reach work on another thread.

    Unless `alone`, so does whatever cancels the work around the block.
    """
    token = _interruptions.set((event,) if alone else (*_interruptions.get(), event))
    try:
        yield
    finally:
        _interruptions.reset(token)


def raise_if_interrupted() -> None:
    """Raises `Cancelled` if the task was cancelled. Every loop that waits must call it."""
    if any(event.is_set() for event in _interruptions.get()):
        raise Cancelled


@contextmanager
def watched_by(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def shown() -> Iterator[Listener]:
    """Yields the current listener, or a status line that lasts for the block."""
    if listener := _listener.get():
        yield listener
        return
    line = _StatusLine()
    try:
        with watched_by(line.show):
            yield line.show
    finally:
        line.clear()


@contextmanager
def phase(label: str, total: float | None = None, unit: str = "") -> Iterator[Callable[[float], None]]:
    """Yields `advance(done)`. Call it a few times a second, since it is also where a cancel takes effect."""
    with shown() as listener:

        def advance(done: float) -> None:
            listener(Step(label, done, total, unit))
            raise_if_interrupted()

        advance(0)
        yield advance


class _StatusLine:
    """Draws the latest step from a thread of its own. It stays silent for quick tasks, and leaves nothing behind."""

    def __init__(self) -> None:
        self._step: Step | None = None
        self._ended = threading.Event()
        self._drawing = threading.Thread(target=self._draw_until_ended, daemon=True)
        self._starting = threading.Lock()

    def show(self, step: Step) -> None:
        self._step = step
        if self._starting.acquire(blocking=False):  # it is never released, so only the first step starts the thread
            self._drawing.start()

    def clear(self) -> None:
        self._ended.set()
        if self._drawing.is_alive():
            self._drawing.join()

    def _read_steps(self) -> Iterator[Step]:
        seconds = _SILENT_SECONDS
        while not self._ended.wait(seconds) and self._step:
            yield self._step
            seconds = _REDRAW_SECONDS

    def _draw_until_ended(self) -> None:
        ipython = sys.modules.get("IPython")
        lines = (without_controls(str(step)) for step in self._read_steps())
        if hasattr(ipython and ipython.get_ipython(), "kernel"):
            _draw_in_notebook(lines)
        elif sys.stderr.isatty():
            line = ""
            for line in lines:
                print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
            print("\r\x1b[K" if line else "", end="", file=sys.stderr, flush=True)
        else:  # a log gets each phase once
            logged: set[str] = set()
            for label in (step.label for step in self._read_steps() if step.label not in logged):
                logged.add(label)
                print(without_controls(f"{label}…"), file=sys.stderr, flush=True)


def _draw_in_notebook(lines: Iterator[str]) -> None:
    from IPython.display import display

    if first := next(lines, ""):
        output = display({"text/plain": first}, raw=True, display_id=True)
        for line in chain(lines, [""]):
            output.update({"text/plain": line}, raw=True)
