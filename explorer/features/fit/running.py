"""Run the source and the fitted model in an engine that has PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.engines.process import Process, ProcessEnded
from explorer.engines.table import find_engine

_VARIABLES = {"HF_HUB_OFFLINE": "1", "TRANSFORMERS_VERBOSITY": "error"}
_MOST_IN_FULL_PRECISION = 10**9  # parameters
_TOLERANCES = {True: 1e-4, False: 2e-2}  # of the largest logit, in full precision and in half


@dataclass(frozen=True)
class ModelRun:
    engine: str
    difference: float | None = None  # the largest between kept logits
    bits_per_byte: dict[str, tuple[float, float]] = field(default_factory=dict)  # by corpus, before and after
    failure: str = ""  # why the source itself does not run there


class ModelRunner:
    def __init__(self, engine: str, process: Process) -> None:
        self._engine, self._process = engine, process
        if failure := self._receive("Starting PyTorch").get("failure"):
            raise ExplorerError(f"The engine {engine} cannot run a model: {failure}. Name one such as python:.venv.")

    def run(
        self,
        folders: tuple[Path, Path],
        kept: dict[int, int],
        ids: list[int],
        texts: dict[str, list[str]],
        parameters: int,
    ) -> ModelRun:
        """Raises unless the logits of the `kept` tokens are equal on these old `ids`."""
        is_small = parameters < _MOST_IN_FULL_PRECISION
        before = {"folder": str(folders[0].absolute()), "ids": ids, "kept": list(kept)}
        after = {"folder": str(folders[1].absolute()), "ids": [kept[each] for each in ids], "kept": list(kept.values())}
        self._process.send({"before": before, "after": after, "texts": texts, "is_small": is_small})
        reply = self._receive("Running both models")
        if reply.get("side") == "before":
            return ModelRun(self._engine, failure=reply["failure"])
        if "failure" in reply:
            raise ExplorerError(f"Nothing was written, because the fitted model does not run: {reply['failure']}")
        if not reply["difference"] <= _TOLERANCES[is_small] * reply["scale"]:
            raise ExplorerError(
                f"Nothing was written, because the fitted model's logits differ by {reply['difference']:.3g} for "
                "tokens that were kept. It computes with ids in a way that its files do not show."
            )
        bits = reply["bits"]
        return ModelRun(
            self._engine,
            reply["difference"],
            {name: (own, bits["after"][name]) for name, own in bits["before"].items()},
        )

    def _receive(self, label: str) -> Json:
        try:
            with progress.phase(label):
                return self._process.receive(lambda: None)
        except ProcessEnded as ended:
            reason = ended.last_line or "it may have run out of memory"
            raise ExplorerError(
                f"The engine {self._engine} stopped ({reason}), so nothing was written. Try it with no engine."
            ) from None


@contextmanager
def start_runner(name: str | None) -> Iterator[ModelRunner | None]:
    """Yields a runner once PyTorch has started, so that its lack is known before the long part."""
    if name is None:
        yield None
        return
    engine = find_engine(name)
    if engine.library != "transformers":
        raise ExplorerError(f"The engine {engine.name} runs no model. Name one that has PyTorch, such as python:.venv.")
    process = Process(engine.install()[0], "explorer.engines.worker.models", _VARIABLES)
    try:
        yield ModelRunner(name, process)
    finally:
        process.stop()
