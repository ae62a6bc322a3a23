"""Run one check, grade what it finds by its weight, and try the remedies that it proposes."""

from dataclasses import replace

from explorer.core.errors import ExplorerError
from explorer.features.chat import Chat
from explorer.features.health.checks.catalogue import CheckRule
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.probing.findings import Finding, Remedy, Repair, Severity, Weight, gravest, mildest
from explorer.probing.gate import effect_of
from explorer.tokenizer.value import origin_of, with_origin


def run_check(rule: CheckRule, checked: CheckedTokenizer) -> Finding | None:
    """Returns the rule's finding, with the first of its remedies that works as its `fix`."""
    if not (finding := rule.function(checked)):
        return None
    finding = _count_in_chats(replace(finding, code=rule.code), checked)
    severity = _grade(finding, rule)
    repairs = (_try_remedy(remedy, rule, severity, checked) for remedy in finding.remedies)
    return replace(finding, severity=severity, remedies=(), fix=next(filter(None, repairs), None))


def accounts_for_symptoms(finding: Finding, rule: CheckRule) -> bool:
    """Tells whether the checks that the rule `hides` would only repeat the finding. A mild case hides none."""
    return gravest(finding.severity, rule.severity) == finding.severity


def _grade(finding: Finding, rule: CheckRule) -> Severity:
    severity = mildest(finding.severity, rule.severity)
    if finding.weight and rule.at_worst:
        return gravest(severity, mildest(finding.weight.severity, rule.at_worst))
    return severity


def _count_in_chats(finding: Finding, checked: CheckedTokenizer) -> Finding:
    if not checked.tally or finding.code not in checked.tally.firsts:
        return finding
    where, conversation = checked.tally.firsts[finding.code]
    count, chat = checked.tally.counts[finding.code], checked.read(conversation)
    weight = Weight(count, checked.tally.total, "conversation", where)
    return replace(finding, weight=weight, count=count, where=where, example=chat if isinstance(chat, Chat) else None)


def _is_mended(checked: CheckedTokenizer, rule: CheckRule, severity: Severity) -> bool:
    """Tells whether the fault is gone. Of a graver one, a note may remain."""
    if not rule.applies_to(checked):
        return False
    remaining = rule.function(checked)
    return remaining is None or (severity != "note" and _grade(remaining, rule) == "note")


def _try_remedy(remedy: Remedy, rule: CheckRule, severity: Severity, checked: CheckedTokenizer) -> Repair | None:
    source = checked.tokenizer
    try:
        rebuilt = remedy.make()
        if rebuilt is None or not _is_mended(CheckedTokenizer(rebuilt, checked.given), rule, severity):
            return None
        effect = effect_of(source, rebuilt)
        description = f"{remedy.description} {effect.cost}".strip()
        is_optional = remedy.optional or not effect.only_restores
    except ExplorerError:  # the repaired files do not load
        return None
    made = f"{origin_of(source).made} Repaired: {rule.code}.".strip()
    note = f"Repaired {rule.code}: {description.replace('`', '')}"
    notes = tuple(dict.fromkeys([*source.notes, note, *rebuilt.notes]))
    repaired = replace(with_origin(rebuilt, made=made), notes=notes, report=source.report)
    return Repair(description, repaired, is_optional)
