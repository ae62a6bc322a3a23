"""What a training run took and gave."""

from dataclasses import asdict, dataclass, field

from explorer.core.display import Displayed
from explorer.core.encodings import Json, Kind, Spelling
from explorer.probing.counting import Compression
from explorer.tokenizer.value import TokenizerReport


@dataclass(frozen=True)
class OldLanguage:
    """What an extension does to text that the model knows already."""

    changed: float  # the share of its tokens that are not there any more
    size: int  # of the text, in bytes
    is_built_in: bool  # the English sample, since no text was given


@dataclass(frozen=True)
class Entry:
    """A token of the new vocabulary."""

    id: int
    raw: str
    kind: Kind | None = None  # of an added, special or unknown token


@dataclass(frozen=True)
class Highlights:
    """A few tokens and documents that show what was learned."""

    spelling: Spelling
    by_frequency: bool  # such a model learns its tokens all at once, and `first` holds the most frequent
    first: list[Entry]
    longest: list[Entry]
    documents: list[list[Entry]]  # the start of each


@dataclass(frozen=True, repr=False)
class Report(TokenizerReport):
    """The `.report` of a tokenizer that `train`, `extend` or `sweep` made."""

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
    example: dict[str, list[str]] = field(default_factory=dict)  # for extend: one text's tokens, before and after
    highlights: Highlights | None = None
    old_language: OldLanguage | None = None  # for extend
    is_estimate: bool = False  # the sample is a part of the corpus, and was measured under a training without it

    @property
    def bytes_per_token(self) -> float:
        return self.sample.bytes_per_token

    def to_dict(self) -> Json:
        return asdict(self) | {"bytes_per_token": self.bytes_per_token}


@dataclass(frozen=True, repr=False)
class SplitPreview(Displayed):
    words: list[str]  # normalized
    notes: list[str]

    def to_dict(self) -> Json:
        return asdict(self)
