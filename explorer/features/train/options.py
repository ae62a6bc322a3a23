"""The arguments that `train`, `extend` and `sweep` share, and the request that they come to."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import check_whole_number
from explorer.core.wording import argument, counted
from explorer.features.learner import Rules, TrainingRequest
from explorer.features.train import budget
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.several import list_members, mark_members, name_members, take_apart
from explorer.sources.types import Columns, CorpusSource


@dataclass(frozen=True)
class TrainingOptions:
    """The options as the user gave them. Each is checked where it is first used."""

    min_frequency: int
    max_token_length: int | None
    max_memory: int | str | None
    held_out: CorpusSource | None
    column: Columns
    encoding: str
    document: str | None
    weights: Iterable[float] | None = None

    def read(self, corpus: CorpusSource) -> Corpus:
        return Corpus(corpus, column=self.column, encoding=self.encoding, document=self.document)

    @cached_property
    def shares(self) -> list[float]:
        """Returns each corpus's share. They add up to 1."""
        if self.weights is None:
            return [1]
        is_list = isinstance(self.weights, Iterable) and not isinstance(self.weights, str | bytes | dict | set)
        weights = list(self.weights) if is_list else []
        if not weights or not all(isinstance(each, Real) and 0 < float(each) < math.inf for each in weights):
            raise ExplorerError(f"{argument('weights')} takes a number above 0 for each corpus, such as 0.7 and 0.3.")
        return [float(each) / math.fsum(weights) for each in weights]

    def corpora(self, corpus: CorpusSource) -> tuple[list[Corpus], list[str]]:
        """Returns a reader for each of `shares`, and the names of the corpora that they read."""
        if self.weights is None:
            marked, names = mark_members(corpus)
            return [self.read(marked)], names
        members = list_members(corpus)
        if len(members) != len(self.shares):
            raise ExplorerError(
                f"{argument('weights')} has {counted(len(self.shares), 'number')}, and there must be one for each "
                f"corpus or file in the list, which has {len(members):,}."
            )
        return list(map(self.read, members)), name_members(members)

    def read_held_out(self) -> dict[str, Corpus]:
        parts = {} if self.held_out is None else take_apart(self.held_out, self.column)
        return {name: self.read(part) for name, part in parts.items()}

    def request(
        self,
        pipeline: Json,
        model: Json,
        rules: Rules,
        sizes: list[int],
        *,
        reserved: Sequence[str] = (),
        extend: bool = False,
    ) -> TrainingRequest:
        limits.VOCABULARY.enforce(max(sizes), f"A vocabulary of {max(sizes):,}")
        # The libraries' own default is 0, which means the same as 1.
        min_frequency = 1 if self.min_frequency == 0 else self.min_frequency
        longest = self.max_token_length
        memory = budget.without_reader(budget.total(self.max_memory))
        return TrainingRequest(
            normalizer=pipeline.get("normalizer"),
            pre_tokenizer=pipeline.get("pre_tokenizer"),
            model=model,
            sizes=sizes,
            memory=memory,
            capacity=budget.word_capacity(memory, model["type"], sizes, extend=extend),
            reserved=list(reserved),
            extend=extend,
            min_frequency=check_whole_number("min_frequency", min_frequency),
            max_token_length=None if longest is None else check_whole_number("max_token_length", longest),
            weights=self.shares,
            rules=rules,
        )
