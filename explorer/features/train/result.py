"""What a training run took and gave."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from explorer.core.display import Displayed
from explorer.core.encodings import Json, Kind, Spelling
from explorer.core.wording import first_few, listed
from explorer.features.learner import RareTokens
from explorer.probing.counting import Measurement
from explorer.sources.corpora.several import ONLY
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
    rare: list[Entry] = field(default_factory=list)


@dataclass(frozen=True, repr=False, kw_only=True)
class MeasuredReport(TokenizerReport, Measurement):
    """A report with figures for each corpus. Its own are those of one corpus, and are never pooled."""

    corpora: dict[str, Measurement] = field(default_factory=dict)  # a stored report may have only its own

    @property
    def each_corpus(self) -> dict[str, Measurement]:
        return self.corpora or {ONLY: self}

    def describe_each(self, describe: Callable[[Measurement], str]) -> str:
        """Returns a phrase such as "3% on en, 14% on hi (held out)"."""
        corpora = self.each_corpus
        seen = [name for name, each in corpora.items() if not each.held_out]
        where = "held out" if not seen else "not held out" if len(seen) == len(corpora) else "in part held out"
        phrases = (describe(each) + name_corpus(name) + _say_unknown(each) for name, each in corpora.items())
        return f"{first_few(phrases, 4, ', ')} ({where})"

    def to_dict(self) -> Json:
        def figures(each: Measurement) -> Json:
            return asdict(each) | {"bytes_per_token": each.bytes_per_token, "cost": each.cost}

        return figures(self) | {"corpora": {name: figures(each) for name, each in self.corpora.items()}}


def _say_unknown(measured: Measurement) -> str:
    """An unknown token stands for any text, which makes a figure look better than it is."""
    sides = {"": measured.sample, " before": measured.before}
    shares = [
        f"{own.unknown_rate:.0%} unknown{when}" for when, own in sides.items() if own and own.unknown_rate >= 0.01
    ]
    return f" with {listed(shares)}" if shares else ""


def name_corpus(name: str) -> str:
    return "" if name == ONLY else f" on {name}"


def describe_change(measured: Measurement) -> str:
    if not (cost := measured.cost):
        return "no change"
    return f"{f'{abs(cost):.1%}' if abs(cost) >= 0.001 else 'under 0.1%'} {'more' if cost > 0 else 'fewer'} tokens"


@dataclass(frozen=True, repr=False, kw_only=True)
class Report(MeasuredReport):
    """The `.report` of a tokenizer that `train`, `extend` or `sweep` made. Its own figures are the first corpus's."""

    documents: int
    skipped: int  # empty rows
    bytes: int
    words: int  # the distinct ones that were trained on
    share_kept: float  # of all distinct words; 1 when training was exact
    seconds: float
    peak_memory: int  # of the training process
    max_memory: int
    moved_ids: dict[str, tuple[int, int]] = field(default_factory=dict)  # for like=: the old id, and the new
    new_tokens: list[str] = field(default_factory=list)  # for extend
    example: dict[str, list[str]] = field(default_factory=dict)  # for extend: one text's tokens, before and after
    highlights: Highlights | None = None
    old_language: OldLanguage | None = None  # for extend
    rare: RareTokens | None = None
    join_marks_saves: dict[str, float] = field(default_factory=dict)  # of each corpus's tokens, if it is worth it

    @property
    def gain(self) -> str:
        if self.before:
            return f"Gain: {self.describe_each(describe_change)}."
        return f"Bytes per token: {self.describe_each(lambda each: f'{each.bytes_per_token:.2f}')}."


@dataclass(frozen=True, repr=False)
class SplitPreview(Displayed):
    words: list[str]  # normalized
    notes: list[str]

    def to_dict(self) -> Json:
        return asdict(self)
