"""A health check's findings."""

from collections import Counter
from textwrap import indent

from markupsafe import Markup

from explorer.core.display import as_html, as_summary, as_text
from explorer.core.wording import argument, counted, first_sentence, indented, keywords, listed, quoted, truncated
from explorer.features.chat import Chat, turns_html
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.rules.load_warnings import LIBRARY_WARNING
from explorer.features.health.result import Health
from explorer.features.ids import (
    DecodedRow,
    describe_batches,
    lengths_html,
    lengths_text,
    summarize_batches,
    tokens_html,
)
from explorer.probing.findings import Finding, Repair
from explorer.probing.view import TONES
from explorer.render.markup import (
    SIGNS,
    Tone,
    action,
    banner,
    code,
    code_block,
    folded,
    join,
    muted,
    prose,
    tag,
    tint,
    view,
)

ALL = "all"


def verdict(health: Health) -> tuple[Tone, str]:
    tone, sentence = _count_findings(health)
    return tone, f"{summarize_batches(health.batches)} {sentence}" if health.batches else sentence


def _count_findings(health: Health) -> tuple[Tone, str]:
    counts = Counter(finding.severity for finding in health.findings)
    found = listed(counted(count, severity) for severity, count in counts.items())
    checks = counted(health.checks_run, "check")
    if counts["error"]:
        return "bad", f"{found} in {checks}."
    if counts["warning"]:
        return "warning", f"No errors in {checks}; {found}."
    passed = f"{checks} passed, with {found}." if found else f"{checks} passed."
    if health.not_checked:
        return "neutral", passed
    if any(map(_is_about_releases, health.findings)):
        return "good", f"Healthy, but not quite the same in transformers 4.57 and 5: {passed}"
    return "good", f"Healthy: {passed}"


def badge(health: Health) -> tuple[Tone, str]:
    """Returns the verdict in a word or two."""
    tone, _ = _count_findings(health)
    counts = Counter(finding.severity for finding in health.findings)
    gravest = next((counted(counts[each], each) for each in ("error", "warning") if counts[each]), "")
    return tone, gravest or ("Healthy" if tone == "good" else "No fault found")


def _is_about_releases(finding: Finding) -> bool:
    return finding.code in CHECKS.by_code and CHECKS.by_code[finding.code].compares_releases


def _is_folded(finding: Finding) -> bool:
    return finding.severity == "note" and not _is_about_releases(finding) and finding.code != LIBRARY_WARNING


def _label(repair: Repair) -> str:
    return "Optional repair" if repair.optional else "Repair"


def _extent(finding: Finding) -> str:
    if not finding.weight:
        return ""
    if isinstance(finding.example, DecodedRow):
        return f" in {finding.count:,} of {counted(finding.weight.total, 'row')}, worst in {finding.where}"
    return f" in {finding.weight}" if finding.weight.harmed else ", in unusual inputs only"


def _about_chats(health: Health) -> str:
    if not (tally := health.tally):
        return ""
    cut = f"cut at {counted(tally.max_length, 'token')}" if tally.max_length else "with no length limit"
    variables = f", with {quoted(keywords(health.given.variables), 80)}" if health.given.variables else ""
    sentences = [f"Checked {counted(tally.total, 'conversation')}, {cut}{variables}."]
    if tally.wholly_truncated:
        sentences.append(f"That leaves nothing to learn in {tally.wholly_truncated:,} of them.")
    sentences.append(f"This assumes that {'; or that '.join(sorted(tally.ways))}.")
    if not health.batches:
        sentences.append(
            "A trainer may do otherwise: TRL learns every token of a chat by default, and may swap the template. "
            f"The proof is a check of its own batches, with {argument('batches=')}."
        )
    return " ".join([*sentences, *tally.notes])


def _title(finding: Finding) -> str:
    return f"{SIGNS[TONES[finding.severity]]} {finding.severity} {finding.code}{_extent(finding)}"


