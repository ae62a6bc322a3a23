"""Why two engines differ: run the experiments of each rule that applies, and keep those that narrow the difference."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from explorer.core import progress
from explorer.core.aspects import DECODED, IDS, Aspect
from explorer.core.wording import listed, quoted
from explorer.engines.engine import Engine
from explorer.features.compare.causes.catalogue import CAUSES, Hypothesis
from explorer.features.compare.causes.changes import Change, applied
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.features.compare.causes.trials import Trial, TrialRunner
from explorer.features.compare.differences import Comparer
from explorer.features.compare.shrink import shrink_inputs

UNEXPLAINED = "unexplained"
_MOST_STEPS = 12


@dataclass(frozen=True)
class Conclusion:
    """A cause, before its fixes are tried."""

    kind: str
    affects: Aspect
    explanation: str
    fixes: Sequence[Change] = ()
    confirmed_by: str = ""
    minimal_text: str | None = None
    ruled_out: tuple[str, ...] = ()
    latent: bool = False  # not at work in the user's text, but a fix for another cause would bring it out


class _Candidate(NamedTuple):
    kind: str
    hypothesis: Hypothesis


@dataclass(frozen=True)
class _Removal:
    change: Change
    confirmed: list[tuple[_Candidate, Change]]  # each with the experiment that confirmed it


def diagnose(runner: TrialRunner, engines: tuple[Engine, Engine]) -> list[Conclusion]:
    trial = runner.original
    of_ids, of_decoding = _Diagnosis(runner, engines, IDS), _Diagnosis(runner, engines, DECODED)
    found, fixed = of_ids.conclusions(trial)
    # With other ids the decoded texts differ anyway, so those are looked at once the ids are equal.
    if of_ids.distance(fixed) or fixed.by_pieces or not of_decoding.distance(trial):
        return found
    later, _ = of_decoding.conclusions(fixed)
    if not found:
        return later
    for conclusion in later:
        if conclusion.kind != UNEXPLAINED:
            found.append(replace(conclusion, explanation=f"{conclusion.explanation} That is once the ids agree."))
    return found


@dataclass(frozen=True)
class _Diagnosis:
    """Of one aspect, for one pair of engines."""

    runner: TrialRunner
    engines: tuple[Engine, Engine]
    aspect: Aspect

    def distance(self, trial: Trial) -> float:
        pair = self.runner.run(trial, self.engines)
        if not pair:
            return math.inf
        first, second = pair
        if self.aspect is IDS:
            if trial.by_pieces:
                return Levenshtein.distance(first.tokens, second.tokens, score_hint=8)
        elif first.ids != second.ids and trial.tokenizer != self.runner.original.tokenizer:
            return math.inf  # an edit that makes the ids differ tells nothing about another aspect
        return self.aspect.distance(first, second)

    def conclusions(self, trial: Trial) -> tuple[list[Conclusion], Trial]:
        """The causes, and the trial with all of them removed."""
        steps, suspected = self._remove_causes(trial)
        steps = self._necessary(trial, steps)
        latent = self._latent_kinds(trial, steps)
        found = []
        for step in steps:
            for (kind, hypothesis), experiment in step.confirmed:
                explanation, fixes = hypothesis.explanation, hypothesis.fixes
                found.append(Conclusion(kind, self.aspect, explanation, fixes, experiment.label, latent=kind in latent))
        fixed = applied(trial, (step.change for step in steps))
        if self.distance(fixed):
            named = {conclusion.kind for conclusion in found}
            tried = dict.fromkeys(each.kind for at, each in suspected if self._an_experiment_ran(at, each))
            found.append(self._unexplained(fixed, tuple(kind for kind in tried if kind not in named)))
        return found, fixed

    def _an_experiment_ran(self, trial: Trial, candidate: _Candidate) -> bool:
        """One on which an engine failed rules nothing out."""
        return any(self.distance(change.apply(trial)) < math.inf for change in candidate.hypothesis.experiments)

    def _remove_causes(self, trial: Trial) -> tuple[list[_Removal], list[tuple[Trial, _Candidate]]]:
        """One after another, until the engines agree or nothing helps. Also gives every hypothesis on the way."""
        steps: list[_Removal] = []
        suspected: list[tuple[Trial, _Candidate]] = []
        with progress.phase("Running experiments") as advance:
            while self.distance(trial) and len(steps) < _MOST_STEPS:
                advance(0)
                candidates = self._candidates(trial)
                suspected += [(trial, candidate) for candidate in candidates]
                step = self._best_step(trial, candidates) or self._step_that_helps_later(trial, candidates)
                if step is None:
                    break
                steps.append(step)
                trial = step.change.apply(trial)
        return steps, suspected

    def _candidates(self, trial: Trial) -> list[_Candidate]:
        pair = self.runner.run(trial, self.engines)
        assert pair, "only a trial that ran is examined"
        case = Disagreement(trial, self.engines, (pair[0], pair[1]), self.runner)
        rules = [rule for rule in CAUSES if rule.affects is self.aspect]
        return [_Candidate(rule.code, hypothesis) for rule in rules for hypothesis in rule.hypotheses(case)]

    def _best_step(self, trial: Trial, candidates: list[_Candidate]) -> _Removal | None:
        """A broad experiment may remove several causes at once, so it is tried only if no specific one helps."""
        specific = [(candidate, candidate.hypothesis.experiments[0]) for candidate in candidates]
        broad = [(candidate, change) for candidate in candidates for change in candidate.hypothesis.experiments[1:]]
        for experiments in (specific, broad):
            best, smallest = None, self.distance(trial)
            for _, change in experiments:
                if smallest == 0:
                    break
                distance = self.distance(change.apply(trial))
                if distance < smallest:
                    best, smallest = change, distance
            if best:
                return self._step(trial, best, experiments)
        return None

    def _step_that_helps_later(self, trial: Trial, candidates: list[_Candidate]) -> _Removal | None:
        """Two causes can offset each other, so that removing one helps only once the other goes too."""
        specific = [(candidate, candidate.hypothesis.experiments[0]) for candidate in candidates]
        for _, change in specific:
            tried = change.apply(trial)
            is_neutral = tried != trial and self.distance(tried) == self.distance(trial)
            if is_neutral and self._best_step(tried, self._candidates(tried)):
                return self._step(trial, change, specific)
        return None

    def _step(self, trial: Trial, change: Change, experiments: list[tuple[_Candidate, Change]]) -> _Removal:
        """One experiment confirms one cause: the first that proposed it.

        Another that proposed it too is named only if a second experiment shows that it has a part of its own.
        """
        tried = change.apply(trial)
        first, *others = [(candidate, own) for candidate, own in experiments if own.apply(trial) == tried]
        confirmed = [first]
        for candidate, _ in others:
            for own in candidate.hypothesis.experiments:
                if self.distance(tried) < self.distance(own.apply(trial)) < self.distance(trial):
                    confirmed.append((candidate, own))
                    break
        return _Removal(change, confirmed)

    def _necessary(self, trial: Trial, steps: list[_Removal]) -> list[_Removal]:
        """Without the steps that only narrowed the difference by chance: the others do as well alone."""

        def distance_after(some: list[_Removal]) -> float:
            return self.distance(applied(trial, (step.change for step in some)))

        for step in list(steps):
            others = [other for other in steps if other is not step]
            if distance_after(others) <= distance_after(steps):
                steps = others
        return steps

    def _latent_kinds(self, trial: Trial, steps: list[_Removal]) -> set[str]:
        """Those that only an experiment brought in, where the first cause alone accounts for the text."""
        if len(steps) < 2:
            return set()
        experiments = [change for candidate, _ in steps[0].confirmed for change in candidate.hypothesis.experiments]
        if all(self.distance(change.apply(trial)) for change in experiments):
            return set()
        at_first = {candidate.kind for candidate in self._candidates(trial)}
        return {candidate.kind for step in steps[1:] for candidate, _ in step.confirmed} - at_first

    def _unexplained(self, trial: Trial, ruled_out: tuple[str, ...]) -> Conclusion:
        comparer = Comparer([self.runner.client(trial, engine) for engine in self.engines], trial.by_pieces)
        [shrunk] = shrink_inputs([trial.input], comparer.observer(self.aspect))
        smallest = " ".join(shrunk.parts)
        tried = f"Ruled out by experiment: {listed(ruled_out)}. No other" if ruled_out else "No"
        explanation = (
            f"{listed(engine.name for engine in self.engines)} {self.aspect.difference} for a reason that is not in "
            f"the catalogue. The smallest text that shows it is {quoted(smallest)}. "
            f"{tried} known cause applies."
        )
        return Conclusion(UNEXPLAINED, self.aspect, explanation, minimal_text=smallest, ruled_out=ruled_out)
