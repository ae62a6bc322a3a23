"""The causes of all differences among several engines, each with its proven fix."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from explorer.core import progress
from explorer.core.aspects import COMPARED, IDS
from explorer.core.encodings import Encoding, Json
from explorer.engines.engine import Engine
from explorer.engines.table import find_engine
from explorer.features.compare.causes.diagnosis import Conclusion, diagnose
from explorer.features.compare.causes.fixes import Fix, proven_fix
from explorer.features.compare.causes.trials import Trial, TrialRunner


@dataclass(frozen=True)
class Cause:
    kind: str
    explanation: str
    fix: Fix | None  # None: nothing that was tried made all the engines agree
    affects: str  # the name of an aspect
    confirmed_by: str  # the experiment that narrowed the difference
    minimal_text: str | None  # these two are for the kind 'unexplained'
    ruled_out: tuple[str, ...]

    def to_dict(self) -> Json:
        fix = self.fix and {key: getattr(self.fix, key) for key in ("description", "cost", "text", "snippet")}
        return vars(self) | {"fix": fix, "ruled_out": list(self.ruled_out)}


def explain(trial: Trial, encodings: Iterable[Encoding]) -> list[Cause]:
    by_engine = {find_engine(encoding.engine): encoding for encoding in encodings}
    runner = TrialRunner(trial, by_engine)
    causes = []
    with progress.shown():
        conclusions = _of_every_pair(runner, by_engine)
        for each in conclusions:
            if not each.latent:
                fix = proven_fix(each, conclusions, by_engine, runner)
                cause = Cause(
                    kind=each.kind,
                    explanation=each.explanation,
                    fix=fix,
                    affects=each.affects.name,
                    confirmed_by=each.confirmed_by,
                    minimal_text=each.minimal_text,
                    ruled_out=each.ruled_out,
                )
                causes.append(cause)
    return causes


def _of_every_pair(runner: TrialRunner, by_engine: dict[Engine, Encoding]) -> list[Conclusion]:
    """A kind is named for the first pair of engines that shows it. The causes of different ids come first."""
    found: list[Conclusion] = []
    for engines in combinations(by_engine, 2):
        pair = [by_engine[engine] for engine in engines]
        if any(aspect.differs(pair) for aspect in COMPARED):
            known = {(each.kind, each.minimal_text) for each in found if not each.latent}
            found += [each for each in diagnose(runner, engines) if (each.kind, each.minimal_text) not in known]
    return sorted(found, key=lambda each: each.affects is not IDS)
