"""A finding about one input, as every result shows it, and an encoding under its findings."""

from markupsafe import Markup

from explorer.core.display import as_html, as_text
from explorer.core.encodings import Encoding
from explorer.core.wording import indented
from explorer.probing.faults import find_faults
from explorer.probing.findings import Finding, Severity
from explorer.render.encodings import encoding_html, tokens_text
from explorer.render.markup import SIGNS, Tone, banner, prose, view

TONES: dict[Severity, Tone] = {"error": "bad", "warning": "warning", "note": "neutral"}


def finding_html(finding: Finding) -> Markup:
    return banner(TONES[finding.severity], prose(str(finding)))


def finding_text(finding: Finding) -> str:
    return f"{SIGNS[TONES[finding.severity]]} {indented(str(finding), 2).lstrip()}"


@as_html.register
def _encoding_html(encoding: Encoding) -> Markup:
    return view(*map(finding_html, find_faults(encoding)), encoding_html(encoding))


@as_text.register
def _encoding_text(encoding: Encoding) -> str:
    return "\n".join([*map(finding_text, find_faults(encoding)), tokens_text({encoding.engine: encoding})])
