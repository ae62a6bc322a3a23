"""One worker process: started, asked, watched for time and memory, and ended."""

import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable, WorkerDied
from explorer.engines.table import Engine

_STARTUP_SECONDS = 180  # the first import compiles a whole library, maybe on a slow disk
_SETTINGS = {
    "HF_HUB_OFFLINE": "1",
    "TRANSFORMERS_OFFLINE": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    "USE_TORCH": "0",
    "USE_TF": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "TIKTOKEN_CACHE_DIR": "",
}


class Worker:
    def __init__(self, engine: Engine) -> None:
        self._subject = f"The {engine.name} engine"
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lasts as long as the process
        python = [str(engine.environment.install()), "-I"] if engine.environment else [sys.executable]
        command = [*python, "-W", "ignore", str(Path(__file__).parent / "worker"), engine.adapter]
        started: queue.SimpleQueue[subprocess.Popen[bytes] | OSError] = queue.SimpleQueue()
        threading.Thread(target=self._run, args=(command, started), daemon=True).start()
        process = started.get()
        if isinstance(process, OSError):
            raise ExplorerError(f"{self._subject} could not start ({process}). Try again.")
        self.process = process
        self._exchange({"memory": limits.ENGINE_MEMORY.value}, _STARTUP_SECONDS)

    def _run(self, command: list[str], started: queue.SimpleQueue) -> None:
        """Linux ends a worker with the thread that started it, so that thread lives as long as it does."""
        inherited = {name: value for name, value in os.environ.items() if "TOKEN" not in name.split("_")}
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=inherited | _SETTINGS,
                start_new_session=True,  # Ctrl-C in a terminal is for us to handle
            )
        except OSError as error:
            started.put(error)
            return
        started.put(process)
        assert process.stdout
        with process.stdout, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(process.stdout))
        self._replies.put(("died", None))

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def ask(self, request: Json) -> Any:
        seconds = limits.ENGINE_TIME.value
        return self._exchange(request | {"seconds": seconds}, seconds)

    def _exchange(self, request: Json, seconds: float) -> Any:
        assert self.process.stdin
        message = pickle.dumps(request, protocol=5)
        try:
            with suppress(OSError):  # a dead worker is reported below, with its last words
                self.process.stdin.write(message)
                self.process.stdin.flush()
            status, value = self._await_reply(seconds)
        except BaseException:  # its late reply would be taken for the next request's
            self.stop()
            raise
        if status == "ok":
            return value
        if status == "not-applicable":
            raise NotApplicable(value)
        if status == "out-of-memory":
            raise limits.ENGINE_MEMORY.error(self._subject)
        raise ExplorerError(f"{self._subject} {value}")

    def _await_reply(self, seconds: float) -> tuple[str, Any]:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                status, value = self._replies.get(timeout=0.2)
            except queue.Empty:
                limits.ENGINE_MEMORY.enforce(self._memory(), self._subject)
                continue
            if status == "died":
                raise self._cause_of_death()
            return status, value
        raise limits.ENGINE_TIME.error(self._subject)

    def _memory(self) -> int:
        try:
            return psutil.Process(self.process.pid).memory_info().rss
        except psutil.Error:
            return 0

    def _cause_of_death(self) -> ExplorerError:
        self._log.seek(0)
        last_words = self._log.read()[-2000:].decode(errors="replace").strip()
        if "memory allocation" in last_words:
            return limits.ENGINE_MEMORY.error(self._subject)
        said = f" ({last_words.splitlines()[-1][:200]})" if last_words else ""
        return WorkerDied(
            f"{self._subject} stopped in mid-request{said}. A new one takes over: try again. "
            "If it stops again, this tokenizer's files crash the library."
        )

    def stop(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()
        self._log.close()
