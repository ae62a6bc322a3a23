"""What a check's rule is. The rules themselves are in `rules/`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from explorer.core.rules import Catalogue, Rule
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.probing.findings import Finding, Severity


@dataclass(frozen=True)
class CheckRule(Rule[Callable[[CheckedTokenizer], Finding | None]]):
    severity: Severity  # its usual one, though a finding may be milder
    at_worst: Severity | None = None  # if it is set, a finding's weight raises its severity, up to this
    needs_pipeline: bool = True  # False: it runs on a class that is written in Python too
    hides: Sequence[str] = ()  # the codes of later checks that would only repeat this fault's symptoms
    compares_releases: bool = False  # it runs only if transformers 4.57 and 5 both load the tokenizer
    needs_template: bool = False
    needs_chats: bool = False  # the user's own
    needs_weights: bool = False  # their headers
    foretells: str | None = None  # a fault of rows. Where the real batches are free of that, this is no fault.

    def applies_to(self, checked: CheckedTokenizer) -> bool:
        if self.needs_pipeline and not checked.has_pipeline:
            return False
        is_in_chats = checked.tally and checked.tally.counts[self.code]  # texts need no template
        if (self.needs_template and not (checked.template or is_in_chats)) or (self.needs_chats and not checked.tally):
            return False
        if self.needs_weights and not checked.given.model.tables:
            return False
        if self.foretells and (batches := checked.given.batches) and not batches.has_fault(self.foretells):
            return False
        return not self.compares_releases or checked.upgrade is not None


CHECKS = Catalogue(CheckRule)
