"""A long task on a thread of its own, which shows its progress and can be cancelled."""

import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from explorer.core import hosting, limits, progress
from explorer.core.errors import Cancelled, ExplorerError
from explorer.engines.pool import workload

POLL_SECONDS = 0.3  # between two drawings of a job's progress
_SECONDS_TO_STOP = 1.5  # after that, a cancelled job counts as ended even if its thread is stuck
_one_training = threading.Lock()


class Job:
    def __init__(self, work: Callable[[], Any], label: str, *, is_training: bool = False) -> None:
        self.id, self.label = secrets.token_hex(8), label
        self.started = time.monotonic()
        self.step = progress.Step(label)
        self.outcome: Future[Any] = Future()
        self._interruption = threading.Event()
        self._reason: Exception | None = None
        threading.Thread(target=copy_context().run, args=(self._run, work, is_training), daemon=True).start()

    def interrupt(self) -> None:
        """Keeps the job from changing its session, and has it end at its next report of progress."""
        self._interruption.set()

    def cancel(self, reason: Exception | None = None) -> None:
        """Ends the job. When this returns it has ended, even if its thread is stuck."""
        self._reason = reason
        self.interrupt()
        wait([self.outcome], timeout=_SECONDS_TO_STOP)
        self._fail(Cancelled())

    def _run(self, work: Callable[[], Any], is_training: bool) -> None:
        try:
            interruption = progress.interrupted_by(self._interruption, alone=True)  # another job may have started it
            with interruption, progress.watched_by(self._show), workload("background"):
                if is_training:
                    self._wait_for_turn()
                if hosting.is_hosted():
                    self._limit_time()
                self.outcome.set_result(work())
        except BaseException as error:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        if self._reason and isinstance(error, Cancelled):
            error = ExplorerError(f"{self._reason} {error}".strip())
        with suppress(InvalidStateError):  # it has ended already
            self.outcome.set_exception(error)

    def _wait_for_turn(self) -> None:
        """Waits until no other training runs, since each may take a whole memory budget."""
        while not _one_training.acquire(timeout=0.2):
            self._show(progress.Step("Waiting for another training to finish"))
        self.outcome.add_done_callback(lambda _: _one_training.release())

    def _limit_time(self) -> None:
        timer = threading.Timer(limits.HOSTED_JOB_TIME.value, self.cancel, [limits.HOSTED_JOB_TIME.error("This task")])
        timer.daemon = True
        timer.start()
        self.outcome.add_done_callback(lambda _: timer.cancel())

    def _show(self, step: progress.Step) -> None:
        self.step = step
        progress.raise_if_interrupted()
