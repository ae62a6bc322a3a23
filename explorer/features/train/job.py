"""Runs the learner in a process of its own, so that it can be watched, and stopped at any moment."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue, SimpleQueue
from typing import IO, Any

import psutil

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.wording import format_bytes
from explorer.features.train import budget
from explorer.features.train.messages import END, Learned, TrainingRequest

_TICK = 0.05  # seconds between looks at the process, and chances to cancel
_HANG_UP = object()


def run(request: TrainingRequest, batches: Iterable[tuple[list[bytes], progress.Step]]) -> tuple[Learned, int]:
    """What was learned from the batches of documents, and the learner's peak memory.

    The batches are read in the calling thread, since a database cursor may belong to it.
    """
    with progress.shown() as listener, tempfile.TemporaryFile() as log:
        learner = _Learner(log, budget.with_reader(request.memory), listener)
        try:
            learner.send(request)
            for documents, step in batches:
                learner.watch(step)
                if documents:
                    learner.send(END.join([b"", *documents, b""]))
            learner.send(None)
            return learner.result(), learner.peak_memory
        finally:
            learner.end()


class _Learner:
    def __init__(self, log: IO[bytes], memory: int, listener: progress.Listener) -> None:
        self.peak_memory = 0
        self._log, self._memory, self._listener = log, memory, listener
        self._step = progress.Step("Reading")
        self._outbox: Queue[Any] = Queue(maxsize=1)
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        import_path = os.pathsep.join([*map(str, sys.path), str(Path(__file__).parents[3])])
        self._process = psutil.Popen(
            [sys.executable, "-P", "-m", "explorer.features.train.learner"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | {"PYTHONPATH": import_path, "OPENBLAS_NUM_THREADS": "1"},
        )
        _widen(self._process.stdin)
        self._threads = [threading.Thread(target=task, daemon=True) for task in (self._write, self._read)]
        for thread in self._threads:
            thread.start()

    def send(self, message: object) -> None:
        while True:
            with suppress(Full):
                return self._outbox.put(message, timeout=_TICK)
            if not self._threads[1].is_alive():
                self.result()  # raises whatever ended it
            self.watch(self._step)

    def result(self) -> Learned:
        step, since = self._step, time.monotonic()
        while True:
            with suppress(Empty):
                match self._inbox.get(timeout=_TICK):
                    case progress.Step() as step:
                        since = time.monotonic()
                    case Learned() as learned:
                        return learned
                    case ExplorerError() as error:
                        raise error
                    case _:
                        raise self._death()
            # A phase that cannot tell how far it is shows how long it has run.
            self.watch(step if step.total else progress.Step(step.label, int(time.monotonic() - since), unit="s"))

    def end(self) -> None:
        with suppress(psutil.Error):
            for process in self._family():
                process.kill()
        self._process.wait()
        with suppress(Empty):
            self._outbox.get_nowait()
        self._outbox.put(_HANG_UP)
        for thread in self._threads:
            thread.join()

    def _family(self) -> list[psutil.Process]:
        # On Windows, the python.exe of a virtual environment is a launcher with the real one below it.
        return [*(self._process.children() if sys.platform == "win32" else []), self._process]

    def watch(self, step: progress.Step) -> None:
        """Pass on progress, which may cancel, and see that the budget holds."""
        self._step = step
        self._listener(step)
        with suppress(psutil.Error):
            self.peak_memory = max(self.peak_memory, sum(p.memory_info().rss for p in self._family()))
        if self.peak_memory > self._memory:
            raise ExplorerError(
                f"Training was stopped at {format_bytes(self.peak_memory)} to stay inside its memory budget. "
                "Raise max_memory, or set max_token_length."
            )

    def _death(self) -> ExplorerError:
        code = self._process.wait()
        self._log.seek(0)
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return ExplorerError(
            f"The training process ended early ({last_line or f'exit code {code}'}). "
            "If the machine ran out of memory, set a lower max_memory."
        )

    def _write(self) -> None:
        with suppress(OSError), self._process.stdin as pipe:
            while (message := self._outbox.get()) is not _HANG_UP:
                pickle.dump(message, pipe)
                pipe.flush()

    def _read(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._process.stdout as pipe:
            while True:
                self._inbox.put(pickle.load(pipe))
        self._inbox.put(None)


def _widen(pipe: IO[bytes]) -> None:
    """With room for a whole block, neither side waits for the other. Only Linux has the setting."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
