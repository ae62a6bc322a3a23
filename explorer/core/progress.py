"""Progress and cancelling, for any long task.

A task says how far it is with `phase`. Whoever started it listens with `watched_by`, and stops it by
raising `Cancelled` from the listener. With no listener, a terminal or notebook gets one status line.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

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


Listener = Callable[[Step], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_interruptions: ContextVar[tuple[threading.Event, ...]] = ContextVar("interruptions", default=())
_repeat_step: ContextVar[Callable[[], None] | None] = ContextVar("repeat_step", default=None)


@contextmanager
def interrupted_by(event: threading.Event) -> Iterator[None]:
    """For work on another thread, which Ctrl-C does not reach. Setting `event` cancels it."""
    token = _interruptions.set((*_interruptions.get(), event))
    try:
        yield
    finally:
        _interruptions.reset(token)


def raise_if_interrupted() -> None:
    """Call it in every loop that waits."""
    if any(event.is_set() for event in _interruptions.get()):
        raise Cancelled


def still_waiting() -> None:
    """Like `raise_if_interrupted`, and it repeats the present phase's last step so that its listener can cancel."""
    raise_if_interrupted()
    if repeat := _repeat_step.get():
        repeat()


@contextmanager
def watched_by(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def shown() -> Iterator[Listener]:
    """The current listener, or a status line that lasts for the block."""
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
    """Gives `advance(done)`. Call it a few times a second: it is also where a cancel takes effect."""
    with shown() as listener:
        last = 0.0

        def advance(done: float) -> None:
            nonlocal last
            last = done
            raise_if_interrupted()
            listener(Step(label, done, total, unit))

        advance(0)
        with while_waiting(lambda: advance(last)):
            yield advance


@contextmanager
def while_waiting(repeat: Callable[[], None]) -> Iterator[None]:
    """Sets what `still_waiting` calls in the block."""
    outer = _repeat_step.get()
    _repeat_step.set(repeat)
    try:
        yield
    finally:
        _repeat_step.set(outer)  # not `reset`: a generator's phase may end in another context


class _StatusLine:
    """Stays silent for quick tasks, and leaves nothing behind."""

    def __init__(self) -> None:
        self._next_draw = time.monotonic() + 0.5
        self._notebook_output: Any = None
        self._last_text = ""
        ipython = sys.modules.get("IPython")
        self._in_notebook = hasattr(ipython and ipython.get_ipython(), "kernel")
        self._in_terminal = not self._in_notebook and sys.stderr.isatty()

    def show(self, step: Step) -> None:
        if time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + 0.2
        if self._in_notebook or self._in_terminal:
            self._draw(without_controls(str(step)))
        elif step.label != self._last_text:  # a log gets each phase once
            self._last_text = step.label
            print(without_controls(f"{step.label}…"), file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._last_text and (self._in_notebook or self._in_terminal):
            self._draw("")

    def _draw(self, text: str) -> None:
        self._last_text = text
        if self._in_terminal:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif self._notebook_output:
            self._notebook_output.update({"text/plain": text}, raw=True)
        else:
            from IPython.display import display

            self._notebook_output = display({"text/plain": text}, raw=True, display_id=True)
