"""The causes of all differences among several engines, each with its proven fix."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from explorer.core import progress
from explorer.core.aspects import COMPARED, differing_aspects
from explorer.core.encodings import Encoding, Json
from explorer.core.inputs import Input
from explorer.engines.engine import Engine
from explorer.engines.table import find_engine
from explorer.features.compare.causes.diagnosis import Conclusion, diagnose
from explorer.features.compare.causes.fixes import Fix, proven_fix
from explorer.features.compare.causes.long_inputs import diagnose_passages
from explorer.features.compare.causes.passages import is_long
from explorer.features.compare.causes.trials import Trial, TrialRunner

_FIX_KEYS = ("description", "cost", "optional", "text", "snippet")


@dataclass(frozen=True)
class Cause:
    kind: str
    explanation: str
    fix: Fix | None  # None: nothing that was tried made all the engines agree
    affects: str  # the name of an aspect
    confirmed_by: str  # the experiment that narrowed the difference, and what it showed
    minimal_text: str | None  # these two are for the kind 'unexplained'
    ruled_out: tuple[str, ...]

    def to_dict(self) -> Json:
        fix = self.fix and {key: getattr(self.fix, key) for key in _FIX_KEYS}
        return vars(self) | {"fix": fix, "ruled_out": list(self.ruled_out)}


def explain(trial: Trial, encodings: Iterable[Encoding]) -> list[Cause]:
    by_engine = {find_engine(encoding.engine): encoding for encoding in encodings}
    runner = TrialRunner(trial, by_engine)
    causes = []
    with progress.shown():
        conclusions, passages = _of_every_pair(runner, by_engine)
        for each in conclusions:
            if not each.latent:
                fix = proven_fix(each, conclusions, by_engine, runner, passages)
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


def _of_every_pair(runner: TrialRunner, by_engine: dict[Engine, Encoding]) -> tuple[list[Conclusion], list[Input]]:
    """The causes, those of different ids first, and the passages of a long input in which they were found.

    A kind is named for the first pair of engines that shows it.
    """
    found: list[Conclusion] = []
    passages: list[Input] = []
    for engines in combinations(by_engine, 2):
        if aspects := differing_aspects(by_engine[engine] for engine in engines):
            in_passages = dict(diagnose_passages(runner, engines, aspects)) if is_long(runner.original.input) else {}
            own = [each for some in in_passages.values() for each in some]
            if any(each.affects is aspects[0] for each in own):
                passages += in_passages
            else:
                own = diagnose(runner, engines, runner.original).conclusions
            known = {(each.kind, each.minimal_text) for each in found if not each.latent}
            found += [each for each in own if (each.kind, each.minimal_text) not in known]
    return sorted(found, key=lambda each: COMPARED.index(each.affects)), passages
