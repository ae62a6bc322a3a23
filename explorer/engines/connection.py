"""One running worker, held to the limits of time and memory."""

import time
from typing import Any

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, LoadFailed, NotApplicable, WorkerDied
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
                raise self._why_it_ended(error) from None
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

    def _why_it_ended(self, ended: ProcessEnded) -> ExplorerError:
        if "memory allocation" in ended.log:
            return limits.ENGINE_MEMORY.error(self._subject)
        reason = f" ({ended.last_line})" if ended.last_line else ""
        return WorkerDied(
            f"{self._subject} stopped in mid-request{reason}. A new one takes over: try again. "
            "If it stops again, this tokenizer's files crash the library."
        )
