"""Runs the learner in a process of its own, so that it can be watched, and stopped at any moment."""

import math
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from explorer.core import limits, progress
from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, format_bytes
from explorer.engines.process import Process, ProcessEnded
from explorer.features.learner import END, Learned, RareTokens, TrainingRequest
from explorer.features.train import budget

# NumPy's sort for AVX-512 is five times slower than that for AVX2 on AMD's Zen 4, and little faster elsewhere.
_WITHOUT_AVX_512 = "X86_V4 AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR"
# Otherwise glibc gives every temporary array back to the system, and faults its pages in again for the next.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "8000000", "MALLOC_TRIM_THRESHOLD_": "16000000"}

Batch = tuple[list[bytes], progress.Step]


def run(request: TrainingRequest, corpora: Iterable[Iterable[Batch]]) -> tuple[list[Learned], int]:
    """Returns what `learn` makes of these streams of documents, and the learner's peak memory.

    The batches are read in the calling thread, since a database cursor may belong to it.
    """
    with _started(request) as job:
        job.process.send({"kind": "learn", "request": request})
        for batches in corpora:
            job.feed(batches)
        answers = list(iter(lambda: job.answer("learned"), None))
    learned = [Learned(**each | {"rare": [RareTokens(**rare) for rare in each["rare"]]}) for each in answers]
    return learned, job.peak_memory


def split(request: TrainingRequest, text: str) -> list[str]:
    """Returns the parts of a text that tokens would be learned from. It runs apart, as a regex may never end."""
    with _started(request) as job:
        job.deadline = time.monotonic() + limits.ENGINE_TIME.value
        job.process.send({"kind": "split", "request": request, "text": text})
        return job.answer("words")


@contextmanager
def _started(request: TrainingRequest) -> Iterator["_Training"]:
    with progress.shown() as listener:
        job = _Training(budget.with_reader(request.memory), listener)
        try:
            yield job
        except ProcessEnded as ended:
            if "Onig" in ended.log:
                raise ExplorerError(
                    "The regex that splits words tries too many ways to match this text. "
                    "Write it without a repeat inside a repeat, such as (a+)+."
                ) from None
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
        self.deadline = math.inf
        self._max_memory, self._listener = max_memory, listener
        self._step_started: float | None = None  # of a step that the learner reported
        variables = {
            "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
            "NPY_DISABLE_CPU_FEATURES": os.environ.get("NPY_DISABLE_CPU_FEATURES", _WITHOUT_AVX_512),
            **_KEEP_FREED_MEMORY,
        }
        self.process = Process([sys.executable], "explorer.features.learner.serving", variables)

    def feed(self, batches: Iterable[Batch]) -> None:
        for documents, step in batches:
            if not self.process.alive:
                return
            self.step = step
            self.watch()
            if documents:
                self.process.enqueue({"kind": "documents"}, self.watch, END.join([b"", *documents, b""]))
        self.process.enqueue({"kind": "end"}, self.watch)

    def answer(self, kind: str) -> Any:
        while True:
            message = self.process.receive(self.watch)
            if message["kind"] == kind:
                return message[kind]
            if message["kind"] == "error":
                raise ExplorerError(message["error"])
            self.step, self._step_started = progress.Step(**message["step"]), time.monotonic()
            self.watch()

    def watch(self) -> None:
        """Passes on the progress, and raises if the training was cancelled or has passed a limit."""
        if self._step_started is None or self.step.total:
            self._listener(self.step)
        else:  # a phase that cannot tell how far it is shows how long it has run
            self._listener(progress.Step(self.step.label, int(time.monotonic() - self._step_started), unit="s"))
        progress.raise_if_interrupted()
        if time.monotonic() > self.deadline:
            raise limits.ENGINE_TIME.error("Splitting the text")
        self.peak_memory = max(self.peak_memory, self.process.memory())
        if self.peak_memory > self._max_memory:
            raise ExplorerError(
                f"Training was stopped at {format_bytes(self.peak_memory)} to stay inside its memory budget. "
                f"Raise {argument('max_memory')}, or set {argument('max_token_length')}."
            )
