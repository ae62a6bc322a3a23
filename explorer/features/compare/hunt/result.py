"""What a hunt found."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from explorer.core import progress
from explorer.core.aspects import IDS, TYPE_IDS, Aspect
from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import quoted_input
from explorer.features.compare.causes.diagnosis import UNEXPLAINED
from explorer.features.compare.result import Comparison
from explorer.probing.differences import any_broke
from explorer.probing.findings import Weight
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class AspectDifference:
    """Where one aspect differs. It leaves out the inputs on which that only follows from different ids."""

    probes: int
    examples: list[Comparison]  # each as short as it can be


@dataclass(frozen=True)
class Coverage:
    """What was compared."""

    features: list[str]  # of the probes, beyond plain texts
    aspects: list[set[Aspect]]  # that each engine gave
    left_out: dict[tuple[str, str], ExplorerError]  # why an engine took no input with a feature


@dataclass(frozen=True, repr=False)
class Hunt(Displayed):
    tokenizer: Tokenizer
    engines: list[str]
    seed: int
    by_aspect: dict[str, AspectDifference]  # by the aspect's name
    differences: set[str]  # the aspects that differed on any input
    coverage: Coverage
    weight: Weight  # of the different ids, in ordinary inputs
    probes: int
    documents: int
    affected_documents: int
    failures: dict[str, ExplorerError]  # the engines that could not take part
    notes: list[str]  # on how the corpus was read

    @cached_property
    def examples(self) -> list[Comparison]:
        """Returns the examples of different ids.

        One that only adds characters to another with the same causes is left out.
        """
        found = self.by_aspect[IDS.name].examples if IDS.name in self.by_aspect else []
        return [example for example in found if not any(_repeats(example, other) for other in found)]

    @property
    def all_examples(self) -> list[Comparison]:
        """`examples`, and then those of the other aspects."""
        others = [difference for name, difference in self.by_aspect.items() if name != IDS.name]
        return [*self.examples, *(example for difference in others for example in difference.examples)]

    @property
    def differing_probes(self) -> int:
        return self.by_aspect[IDS.name].probes if IDS.name in self.by_aspect else 0

    @property
    def agree(self) -> bool:
        return IDS.name not in self.by_aspect

    @property
    def lost_inputs(self) -> list[tuple[str, str]]:
        """Returns each engine that raises on every input with a feature which another takes, and that feature."""
        return [
            (engine, feature)
            for (engine, feature), error in self.coverage.left_out.items()
            # transformers 4 refuses every list of words for GPT-2, on purpose.
            if not isinstance(error, NotApplicable)
            and feature != "list of words"
            and sum(own == feature for _, own in self.coverage.left_out) < len(self.coverage.aspects)
        ]

    @property
    def harms_model(self) -> bool:
        """Tells whether a model would be fed other inputs by one engine than by another."""
        examples = self.by_aspect[TYPE_IDS.name].examples if TYPE_IDS.name in self.by_aspect else []
        return not self.agree or any(example.model_gets_other_type_ids for example in examples)

    @property
    def ok(self) -> bool:
        return not (self.harms_model or self.lost_inputs or any_broke(self.failures))

    @property
    def affected_share(self) -> float | None:
        """Returns the share of the corpus' documents whose ids differ, or None without a corpus."""
        return self.affected_documents / self.documents if self.documents else None

    @cached_property
    def by_cause(self) -> dict[str, list[Comparison]]:
        """Returns the examples by kind of cause. One on which an engine raises is an 'engine-error'."""
        groups: dict[str, list[Comparison]] = {}
        with progress.phase("Explaining", total=len(self.examples)) as advance:
            for done, example in enumerate(self.examples):
                advance(done)
                for kind in _cause_kinds(example):
                    groups.setdefault(kind, []).append(example)
        return groups

    def to_dict(self) -> Json:
        counts = ("probes", "differing_probes", "documents", "affected_documents", "affected_share")
        return {
            "engines": self.engines,
            "ok": self.ok,
            "agree": self.agree,
            "differences": sorted(self.differences),
            **{name: getattr(self, name) for name in counts},
            "failures": {name: str(error) for name, error in self.failures.items()},
            "notes": self.notes,
            "by_cause": {kind: [example.text for example in found] for kind, found in self.by_cause.items()},
            "examples": [example.to_dict() for example in self.examples],
            "other_aspects": {
                name: {"probes": difference.probes, "examples": [example.to_dict() for example in difference.examples]}
                for name, difference in self.by_aspect.items()
                if name != IDS.name
            },
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = []
        for kind, examples in self.by_cause.items():
            for example in examples:
                ids = {name: encoding.ids for name, encoding in example.encodings.items()}
                rows.append({"cause": kind, "text": example.text, "input": quoted_input(example.input)} | ids)
        return pd.DataFrame(rows, columns=["cause", "text", *self.engines, "input"])


def _cause_kinds(example: Comparison) -> list[str]:
    return list(dict.fromkeys(cause.kind for cause in example.causes if cause.affects == IDS.name)) or ["engine-error"]


def _repeats(longer: Comparison, shorter: Comparison) -> bool:
    """Shrinking keeps how the tokens differ, and one cause can make them differ in several ways."""
    if not (longer.input.is_plain and shorter.input.is_plain):
        return False
    if not (shorter.text and shorter.text != longer.text and shorter.text in longer.text):
        return False
    kinds = set(_cause_kinds(longer))
    return UNEXPLAINED not in kinds and kinds <= set(_cause_kinds(shorter))
