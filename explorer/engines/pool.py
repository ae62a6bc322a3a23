"""The long-lived workers, and who may use which."""

import atexit
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, StillInstalling
from explorer.engines.process import Worker
from explorer.engines.table import Engine

T = TypeVar("T")
Lane = Literal["direct", "typing", "background"]

# Long jobs have a worker of their own, and a spare takes over from one that a stuck request holds.
_SEATS: dict[Lane, tuple[str, ...]] = {
    "direct": ("main", "spare"),
    "typing": ("main", "spare"),
    "background": ("background", "spare"),
}
_PATIENCE_SECONDS = 8
_IDLE_SECONDS = 1800


@dataclass
class _Seat:
    lock: threading.Lock = field(default_factory=threading.Lock)
    worker: Worker | None = None
    last_used: float = field(default_factory=time.monotonic)

    def vacate(self) -> None:
        if self.worker:
            self.worker.stop()
            self.worker = None


_seats: dict[tuple[str, str], _Seat] = {}
_lane: ContextVar[Lane] = ContextVar("lane", default="direct")


@contextmanager
def lane(name: Lane) -> Iterator[None]:
    """'typing' never waits for an install, and 'background' never holds up typing."""
    token = _lane.set(name)
    try:
        yield
    finally:
        _lane.reset(token)


def ask(engine: Engine, request: Json) -> Any:
    if engine.environment and not engine.installed and _lane.get() == "typing":
        engine.environment.install_in_background()
        raise StillInstalling(f"{engine.environment.name} is being installed, once. It will answer shortly.")
    seat = _take_seat(engine)
    try:
        if not (seat.worker and seat.worker.alive):
            seat.vacate()
            seat.worker = Worker(engine)
        return seat.worker.ask(request)
    finally:
        seat.last_used = time.monotonic()
        seat.lock.release()
        _stop_idle_workers()


def _take_seat(engine: Engine) -> _Seat:
    own, spare = (_seats.setdefault((engine.name, name), _Seat()) for name in _SEATS[_lane.get()])
    while not own.lock.acquire(timeout=0.1):
        is_stuck = time.monotonic() - own.last_used > _PATIENCE_SECONDS
        if is_stuck and engine.installed and spare.lock.acquire(blocking=False):
            return spare
    own.last_used = time.monotonic()
    return own


def _stop_idle_workers() -> None:
    for seat in list(_seats.values()):
        idle = seat.worker and time.monotonic() - seat.last_used > _IDLE_SECONDS
        if idle and seat.lock.acquire(blocking=False):
            seat.vacate()
            seat.lock.release()


def on_each(names: Iterable[str], work: Callable[[str], T]) -> tuple[dict[str, T], dict[str, ExplorerError]]:
    """Run `work` for several engines at once. Gives the answers, and why the others gave none."""
    answers: dict[str, T] = {}
    failures: dict[str, ExplorerError] = {}
    threads = ThreadPoolExecutor(max_workers=16)
    try:
        with progress.shown():
            running = {name: threads.submit(copy_context().run, work, name) for name in names}
            for name, future in running.items():
                try:
                    answers[name] = future.result()
                except ExplorerError as error:
                    failures[name] = error
    finally:
        threads.shutdown(wait=False)
    return answers, failures


def worker_pids() -> dict[tuple[str, str], int]:
    """Keyed by engine and seat."""
    return {key: seat.worker.process.pid for key, seat in list(_seats.items()) if seat.worker}


@atexit.register
def stop_workers() -> None:
    for seat in list(_seats.values()):
        seat.vacate()


if hasattr(os, "register_at_fork"):  # a forked copy of the user's program must not share our pipes
    os.register_at_fork(after_in_child=_seats.clear)
