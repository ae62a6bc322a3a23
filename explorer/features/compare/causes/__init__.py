"""Name the causes of a disagreement, each confirmed by an experiment, and prove their fixes."""

from dataclasses import dataclass
from itertools import combinations

from explorer.core import progress
from explorer.core.encodings import Encoding, Json
from explorer.features.compare.causes.diagnosis import Diagnosis, Finding
from explorer.features.compare.causes.fixes import Fix, proven_fix
from explorer.features.compare.causes.scene import Affects
from explorer.features.compare.causes.trials import Lab, Trial


@dataclass(frozen=True)
class Cause:
    kind: str
    explanation: str
    fix: Fix | None  # None: nothing that was tried made all the engines agree
    affects: Affects
    confirmed_by: str  # the experiment that made the difference go
    minimal_text: str | None  # these two are for the kind 'unexplained'
    ruled_out: tuple[str, ...]

    def to_dict(self) -> Json:
        fix = self.fix and {key: getattr(self.fix, key) for key in ("description", "cost", "text", "snippet")}
        return vars(self) | {"fix": fix, "ruled_out": list(self.ruled_out)}


def explain(trial: Trial, encodings: dict[str, Encoding]) -> list[Cause]:
    by_engine = {encoding.engine: encoding for encoding in encodings.values()}
    lab = Lab(trial, by_engine)
    found: dict[tuple[str, str, bool], Finding] = {}
    with progress.shown():
        for first, second in combinations(by_engine.values(), 2):
            if (first.ids, first.decoded) != (second.ids, second.decoded):
                diagnosis = Diagnosis(lab, (first.engine, second.engine), trial.tokenizer)
                in_earlier_pairs = {f.kind for f in found.values() if not f.latent} - {"unexplained"}
                for finding in diagnosis.findings(trial):
                    if finding.kind not in in_earlier_pairs:
                        key = (finding.kind, finding.minimal_text or finding.explanation, finding.latent)
                        found.setdefault(key, finding)
        findings = sorted(found.values(), key=lambda finding: finding.affects == "decoded")
        named = [finding for finding in findings if not finding.latent]
        fixes = [proven_fix(finding, findings, trial, by_engine, lab) for finding in named]
    return [
        Cause(f.kind, f.explanation, fix, f.affects, f.confirmed_by, f.minimal_text, f.ruled_out)
        for f, fix in zip(named, fixes, strict=True)
    ]
