"""A health check's findings."""

from collections import Counter
from typing import TYPE_CHECKING

from markupsafe import Markup

from explorer.core.wording import counted, indented, listed
from explorer.render.markup import SIGNS, Tone, action, banner, code, folded, prose, tag, tint, view

if TYPE_CHECKING:
    from explorer.features.health.work import Finding, Health

ALL = "all"
TONES: dict[str, Tone] = {"error": "bad", "warning": "warning", "note": "neutral"}


def _verdict(health: "Health") -> tuple[Tone, str]:
    counts = Counter(finding.severity for finding in health.findings)
    found = listed(counted(count, severity) for severity, count in counts.items())
    checks = counted(health.checks_run, "check")
    if counts["error"]:
        return "bad", f"{found} in {checks}."
    if counts["warning"]:
        return "warning", f"No errors in {checks}; {found}."
    return "good", f"Healthy: {checks} passed" + (f", with {found}." if found else ".")


def _finding_html(finding: "Finding", buttons: bool) -> Markup:
    tone = TONES[finding.severity]
    lines = [
        tag("div", tag("b", f"{SIGNS[tone]} {finding.severity.capitalize()}"), " ", code(finding.code)),
        tag("div", prose(finding.message)),
        tag("div", "Evidence: ", prose(finding.evidence), style="font-size:14px;opacity:.85"),
    ]
    if finding.fix:
        label = "Optional repair" if finding.fix.optional else "Repair"
        lead = action(label, finding.code, description=f"Repair {finding.code}") if buttons else tag("b", label, ":")
        lines.append(tag("div", lead, " ", prose(finding.fix.description), style="font-size:14px;margin-top:4px"))
    return tag("div", *lines, style=f"border-left:3px solid {tint(tone, 0.8)};padding:2px 12px;margin:10px 0")


def health_html(health: "Health", *, buttons: bool = False) -> Markup:
    """With `buttons`, each sends its finding's code, and the one for all repairs sends ALL."""
    faults = [_finding_html(finding, buttons) for finding in health.findings if finding.severity != "note"]
    notes = [_finding_html(finding, buttons) for finding in health.findings if finding.severity == "note"]
    repairs = sum(bool(finding.fix and not finding.fix.optional) for finding in health.findings)
    repair_all = action(f"Make the {repairs} repairs", ALL, primary=True) if buttons and repairs > 1 else ""
    return view(
        banner(*_verdict(health), " ", repair_all),
        *faults,
        folded(counted(len(notes), "note"), *notes) if notes else "",
    )


def health_text(health: "Health") -> str:
    tone, verdict = _verdict(health)
    lines = [f"{SIGNS[tone]} {verdict}"]
    for finding in health.findings:
        lines += ["", f"{SIGNS[TONES[finding.severity]]} {finding.severity} {finding.code}"]
        lines += [indented(finding.message), indented(f"Evidence: {finding.evidence}")]
        if finding.fix:
            lines.append(indented(f"{'Optional repair' if finding.fix.optional else 'Repair'}: {finding.fix}"))
    return "\n".join(lines)
