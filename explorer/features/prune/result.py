"""What pruning saved, and what it costs."""

from dataclasses import asdict, dataclass, field

from explorer.core.encodings import Json
from explorer.probing.counting import Compression
from explorer.tokenizer.value import TokenizerReport


@dataclass(frozen=True, repr=False)
class PruningReport(TokenizerReport):
    """The `.report` of a tokenizer that `prune` made."""

    documents: int
    bytes: int
    seconds: float
    old_size: int
    new_size: int
    row_width: int | None  # the numbers in a row of the model's embeddings, if its config says
    same_pieces: bool  # whether the whole corpus is split as it was
    before: Compression  # of the text that was measured on, under the old tokenizer
    sample: Compression  # and under the new one
    held_out: bool  # whether that text had no say in what was kept
    is_estimate: bool  # it is a part of the corpus, and was measured under a pruning without it
    example: dict[str, list[str]] = field(default_factory=dict)  # one text's tokens, before and after

    @property
    def rows_saved(self) -> int:
        return self.old_size - self.new_size

    @property
    def cost(self) -> float:
        """Returns the share by which the text that was measured on has more tokens."""
        return self.sample.tokens / self.before.tokens - 1 if self.before.tokens else 0.0

    def to_dict(self) -> Json:
        return asdict(self) | {"rows_saved": self.rows_saved, "cost": self.cost}
