"""The supervisor of every process that we talk to: the engines' workers, and training."""

import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import explain_write_errors
from explorer.engines.wire import frame, read_frame

Watch = Callable[[], None]  # called again and again during a wait, which it ends by raising

_START = Path(__file__).with_name("start.py")
_WATCH_SECONDS = 0.05
_MOST_QUEUED = 16  # messages; so the caller can go on while the process starts, or is busy for a moment


class ProcessEnded(Exception):
    def __init__(self, exit_code: int, log: str) -> None:
        self.exit_code, self.log = exit_code, log

    @property
    def last_line(self) -> str:
        return self.log.rpartition("\n")[2][:200]


class Process:
    """Runs `module.serve` under `python`, and exchanges messages with it."""

    def __init__(self, python: Sequence[str], module: str, variables: Mapping[str, str]) -> None:
        with explain_write_errors():
            self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lasts as long as the process
        self._outbox: queue.Queue[bytes | None] = queue.Queue(maxsize=_MOST_QUEUED)
        self._inbox: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        command = [*python, "-W", "ignore", str(_START), module]
        started: Future[subprocess.Popen[bytes]] = Future()
        threading.Thread(target=self._start_and_read, args=(command, variables, started), daemon=True).start()
        try:
            self._popen = started.result()
        except (OSError, ValueError) as error:
            raise ExplorerError(f"Python could not be started ({error}). Try again.") from None
        except BaseException:  # after Ctrl-C, nobody would hold the process
            started.add_done_callback(_kill_once_started)
            raise
        assert self._popen.stdin
        self._input = self._popen.stdin
        self._writer = threading.Thread(target=self._write_queued, daemon=True)
        _enlarge(self._input)

    @property
    def pid(self) -> int:
        return self._popen.pid

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    def memory(self) -> int:
        try:
            return sum(process.memory_info().rss for process in self._processes())
        except psutil.Error:
            return 0

    def send(self, message: Json) -> None:
        """Writes a message to a process that is waiting for it. If the process has ended, `receive` says why."""
        data = frame(message)
        with suppress(OSError, ValueError):  # the pipe is broken, or `stop` has closed it
            self._input.write(data)
            self._input.flush()

    def enqueue(self, message: Json, watch: Watch, payload: bytes = b"") -> None:
        """Has a thread write a message to a process that may be busy, and waits only while that is behind."""
        if self._writer.ident is None:
            self._writer.start()
        data = frame(message, payload)
        while self.alive:
            with suppress(queue.Full):
                self._outbox.put(data, timeout=_WATCH_SECONDS)
                return
            progress.raise_if_interrupted()
            watch()

    def receive(self, watch: Watch) -> Json:
        """Returns the next message, or raises ProcessEnded if none will come."""
        while True:
            with suppress(queue.Empty):
                message = self._inbox.get(timeout=_WATCH_SECONDS)
                break
            progress.raise_if_interrupted()
            watch()
        if message is None:
            self._kill()
            self._log.seek(0)
            raise ProcessEnded(self._popen.returncode, self._log.read()[-2000:].decode(errors="replace").strip())
        return message

    def stop(self) -> None:
        self._kill()
        self._log.close()
        if self._writer.is_alive():
            with suppress(queue.Empty):
                self._outbox.get_nowait()
            self._outbox.put(None)
            self._writer.join()
        with suppress(OSError):
            self._input.close()

    def _kill(self) -> None:
        """Kills the process, and any program that it has started."""
        if self.alive:
            with suppress(psutil.Error):
                own = psutil.Process(self.pid)
                for process in [own, *own.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
        self._popen.wait()

    def _processes(self) -> list[psutil.Process]:
        # On Windows, the python.exe of a virtual environment is a launcher with the real one below it.
        own = psutil.Process(self.pid)
        return [*own.children(), own] if sys.platform == "win32" else [own]

    def _start_and_read(self, command: list[str], variables: Mapping[str, str], started: Future) -> None:
        """Starts the process and reads its messages. Linux ends it with the thread that started it."""
        no_secrets = {name: value for name, value in os.environ.items() if "TOKEN" not in name.split("_")}
        try:
            popen = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env={**no_secrets, "OPENBLAS_NUM_THREADS": "1", **variables},
                start_new_session=True,  # Ctrl-C in a terminal is for us to handle
            )
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(popen)
        assert popen.stdout
        with popen.stdout, suppress(EOFError, OSError, ValueError):
            while True:
                message, _ = read_frame(popen.stdout)
                self._inbox.put(message)
        self._inbox.put(None)

    def _write_queued(self) -> None:
        with suppress(OSError):
            while (data := self._outbox.get()) is not None:
                self._input.write(data)
                self._input.flush()


def _kill_once_started(started: Future[subprocess.Popen[bytes]]) -> None:
    if started.exception() is None:
        started.result().kill()


def _enlarge(pipe: IO[bytes]) -> None:
    """Gives a pipe room for a whole block of text, so that neither side waits. Only Linux has the setting."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