def _finding_html(finding: Finding, buttons: bool, *, is_open: bool = False) -> Markup:
    """Draws a line that says what is wrong, and opens on the evidence and the repair."""
    tone, opening = TONES[finding.severity], first_sentence(finding.message)
    summary = [tag("b", f"{SIGNS[tone]} {finding.severity.capitalize()}: "), prose(opening)]
    if finding.count and finding.weight:
        summary.append(tag("b", f" {finding.count:,} of your {counted(finding.weight.total, finding.weight.noun)}."))
    lines = [tag("div", prose(finding.message.removeprefix(opening)))]
    if finding.fix:
        label = _label(finding.fix)
        button = action(label, finding.code, primary=is_open, description=f"{label} {finding.code}")
        lead = button if buttons else tag("b", label, ":")
        lines.append(tag("div", lead, " ", prose(finding.fix.description), style="margin:6px 0"))
    if finding.snippet:
        lines.append(code_block(finding.snippet))
    lines.append(muted(code(finding.code), prose(f"{_extent(finding)}. Evidence: {finding.evidence}")))
    if isinstance(finding.example, Chat):
        lines.append(folded(f"Open {finding.where}", turns_html(finding.example)))
    if isinstance(finding.example, DecodedRow):
        lines.append(folded(f"Open {finding.where}", tokens_html(finding.example)))
    return tag(
        "details",
        tag("summary", *summary, style="cursor:pointer"),
        tag("div", *lines, style="padding:2px 0 2px 16px"),
        open="open" if is_open else "",
        data_fold=finding.code,
        style=f"border-left:3px solid {tint(tone, 0.8)};padding:3px 10px;margin:6px 0",
    )


@as_html.register
def health_html(health: Health, *, buttons: bool = False) -> Markup:
    """Draws the gravest finding open. With `buttons`, each sends its code, and the one for all repairs sends ALL."""
    shown = [finding for finding in health.findings if not _is_folded(finding)]
    faults = [_finding_html(finding, buttons, is_open=finding is shown[0]) for finding in shown]
    notes = [_finding_html(finding, buttons) for finding in health.findings if _is_folded(finding)]
    has_open_note = any(finding.severity == "note" for finding in shown)
    repairs = [finding.fix for finding in health.findings if finding.fix and not finding.fix.optional]
    repair_all = action(f"Make the {len(repairs)} repairs", ALL, primary=True) if buttons and len(repairs) > 1 else ""
    scope = [muted(prose(each)) for each in (health.model, _about_chats(health)) if each]
    return view(
        banner(*verdict(health), " ", repair_all),
        join([muted(describe_batches(health.batches)), lengths_html(health.batches)]) if health.batches else "",
        tag("div", prose(health.not_checked)) if health.not_checked else "",
        *faults,
        folded(counted(len(notes), "other note" if has_open_note else "note"), *notes) if notes else "",
        folded("What was checked", *scope) if scope else "",
    )


def _one_line(finding: Finding) -> str:
    count = f" in {finding.count:,}" if finding.count else ""
    title = f"{SIGNS[TONES[finding.severity]]} {finding.severity} {finding.code}{count}"
    return truncated(f"{title}: {first_sentence(finding.message)}", 108)


@as_summary.register
def _health_summary(health: Health) -> str:
    tone, sentence = verdict(health)
    shown = [finding for finding in health.findings if not _is_folded(finding)]
    lines = [indented(f"{SIGNS[tone]} {sentence}").lstrip()]
    if health.not_checked:
        lines.append(indented(health.not_checked))
    if shown:
        lines += ["", indented(_title(shown[0])).lstrip(), indented(shown[0].message)]
        lines += [indented(f"{_label(fix)}: {fix}") for fix in [shown[0].fix] if fix]
    if shown[1:]:
        lines += ["", *map(_one_line, shown[1:])]
    return "\n".join(lines)


@as_text.register
def health_text(health: Health) -> str:
    tone, sentence = verdict(health)
    lines = [indented(f"{SIGNS[tone]} {sentence}").lstrip()]
    if health.batches:
        lengths, bars = lengths_text(health.batches)
        lines += [indented(f"{describe_batches(health.batches)} {lengths}"), f"    {bars}"]
    if health.not_checked:
        lines.append(indented(health.not_checked))
    if health.model:
        lines.append(indented(health.model))
    if health.tally:
        lines.append(indented(_about_chats(health)))
    for finding in health.findings:
        lines += ["", indented(_title(finding)).lstrip()]
        lines += [indented(finding.message), indented(f"Evidence: {finding.evidence}")]
        if finding.snippet:
            lines += ["", indent(finding.snippet, " " * 8)]
        if finding.fix:
            lines.append(indented(f"{_label(finding.fix)}: {finding.fix}"))
    return "\n".join(lines)
