"""A model that was fitted to a tokenizer."""

from dataclasses import asdict, dataclass
from pathlib import Path

from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.wording import counted
from explorer.features.export import Proof
from explorer.features.fit.running import ModelRun

_MUCH_WORSE = 1.05  # in bits per byte


@dataclass(frozen=True, repr=False)
class Fitted(Displayed):
    path: Path
    source: str
    rows: tuple[int, int]  # each pair is before and after
    parameters: tuple[int, int]
    new_rows: int  # that no training has seen
    tokens: dict[str, tuple[int, int]]  # by corpus
    proof: Proof  # of the tokenizer's files
    run: ModelRun | None
    remarks: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return self.proof.ok

    @property
    def bits_per_byte(self) -> dict[str, tuple[float, float]]:
        return self.run.bits_per_byte if self.run else {}

    @property
    def needs_training(self) -> bool:
        return bool(self.new_rows or self._harmed_corpora)

    @property
    def _harmed_corpora(self) -> list[str]:
        return [name for name, (before, after) in self.bits_per_byte.items() if after > _MUCH_WORSE * before]

    @property
    def verdict(self) -> str:
        if self.new_rows:
            return (
                f"It needs training before it is of use on text with new tokens: {counted(self.new_rows, 'new row')} "
                "started from old ones, and the model has never seen them."
            )
        if self._harmed_corpora:
            return f"It needs training before it is of use on {self._harmed_corpora[0]}, which it now splits otherwise."
        return "It needs no training for text that is split as before."

    @property
    def notes(self) -> tuple[str, ...]:
        return (self.verdict, *self.remarks)

    def to_dict(self) -> Json:
        names = ("source", "ok", "rows", "parameters", "new_rows", "needs_training", "tokens", "bits_per_byte", "notes")
        own = {name: getattr(self, name) for name in names}
        return {"path": str(self.path), **own, "run": self.run and asdict(self.run), "proof": self.proof.to_dict()}
