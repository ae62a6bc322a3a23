"""The long-lived workers: each held to the limits of time and memory, who may use which, and when an idle one ends."""

import atexit
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from explorer.core import limits, progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, LoadFailed, NotApplicable, StillInstalling, WorkerDied
from explorer.core.files import temporary_folder
from explorer.engines.engine import Engine
from explorer.engines.process import Process, ProcessEnded

_STARTUP_SECONDS = 180  # the first import compiles a whole library, maybe on a slow disk
_VARIABLES = {
    "HF_HUB_OFFLINE": "1",
    "TRANSFORMERS_OFFLINE": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    "USE_TORCH": "0",
    "USE_TF": "0",
    "TIKTOKEN_CACHE_DIR": "",
}
Workload = Literal["direct", "typing", "background"]
_STUCK_AFTER_SECONDS = 8
_workload: ContextVar[Workload] = ContextVar("workload", default="direct")


class Connection:
    def __init__(self, engine: Engine) -> None:
        self._subject = f"The {engine.name} engine"
        self._engine = engine
        python, settings = engine.install()
        variables = _VARIABLES | {"TMPDIR": str(temporary_folder(self))}  # a worker that is killed cannot tidy up
        self.process = Process(python, "explorer.engines.worker.serving", variables)
        greeting = {"adapter": engine.adapter, "settings": settings, "memory": limits.ENGINE_MEMORY.value}
        try:
            self._check_version(self._exchange(greeting, _STARTUP_SECONDS))
        except ExplorerError:
            self.process.stop()
            raise

    def _check_version(self, running: dict[str, str]) -> None:
        library, named = self._engine.library, self._engine.version
        if named and (found := running.get(library, named)) != named:
            advice = "Start your program again, if it was upgraded meanwhile."
            if self._engine.environment:
                advice = f"Run `tokenizer-explorer engines remove {self._engine.name}`, and it is installed anew."
            raise ExplorerError(f"{self._subject} stands for {library} {named}, but {found} started. {advice}")

    @property
    def _time_limit(self) -> limits.Limit:
        return self._engine.time_limit or limits.ENGINE_TIME

    def ask(self, message: Json) -> Any:
        seconds = self._time_limit.value
        return self._exchange(message | {"seconds": seconds}, seconds)

    def _exchange(self, message: Json, seconds: float) -> Any:
        deadline = time.monotonic() + seconds

        def enforce_limits() -> None:
            limits.ENGINE_MEMORY.enforce(self.process.memory(), self._subject)
            if time.monotonic() > deadline:
                raise self._time_limit.error(self._subject)

        try:
            self.process.send(message)
            reply = self.process.receive(enforce_limits)
        except BaseException as error:
            self.process.stop()  # or its late reply would be taken for the next request's
            if isinstance(error, ProcessEnded):
                raise self._explain_ending(error) from None
            raise
        match reply["status"]:
            case "ok":
                return reply["value"]
            case "not-applicable":
                raise NotApplicable(reply["value"])
            case "out-of-memory":
                raise limits.ENGINE_MEMORY.error(self._subject)
            case "load-failed":
                raise LoadFailed(f"{self._subject} could not load this tokenizer: {reply['value']}")
            case _:
                raise ExplorerError(f"{self._subject} failed: {reply['value']}")

    def _explain_ending(self, ended: ProcessEnded) -> ExplorerError:
        if "memory allocation" in ended.log:
            return limits.ENGINE_MEMORY.error(self._subject)
        reason = f" ({ended.last_line})" if ended.last_line else ""
        return WorkerDied(
            f"{self._subject} stopped in mid-request{reason}. A new one takes over: try again. "
            "If it stops again, this tokenizer's files crash the library."
        )


@contextmanager
def workload(name: Workload) -> Iterator[None]:
    """Says what the block's requests are for. 'typing' waits for no install; 'background' has its own workers."""
    token = _workload.set(name)
    try:
        yield
    finally:
        _workload.reset(token)


