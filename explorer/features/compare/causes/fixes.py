"""A change is offered as a fix only after it ran and all the engines agreed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from explorer.core.aspects import IDS
from explorer.core.encodings import Encoding
from explorer.core.inputs import Input
from explorer.core.wording import listed
from explorer.engines.engine import Engine
from explorer.features.compare.causes.changes import Change
from explorer.features.compare.causes.diagnosis import Conclusion
from explorer.features.compare.causes.trials import Trial, TrialRunner
from explorer.tokenizer.snippets import transformers_code
from explorer.tokenizer.value import Tokenizer

_MOST_COMBINATIONS = 8


@dataclass(frozen=True)
class Fix:
    """The engines agree on `tokenizer` and `tried_on`. A fix may change either."""

    description: str
    cost: str
    tokenizer: Tokenizer
    tried_on: Input
    changes_input: bool

    @property
    def input(self) -> Input | None:
        """The changed input, or None if the fix changes only the tokenizer."""
        return self.tried_on if self.changes_input else None

    @property
    def text(self) -> str:
        """The first text, or all the words or messages joined by spaces."""
        given = self.tried_on
        return given.text if given.pair is not None else " ".join(given.parts)

    @property
    def add_special_tokens(self) -> bool:
        return self.tried_on.add_special_tokens

    @property
    def snippet(self) -> str:
        """The same in plain transformers."""
        return transformers_code(self.tokenizer, self.tried_on)

    def __str__(self) -> str:
        return f"{self.description}. {self.cost}"


def proven_fix(
    cause: Conclusion, causes: list[Conclusion], before: dict[Engine, Encoding], runner: TrialRunner
) -> Fix | None:
    for candidate in _candidates(cause, causes):
        fixed, changes = _applied_once(runner.original, candidate)
        after = runner.run(fixed, before)
        if after is None or IDS.differs(after) or cause.affects.differs(after):
            continue
        changed = [engine.name for engine, new in zip(before, after, strict=True) if new.ids != before[engine].ids]
        costs = [f"The ids change in {listed(changed)}." if changed else "No id changes."]
        costs += [change.cost for change in changes if change.cost]
        description = ", and ".join(change.label for change in changes)
        cost = " ".join(dict.fromkeys(costs))
        return Fix(description, cost, fixed.tokenizer, fixed.input, fixed.input != runner.original.input)
    return None


def _candidates(cause: Conclusion, causes: list[Conclusion]) -> Iterator[Sequence[Change]]:
    """Its own fixes alone, then together with those of the other causes in the text."""
    for change in cause.fixes:
        yield [change]
    others = [other for other in causes if other is not cause and other.affects in (IDS, cause.affects)]
    if fixes_of_others := [other.fixes for other in others if other.fixes]:
        for changes in islice(product(cause.fixes, *fixes_of_others), _MOST_COMBINATIONS):
            yield sorted(changes, key=lambda change: change.label)


def _applied_once(trial: Trial, changes: Sequence[Change]) -> tuple[Trial, list[Change]]:
    """The new trial, and the changes that did something: two causes may offer the same one."""
    effective = []
    for change in changes:
        changed = change.apply(trial)
        if changed != trial:
            trial = changed
            effective.append(change)
    return trial, effective
