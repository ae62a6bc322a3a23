"""What several engines made of one input."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from explorer.core.aspects import ASPECTS, DECODED, IDS, differing_aspects
from explorer.core.display import Displayed
from explorer.core.encodings import Encoding, Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.core.wording import listed
from explorer.engines.table import by_full_name, distinct_engines
from explorer.features.compare.causes.explanation import Cause, Explanation, explain
from explorer.features.compare.causes.failed_templates import name_failed_filters
from explorer.features.compare.causes.trials import Trial
from explorer.features.compare.type_ids import model_gets_other_type_ids
from explorer.probing.differences import any_broke
from explorer.probing.faults import find_faults
from explorer.probing.findings import Finding
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    tokenizer: Tokenizer
    input: Input
    engines: list[str]  # as they were named
    encodings: dict[str, Encoding]
    failures: dict[str, ExplorerError]  # why the other engines gave none
    _explanations: list[Explanation] = field(default_factory=list, compare=False)  # at most one

    @property
    def text(self) -> str:
        """Returns the first text, the words joined by spaces, or what the first engine's chat template wrote."""
        if self.encodings:
            return next(iter(self.encodings.values())).text
        return self.input.text or " ".join(self.input.parts)

    @property
    def add_special_tokens(self) -> bool:
        return self.input.add_special_tokens

    @property
    def differences(self) -> set[str]:
        """Returns the names of the aspects that differ. One that an engine never gives is no difference."""
        return {aspect.name for aspect in differing_aspects(self.encodings.values())}

    @property
    def ids_differ(self) -> bool:
        return IDS.differs(self.encodings.values())

    @property
    def decoded_differ(self) -> bool:
        return DECODED.differs(self.encodings.values())

    @property
    def agree(self) -> bool:
        """The ids are equal. If just one engine was named, no comparison was asked for, and it only has to answer."""
        if len(self.engines) == 1:
            return not self.failures
        was_compared = len(distinct_engines(self.encodings)) > 1
        return was_compared and not any_broke(self.failures) and not self.ids_differ

    @cached_property
    def model_gets_other_type_ids(self) -> bool:
        return model_gets_other_type_ids(self.tokenizer, self.encodings.values())

    @property
    def too_long(self) -> list[str]:
        """Returns the engines that did not keep to `max_length`."""
        return [name for name, encoding in by_full_name(self.encodings).items() if encoding.is_too_long]

    @property
    def harms_model(self) -> bool:
        """Tells whether a model would be fed other inputs by one engine than by another, or more than was asked for."""
        return self.ids_differ or self.model_gets_other_type_ids or bool(self.too_long)

    @property
    def ok(self) -> bool:
        return self.agree and not self.harms_model

    @cached_property
    def findings(self) -> list[Finding]:
        """Returns what is wrong with an encoding, whether or not the engines agree on it."""
        engines: dict[Finding, list[str]] = {}
        for name, encoding in by_full_name(self.encodings).items():
            for finding in find_faults(encoding):
                engines.setdefault(finding, []).append(name)
        return [
            replace(finding, message=finding.message.replace(":", f" in {listed(names)}:", 1))
            for finding, names in engines.items()
        ]

    @property
    def _failed_filters(self) -> dict[str, str]:
        return name_failed_filters(self.failures) if self.encodings and self.input.messages is not None else {}

    @property
    def needs_explaining(self) -> bool:
        """Tells whether `explain` still has experiments to run."""
        return not self._explanations and bool(self.differences or self.findings or self._failed_filters)

    def explain(self) -> Explanation:
        """Runs the experiments, once. It can take seconds, so a caller that only asks for the verdict never does."""
        if not self._explanations:
            self._explanations.append(
                explain(Trial(self.tokenizer, self.input), self.encodings.values(), self._failed_filters)
            )
        return self._explanations[0]

    @property
    def causes(self) -> list[Cause]:
        return self.explain().causes if self.differences or self._failed_filters else []

    @property
    def all_causes(self) -> list[Cause]:
        """Returns the causes of the differences, and then those of the warnings."""
        return [*self.explain().causes, *self.explain().warning_causes]

    @property
    def warnings(self) -> list[str]:
        """Returns the findings in words, each with its cause and fix where the search found them."""
        sentences = []
        for finding in self.findings:
            causes = [cause for cause in self.explain().warning_causes if cause.kind == finding.code]
            fixes = [f"Tried and works: {cause.fix.description}." for cause in causes if cause.fix]
            sentences.append(" ".join([str(finding), *(cause.explanation for cause in causes), *fixes]))
        return sentences

    @property
    def caveats(self) -> list[str]:
        """Returns what the plain libraries among these engines do not do."""
        return [f"{engine.name}: {engine.caveat}" for engine in distinct_engines(self.encodings) if engine.caveat]

    @property
    def snippet(self) -> str:
        given = self.input
        return explorer_code(self.tokenizer, "compare", given.argument, engines=self.engines, **given.options)

    def to_dict(self) -> Json:
        shown = ("engine", "implementation", "versions", "tokens", *ASPECTS)
        return {
            "text": self.text,
            "input": {"text": self.input.argument, **self.input.options},
            "ok": self.ok,
            "agree": self.agree,
            "differences": sorted(self.differences),
            "warnings": self.warnings,
            "encodings": {
                name: {key: getattr(encoding, key) for key in shown} for name, encoding in self.encodings.items()
            },
            "failures": {name: str(error) for name, error in self.failures.items()},
            "causes": [cause.to_dict() for cause in self.causes],
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            (name, e.ids, e.tokens, e.decoded, e.provenance, e.type_ids, e.offsets, e.word_ids)
            for name, e in self.encodings.items()
        ]
        return pd.DataFrame(
            rows, columns=["engine", "ids", "tokens", "decoded", "ran", "type_ids", "offsets", "word_ids"]
        )
