"""The arguments that `train`, `extend` and `sweep` share, and the request that they come to."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from explorer.core import limits
from explorer.core.arguments import argument
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.train import budget
from explorer.features.train.messages import TrainingRequest
from explorer.sources.corpora import Corpus
from explorer.sources.types import Columns, CorpusSource


@dataclass(frozen=True)
class TrainingOptions:
    """As the user gave them. Each is checked where it is first used."""

    min_frequency: int
    max_token_length: int | None
    max_memory: int | str | None
    held_out: CorpusSource | None
    column: Columns
    encoding: str
    document: str

    def read(self, corpus: CorpusSource) -> Corpus:
        return Corpus(corpus, column=self.column, encoding=self.encoding, document=self.document)

    def request(
        self, pipeline: Json, model: Json, sizes: list[int], *, reserved: Sequence[str] = (), extend: bool = False
    ) -> TrainingRequest:
        limits.VOCABULARY.enforce(max(sizes), f"A vocabulary of {max(sizes):,}")
        # The libraries' own default is 0, which means the same as 1.
        min_frequency = 1 if self.min_frequency == 0 else self.min_frequency
        longest = self.max_token_length
        return TrainingRequest(
            normalizer=pipeline.get("normalizer"),
            pre_tokenizer=pipeline.get("pre_tokenizer"),
            model=model,
            sizes=sizes,
            memory=budget.without_reader(budget.total(self.max_memory)),
            reserved=list(reserved),
            extend=extend,
            min_frequency=whole_number("min_frequency", min_frequency),
            max_token_length=None if longest is None else whole_number("max_token_length", longest),
        )


def whole_number(name: str, value: object) -> int:
    """
    >>> whole_number("vocab_size", 2e3)
    2000
    """
    if isinstance(value, float) and value.is_integer() and value >= 1:
        return int(value)
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
        return int(value)
    instead = "" if value is None else f", not {value!r}"  # a field that was left empty
    raise ExplorerError(f"{argument(name)} must be a whole number of 1 or more{instead}.")
