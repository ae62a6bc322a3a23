"""What a training run took and gave."""

from dataclasses import asdict, dataclass, field
from typing import Any

from explorer.features.train.sample import Compression
from explorer.features.train.view import report_html, report_text


@dataclass(frozen=True, repr=False)
class Report:
    documents: int
    skipped: int  # empty rows
    bytes: int
    words: int  # the distinct ones that were trained on
    share_kept: float  # of all distinct words; 1 when training was exact
    seconds: float
    peak_memory: int  # of the training process
    max_memory: int
    sample: Compression
    held_out: bool  # whether the sample was kept from training
    moved_ids: dict[str, tuple[int, int]] = field(default_factory=dict)  # for like=: the old id, and the new
    before: Compression | None = None  # for extend: the same sample under the old tokenizer
    new_tokens: list[str] = field(default_factory=list)  # for extend
    example: dict[str, list[str]] = field(default_factory=dict)  # the tokens of one text, under a label

    @property
    def bytes_per_token(self) -> float:
        return self.sample.bytes_per_token

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"bytes_per_token": self.bytes_per_token}

    def __repr__(self) -> str:
        return report_text(self)

    def _repr_html_(self) -> str:
        return report_html(self)
