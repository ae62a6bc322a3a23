"""Look for the faults that tokenizers really have, and try a repair for each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, get_args

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.features.health.checks import CHECKS, Check
from explorer.features.health.checks.subject import Repair, Severity, Subject
from explorer.features.health.view import health_html, health_text
from explorer.sources.tokenizers import load
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.value import Tokenizer, origin_of, with_origin

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Fix:
    """A repair that was made, after which the check no longer found the fault."""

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
    fix: Fix | None


@dataclass(frozen=True, repr=False)
class Health(Tabular):
    tokenizer: Tokenizer
    findings: list[Finding]  # the gravest first
    checks_run: int

    @property
    def ok(self) -> bool:
        """There is no error."""
        return all(finding.severity != "error" for finding in self.findings)

    def repaired(self, codes: Iterable[str] | str | None = None) -> Tokenizer:
        """With every repair that is not optional made, or those with these codes. Its notes list them."""
        wanted = None if codes is None else {codes} if isinstance(codes, str) else set(codes)
        fixable = [finding.code for finding in self.findings if finding.fix]
        if lacking := sorted((wanted or set()).difference(fixable)):
            raise ExplorerError(
                f"There is no repair for {', '.join(lacking)}. This tokenizer has: {', '.join(fixable) or 'none'}."
            )
        subject = Subject(self.tokenizer)
        # One repair can mend a later fault or lay one bare, so each check runs on the result so far.
        for entry in _applicable(subject):
            finding = _run(entry, subject) if wanted is None or entry.code in wanted else None
            if finding and finding.fix and (wanted or not finding.fix.optional):
                subject = Subject(finding.fix.tokenizer)
        return subject.tokenizer

    @property
    def snippet(self) -> str:
        return explorer_code(self.tokenizer, "check")

    def to_dict(self) -> Json:
        rows = [vars(finding) | {"fix": finding.fix and finding.fix.description} for finding in self.findings]
        return {"ok": self.ok, "checks_run": self.checks_run, "findings": rows}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dict()["findings"], columns=["code", "severity", "message", "evidence", "fix"])

    def __repr__(self) -> str:
        return health_text(self)

    def _repr_html_(self) -> str:
        return health_html(self)


def check(tokenizer: Any) -> Health:
    """Run every health check. A finding has a code, a severity, evidence, and a fix where one is safe."""
    subject = Subject(load(tokenizer))
    findings: list[Finding] = []
    hidden: set[str] = set()
    checks_run = 0
    with progress.phase("Checking", total=len(CHECKS)) as advance:
        for done, entry in enumerate(_applicable(subject)):
            advance(done)
            if entry.code in hidden:
                continue
            checks_run += 1
            if finding := _run(entry, subject):
                findings.append(finding)
                hidden.update(entry.hides if finding.severity == entry.severity else ())
    findings.sort(key=lambda finding: get_args(Severity).index(finding.severity))
    return Health(subject.tokenizer, findings, checks_run)


def _applicable(subject: Subject) -> Iterator[Check]:
    return (entry for entry in CHECKS if subject.profile.model != "Python" or not entry.needs_pipeline)


def _run(entry: Check, subject: Subject) -> Finding | None:
    if not (fault := entry.find(subject)):
        return None
    fix = _proven(fault.repair, entry, subject.tokenizer) if fault.repair else None
    return Finding(entry.code, fault.severity or entry.severity, fault.message, fault.evidence, fix)


def _proven(repair: Repair, entry: Check, source: Tokenizer) -> Fix | None:
    made = f"{origin_of(source).made} Repaired: {entry.code}.".strip()
    note = f"Repaired {entry.code}: {repair.description.replace('`', '')}"
    try:
        rebuilt = with_origin(repair.make(), made=made)
        notes = tuple(dict.fromkeys([*source.notes, note, *rebuilt.notes]))
        repaired = replace(rebuilt, notes=notes, report=source.report)
        remaining = entry.find(Subject(repaired))
    except ExplorerError:  # the repaired files do not load
        return None
    return None if remaining and remaining.severity != "note" else Fix(repair.description, repaired, repair.optional)
