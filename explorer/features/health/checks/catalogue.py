"""What a check's rule is. The rules themselves are in `rules/`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from explorer.core.rules import Catalogue, Rule
from explorer.features.chat.result import Chat
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.repairs import ProposedRepair

Severity = Literal["error", "warning", "note"]  # the gravest first


@dataclass(frozen=True)
class Fault:
    """What a check saw. Its repair is offered only once it has been tried."""

    message: str
    evidence: str
    repair: ProposedRepair | Sequence[ProposedRepair] | None = None  # of several, the first that works is offered
    severity: Severity | None = None  # where this case is milder than the rule's own
    snippet: str | None = None  # Python for what only the user may change


def fault_in(
    chats: Sequence[Chat], code: str, repair: ProposedRepair | Sequence[ProposedRepair] | None = None
) -> Fault | None:
    """As the first of these chats reports it."""
    found = chats[0].fault(code) if chats else None
    return Fault(found.message, found.evidence, repair) if found else None


@dataclass(frozen=True)
class CheckRule(Rule[Callable[[CheckedTokenizer], Fault | None]]):
    severity: Severity  # at its worst
    needs_pipeline: bool = True  # False: it runs on a class that is written in Python too
    hides: Sequence[str] = ()  # the codes of later checks that would only repeat this fault's symptoms
    compares_releases: bool = False  # it runs only if transformers 4.57 and 5 both load the tokenizer
    needs_template: bool = False
    needs_chats: bool = False  # the user's own

    def applies_to(self, checked: CheckedTokenizer) -> bool:
        if self.needs_pipeline and not checked.has_pipeline:
            return False
        if (self.needs_template and not checked.template) or (self.needs_chats and not checked.survey):
            return False
        return not self.compares_releases or checked.upgrade is not None


CHECKS = Catalogue(CheckRule)
