"""Runs the learner in a process of its own, so that it can be watched, and stopped at any moment."""

import os
import sys
import time
from collections.abc import Iterable

from explorer.core import progress
from explorer.core.arguments import argument
from explorer.core.errors import ExplorerError
from explorer.core.wording import format_bytes
from explorer.engines.process import Process, ProcessEnded
from explorer.features.train import budget
from explorer.features.train.messages import END, Learned, TrainingRequest


def run(request: TrainingRequest, batches: Iterable[tuple[list[bytes], progress.Step]]) -> tuple[Learned, int]:
    """What was learned from the batches of documents, and the learner's peak memory.

    The batches are read in the calling thread, since a database cursor may belong to it.
    """
    with progress.shown() as listener:
        job = _Training(budget.with_reader(request.memory), listener)
        try:
            job.process.send({"kind": "request", "request": request})
            with progress.while_waiting(job.watch):  # for a corpus on a Hub that has stalled
                for documents, step in batches:
                    if not job.process.alive:
                        break
                    job.step = step
                    job.watch()
                    if documents:
                        job.process.enqueue({"kind": "documents"}, job.watch, END.join([b"", *documents, b""]))
            job.process.enqueue({"kind": "end"}, job.watch)
            return job.result(), job.peak_memory
        except ProcessEnded as ended:
            raise ExplorerError(
                f"The training process ended early ({ended.last_line or f'exit code {ended.exit_code}'}). "
                f"If the machine ran out of memory, set a lower {argument('max_memory')}."
            ) from None
        finally:
            job.process.stop()


class _Training:
    def __init__(self, max_memory: int, listener: progress.Listener) -> None:
        self.step = progress.Step("Reading")
        self.peak_memory = 0
        self._max_memory, self._listener = max_memory, listener
        self._step_started: float | None = None  # of a step that the learner reported
        variables = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        self.process = Process([sys.executable], "explorer.features.train.learner", variables)

    def result(self) -> Learned:
        while True:
            message = self.process.receive(self.watch)
            if message["kind"] == "learned":
                return Learned(**message["learned"])
            if message["kind"] == "error":
                raise ExplorerError(message["error"])
            self.step, self._step_started = progress.Step(**message["step"]), time.monotonic()
            self.watch()

    def watch(self) -> None:
        """Pass on progress, which may cancel, and see that the budget holds."""
        if self._step_started is None or self.step.total:
            self._listener(self.step)
        else:  # a phase that cannot tell how far it is shows how long it has run
            self._listener(progress.Step(self.step.label, int(time.monotonic() - self._step_started), unit="s"))
        self.peak_memory = max(self.peak_memory, self.process.memory())
        if self.peak_memory > self._max_memory:
            raise ExplorerError(
                f"Training was stopped at {format_bytes(self.peak_memory)} to stay inside its memory budget. "
                f"Raise {argument('max_memory')}, or set {argument('max_token_length')}."
            )