@dataclass
class _Slot:
    """The place of one worker. Whoever holds `lock` may use, start or stop it."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    connection: Connection | None = None
    is_starting: bool = False
    last_used: float = field(default_factory=time.monotonic)

    def stop(self) -> None:
        if self.connection:
            self.connection.process.stop()
        self.connection = None

    def stop_unless_busy(self) -> bool:
        if not self.lock.acquire(blocking=False):
            return False
        self.stop()
        self.lock.release()
        return True


class _Pool:
    def __init__(self) -> None:
        self.slots: dict[tuple[Engine, str], _Slot] = {}
        self._counting = threading.Lock()
        self._idle_watcher: threading.Thread | None = None

    @contextmanager
    def connection(self, engine: Engine) -> Iterator[Connection]:
        slot = self._acquire(engine)
        try:
            if not (slot.connection and slot.connection.process.alive):
                slot.stop()
                self._wait_for_room(slot)
                slot.connection = Connection(engine)
            yield slot.connection
        finally:
            slot.is_starting = False
            slot.last_used = time.monotonic()
            slot.lock.release()

    def _acquire(self, engine: Engine) -> _Slot:
        """Locks and returns the engine's slot for this workload, or its spare if a stuck request holds that."""
        name = "background" if _workload.get() == "background" else "main"
        own = self.slots.setdefault((engine, name), _Slot())
        while not own.lock.acquire(timeout=0.1):
            progress.raise_if_interrupted()
            if engine.installed and time.monotonic() - own.last_used > _STUCK_AFTER_SECONDS:
                spare = self.slots.setdefault((engine, "spare"), _Slot())
                if spare.lock.acquire(blocking=False):
                    return spare
        own.last_used = time.monotonic()
        return own

    def _wait_for_room(self, slot: _Slot) -> None:
        """Waits until one more worker may run. At the limit, it stops the one that was unused for longest."""
        while True:
            with self._counting:
                if self._idle_watcher is None:
                    self._idle_watcher = threading.Thread(target=self._stop_idle_workers, daemon=True)
                    self._idle_watcher.start()
                running = self._running()
                if len(running) < limits.WORKERS.value:
                    slot.is_starting = True
                    return
                made_room = any(other.stop_unless_busy() for other in running)
            if not made_room:
                progress.raise_if_interrupted()
                time.sleep(0.05)

    def _running(self) -> list[_Slot]:
        """Returns the slots that have a worker, starting with the one that was unused for longest."""
        running = [slot for slot in list(self.slots.values()) if slot.connection or slot.is_starting]
        return sorted(running, key=lambda slot: slot.last_used)

    def _stop_idle_workers(self) -> None:
        while True:
            time.sleep(1)
            for slot in self._running():
                if time.monotonic() - slot.last_used > limits.WORKER_IDLE_TIME.value:
                    slot.stop_unless_busy()


_pools: dict[int, _Pool] = {}  # by process id: a forked copy of the user's program must not share our pipes


def _pool() -> _Pool:
    return _pools.get(os.getpid()) or _pools.setdefault(os.getpid(), _Pool())


def ask(engine: Engine, message: Json) -> Any:
    if engine.program:
        engine.program.require()
    if engine.environment and _workload.get() == "typing" and not engine.installed:
        engine.environment.install_in_background()
        raise StillInstalling(f"{engine.environment.name} is being installed, once. It will answer shortly.")
    with _pool().connection(engine) as connection:
        return connection.ask(message)


def start_worker(engine: Engine) -> None:
    """Starts the engine's worker, and returns once that has imported its library."""
    with _pool().connection(engine):
        pass


@contextmanager
def used_once(engine: Engine) -> Iterator[None]:
    """Stops the engine's workers that started in the block, once it ends."""
    running = [slot for slot in list(_pool().slots.values()) if slot.connection]
    try:
        yield
    finally:
        for (own, _), slot in list(_pool().slots.items()):
            if own == engine and not any(slot is other for other in running):
                slot.stop_unless_busy()


def worker_pids() -> dict[tuple[str, str], int]:
    """Returns the process id of each worker, by the names of its engine and its slot."""
    connections = {key: slot.connection for key, slot in list(_pool().slots.items())}
    return {(engine.name, name): each.process.pid for (engine, name), each in connections.items() if each}


@atexit.register
def stop_workers() -> None:
    for slot in list(_pool().slots.values()):
        slot.stop()
