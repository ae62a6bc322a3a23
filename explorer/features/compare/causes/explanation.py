"""The causes of all differences among several engines, and of their warnings, each with its proven fix."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from explorer.core import progress
from explorer.core.aspects import COMPARED, differing_aspects
from explorer.core.encodings import Encoding, Json
from explorer.core.inputs import Input
from explorer.engines.engine import Engine
from explorer.engines.table import find_engine
from explorer.features.compare.causes.diagnosis import Conclusion, diagnose
from explorer.features.compare.causes.failed_templates import explain_failed_filter
from explorer.features.compare.causes.fixes import Fix, pass_gate, prove_fix
from explorer.features.compare.causes.long_inputs import diagnose_passages
from explorer.features.compare.causes.passages import is_long, passages
from explorer.features.compare.causes.single_engine import explain_warning
from explorer.features.compare.causes.trials import Trial, TrialRunner
from explorer.probing.faults import find_faults

_FIX_KEYS = ("description", "cost", "optional", "text", "snippet")
_MOST_PASSAGES = 50  # of a long input, in which the cause of a warning is looked for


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


class Explanation(NamedTuple):
    causes: list[Cause]  # of the differences
    warning_causes: list[Cause]  # each has the code of its warning as its kind


def explain(trial: Trial, encodings: Iterable[Encoding], failed_filters: Mapping[str, str] = {}) -> Explanation:
    """`failed_filters` has, by engine, the filter on which the chat template failed there."""
    by_engine = {find_engine(encoding.engine): encoding for encoding in encodings}
    runner = TrialRunner(trial, by_engine)
    with progress.shown():
        conclusions, shown_in = _of_every_pair(runner, by_engine)
        causes = [
            _as_cause(each, prove_fix(each, conclusions, by_engine, runner, shown_in))
            for each in conclusions
            if not each.latent
        ]
        for engine, name in failed_filters.items():
            if found := explain_failed_filter(runner, find_engine(engine), name, by_engine):
                fixes = (pass_gate(found, [change], by_engine, runner) for change in found.fixes)
                causes.append(_as_cause(found, next(filter(None, fixes), None)))
        return Explanation(causes, list(_of_warnings(runner, by_engine)))


def _as_cause(found: Conclusion, fix: Fix | None) -> Cause:
    details = (found.confirmed_by, found.minimal_text, found.ruled_out)
    return Cause(found.kind, found.explanation, fix, found.affects.name, *details)


def _of_warnings(runner: TrialRunner, by_engine: dict[Engine, Encoding]) -> Iterator[Cause]:
    warned: dict[str, list[Engine]] = {}
    for engine, encoding in by_engine.items():
        for finding in find_faults(encoding):
            warned.setdefault(finding.code, []).append(engine)
    for code, engines in warned.items():
        trial = runner.original
        if is_long(trial.input):
            trials = (replace(trial, input=passage) for passage in passages(trial.input)[:_MOST_PASSAGES])
            trial = next((each for each in trials if _warns(runner, each, engines, code)), trial)
        first = None
        for found in [] if is_long(trial.input) else explain_warning(runner, trial, code, engines):
            if fix := pass_gate(found, found.fixes, by_engine, runner):
                first = _as_cause(found, fix)
                break
            first = first or _as_cause(found, None)
        if first:
            yield first


def _warns(runner: TrialRunner, trial: Trial, engines: list[Engine], code: str) -> bool:
    return any(finding.code == code for each in runner.run(trial, engines) or () for finding in find_faults(each))


def _of_every_pair(runner: TrialRunner, by_engine: dict[Engine, Encoding]) -> tuple[list[Conclusion], list[Input]]:
    """Returns the causes, those of different ids first, and the passages of a long input in which they were found.

    A kind is named for the first pair of engines that shows it.
    """
    found: list[Conclusion] = []
    shown_in: list[Input] = []
    for engines in combinations(by_engine, 2):
        if aspects := differing_aspects(by_engine[engine] for engine in engines):
            in_passages = dict(diagnose_passages(runner, engines, aspects)) if is_long(runner.original.input) else {}
            own = [each for some in in_passages.values() for each in some]
            if any(each.affects is aspects[0] for each in own):
                shown_in += in_passages
            else:
                own = diagnose(runner, engines, runner.original).conclusions
            known = {(each.kind, each.minimal_text) for each in found if not each.latent}
            found += [each for each in own if (each.kind, each.minimal_text) not in known]
    return sorted(found, key=lambda each: COMPARED.index(each.affects)), shown_in
