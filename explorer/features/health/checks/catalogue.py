"""What a check's rule is. The rules themselves are in `rules/`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from explorer.core.rules import Catalogue, Rule
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.repairs import ProposedRepair

Severity = Literal["error", "warning", "note"]  # the gravest first


@dataclass(frozen=True)
class Fault:
    """What a check saw. Its repair is offered only once it has been tried."""

    message: str
    evidence: str
    repair: ProposedRepair | None = None
    severity: Severity | None = None  # where this case is milder than the rule's own


@dataclass(frozen=True)
class CheckRule(Rule[Callable[[CheckedTokenizer], Fault | None]]):
    severity: Severity  # at its worst
    needs_pipeline: bool = True  # False: it runs on a class that is written in Python too
    hides: Sequence[str] = ()  # the codes of later checks that would only repeat this fault's symptoms

    def applies_to(self, checked: CheckedTokenizer) -> bool:
        return checked.has_pipeline or not self.needs_pipeline


CHECKS = Catalogue(CheckRule)
