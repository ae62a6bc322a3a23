"""What pruning saved, and what it costs."""

from dataclasses import dataclass, field

from explorer.core.encodings import Json
from explorer.features.train import MeasuredReport, describe_change


@dataclass(frozen=True, repr=False, kw_only=True)
class PruningReport(MeasuredReport):
    """The `.report` of a tokenizer that `prune` made. Its own figures are of the corpus that it costs most."""

    documents: int
    bytes: int
    seconds: float
    old_size: int
    new_size: int
    row_width: int | None  # the parameters that the model has for each id, if its config says
    same_pieces: bool  # whether the whole corpus is split as it was
    example: dict[str, list[str]] = field(default_factory=dict)  # one text's tokens, before and after

    @property
    def rows_saved(self) -> int:
        return self.old_size - self.new_size

    @property
    def gain(self) -> str:
        return f"Gain: {self.rows_saved / self.old_size:.1%} fewer rows, for {self.describe_each(describe_change)}."

    def to_dict(self) -> Json:
        return super().to_dict() | {"rows_saved": self.rows_saved}
