"""A long task on a thread of its own, so that the page can show its progress and cancel it."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from typing import Any

from explorer.core import hosting, limits, progress
from explorer.core.errors import Cancelled
from explorer.engines.pool import workload

_one_training = threading.Lock()


class Job:
    def __init__(self, work: Callable[[], Any], label: str, *, heavy: bool = False) -> None:
        self.step = progress.Step(label)
        self.outcome: Future[Any] = Future()
        self._cancelled = threading.Event()
        self._deadline = float("inf")
        threading.Thread(target=self._run, args=(work, heavy), daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self, work: Callable[[], Any], heavy: bool) -> None:
        turn = self._turn() if heavy else nullcontext()
        try:
            with progress.watched_by(self._listen), workload("background"), turn:
                if hosting.is_hosted():
                    self._deadline = time.monotonic() + limits.HOSTED_JOB_TIME.value
                self.outcome.set_result(work())
        except BaseException as error:
            timed_out = isinstance(error, Cancelled) and not self._cancelled.is_set()
            self.outcome.set_exception(limits.HOSTED_JOB_TIME.error("This task") if timed_out else error)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Trainings run one at a time, since each may take a whole memory budget."""
        while not _one_training.acquire(timeout=0.2):
            self._listen(progress.Step("Waiting for another training to finish"))
        try:
            yield
        finally:
            _one_training.release()

    def _listen(self, step: progress.Step) -> None:
        self.step = step
        if self._cancelled.is_set() or time.monotonic() > self._deadline:
            raise Cancelled
