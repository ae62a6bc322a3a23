"""Run one check, and try the repair that it proposes."""

from dataclasses import dataclass, replace

from explorer.core.errors import ExplorerError
from explorer.features.health.checks.catalogue import CheckRule, Severity
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.repairs import ProposedRepair
from explorer.tokenizer.value import Tokenizer, origin_of, with_origin


@dataclass(frozen=True)
class Repair:
    """It was made, and the check then no longer found the fault."""

    description: str
    tokenizer: Tokenizer
    optional: bool  # `repaired` leaves it out unless it is named

    def __str__(self) -> str:
        return self.description


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    evidence: str
    fix: Repair | None


def run_check(rule: CheckRule, checked: CheckedTokenizer) -> Finding | None:
    fault = rule.function(checked)
    if fault is None:
        return None
    repair = _try_repair(fault.repair, rule, checked.tokenizer) if fault.repair else None
    return Finding(rule.code, fault.severity or rule.severity, fault.message, fault.evidence, repair)


def _try_repair(proposed: ProposedRepair, rule: CheckRule, source: Tokenizer) -> Repair | None:
    try:
        rebuilt = proposed.make()
        remaining = rule.function(CheckedTokenizer(rebuilt))
    except ExplorerError:  # the repaired files do not load
        return None
    if remaining and remaining.severity != "note":
        return None
    made = f"{origin_of(source).made} Repaired: {rule.code}.".strip()
    note = f"Repaired {rule.code}: {proposed.description.replace('`', '')}"
    notes = tuple(dict.fromkeys([*source.notes, note, *rebuilt.notes]))
    repaired = replace(with_origin(rebuilt, made=made), notes=notes, report=source.report)
    return Repair(proposed.description, repaired, proposed.optional)
