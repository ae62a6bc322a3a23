"""A remedy becomes a fix only after it ran and all the engines agreed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from explorer.core.encodings import Encoding
from explorer.core.wording import listed
from explorer.features.compare.causes.diagnosis import Finding
from explorer.features.compare.causes.trials import Change, Lab, Trial, applied
from explorer.tokenizer.snippets import transformers_code
from explorer.tokenizer.value import Tokenizer

_MOST_COMBINATIONS = 8


@dataclass(frozen=True)
class Fix:
    """The engines agree on `tokenizer`, `text` and `add_special_tokens`. A fix may change any of them."""

    description: str
    cost: str
    tokenizer: Tokenizer
    text: str
    add_special_tokens: bool

    @property
    def snippet(self) -> str:
        """The same in plain transformers."""
        return transformers_code(self.tokenizer, self.text, self.add_special_tokens)

    def __str__(self) -> str:
        return f"{self.description}. {self.cost}"


def proven_fix(
    finding: Finding, findings: list[Finding], trial: Trial, before: dict[str, Encoding], lab: Lab
) -> Fix | None:
    for changes in _candidates(finding, findings):
        mended = applied(trial, changes)
        after = lab.run(mended, before)
        if after and all(
            other.ids == after[0].ids and (finding.affects == "ids" or other.decoded == after[0].decoded)
            for other in after
        ):
            changed = [name for name, new in zip(before, after, strict=True) if new.ids != before[name].ids]
            effect = f"The ids change in {listed(changed)}." if changed else "No id changes."
            cost = " ".join(dict.fromkeys([effect, *(change.cost for change in changes if change.cost)]))
            description = ", and ".join(change.label for change in changes)
            return Fix(description, cost, mended.tokenizer, mended.text, mended.add_special_tokens)
    return None


def _candidates(finding: Finding, findings: list[Finding]) -> Iterator[Sequence[Change]]:
    """Its own remedies alone, then together with those of the other causes in the text."""
    yield from ([remedy] for remedy in finding.remedies)
    others = [
        other.remedies
        for other in findings
        if other is not finding and other.remedies and (other.affects == "ids" or finding.affects == "decoded")
    ]
    if others:
        for changes in islice(product(finding.remedies, *others), _MOST_COMBINATIONS):
            yield sorted(set(changes), key=lambda change: change.label)
