"""Run one check, try the repair that it proposes, and pass that through the gate."""

from dataclasses import dataclass, replace

from explorer.core.errors import ExplorerError
from explorer.features.chat.result import Chat
from explorer.features.compare.gate import effect_of
from explorer.features.health.checks.catalogue import CheckRule, Severity
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.repairs import ProposedRepair
from explorer.tokenizer.value import Tokenizer, origin_of, with_origin


@dataclass(frozen=True)
class Repair:
    """It was made, and the check then no longer found the fault."""

    description: str  # what it changes, and what that costs a model that is already trained
    tokenizer: Tokenizer
    optional: bool  # it does more than restore what the files state, so `repaired` makes it only if it is named

    def __str__(self) -> str:
        return self.description


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    evidence: str
    fix: Repair | None
    snippet: str | None = None  # Python that mends what is not the tokenizer's to mend
    count: int | None = None  # of the user's conversations that have this fault, if they were checked for it
    where: str | None = None  # the first of them
    example: Chat | None = None  # that one as the model sees it, unless the template refuses it


def run_check(rule: CheckRule, checked: CheckedTokenizer) -> Finding | None:
    fault = rule.function(checked)
    if fault is None:
        return None
    severity = fault.severity or rule.severity
    proposals = [fault.repair] if isinstance(fault.repair, ProposedRepair) else fault.repair or []
    repairs = (_try_repair(proposed, rule, severity, checked) for proposed in proposals)
    finding = Finding(
        rule.code, severity, fault.message, fault.evidence, next(filter(None, repairs), None), fault.snippet
    )
    if not checked.survey or rule.code not in checked.survey.firsts:
        return finding
    where, conversation = checked.survey.firsts[rule.code]
    example = checked.read(conversation)
    count = checked.survey.counts[rule.code]
    return replace(finding, count=count, where=where, example=example if isinstance(example, Chat) else None)


def _is_mended(checked: CheckedTokenizer, rule: CheckRule, severity: Severity) -> bool:
    """Of a graver fault, a note may remain."""
    if not rule.applies_to(checked):
        return False
    remaining = rule.function(checked)
    return remaining is None or (severity != "note" and (remaining.severity or rule.severity) == "note")


def _try_repair(
    proposed: ProposedRepair, rule: CheckRule, severity: Severity, checked: CheckedTokenizer
) -> Repair | None:
    source = checked.tokenizer
    try:
        rebuilt = proposed.make()
        if rebuilt is None or not _is_mended(CheckedTokenizer(rebuilt, checked.survey), rule, severity):
            return None
        effect = effect_of(source, rebuilt)
        description = f"{proposed.description} {effect.cost}".strip()
        is_optional = proposed.optional or not effect.only_restores
    except ExplorerError:  # the repaired files do not load
        return None
    made = f"{origin_of(source).made} Repaired: {rule.code}.".strip()
    note = f"Repaired {rule.code}: {description.replace('`', '')}"
    notes = tuple(dict.fromkeys([*source.notes, note, *rebuilt.notes]))
    repaired = replace(with_origin(rebuilt, made=made), notes=notes, report=source.report)
    return Repair(description, repaired, is_optional)
