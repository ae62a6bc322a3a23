"""Why two engines differ: run the experiments of the rules and the swaps, and keep those that narrow the difference.

Where something is left, the guesses are tried too. One of those counts only if the difference is then gone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from explorer.core import progress
from explorer.core.aspects import IDS, Aspect, differing_aspects
from explorer.core.inputs import Input, quoted_input
from explorer.core.wording import listed
from explorer.engines.engine import Engine
from explorer.features.compare.causes.catalogue import CAUSES, Hypothesis
from explorer.features.compare.causes.changes import Change, apply_changes
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.features.compare.causes.search import propose
from explorer.features.compare.causes.swaps import GENERAL_KINDS, list_guesses, list_swaps
from explorer.features.compare.causes.trials import ExperimentOutcome, Trial, TrialRunner
from explorer.probing.differences import Comparer, how_they_differ
from explorer.probing.shrink import shrink_inputs

UNEXPLAINED = "unexplained"
_MOST_STEPS = 12
_MOST_GUESSES = 2  # that are made one upon the other


@dataclass(frozen=True)
class Conclusion:
    """A cause, before its fixes are tried."""

    kind: str
    affects: Aspect
    explanation: str
    fixes: Sequence[Change] = ()
    confirmed_by: str = ""
    fallbacks: Sequence[Change] = ()
    minimal_text: str | None = None
    ruled_out: tuple[str, ...] = ()
    latent: bool = False  # not at work in the user's text, but a fix for another cause would bring it out


class _Candidate(NamedTuple):
    kind: str
    hypothesis: Hypothesis


@dataclass(frozen=True)
class _Removal:
    trial: Trial  # before the change
    change: Change
    confirmed: list[tuple[_Candidate, Change]]  # each with the experiment that confirmed it


class Diagnosed(NamedTuple):
    conclusions: list[Conclusion]
    removals: list[Change]  # the experiments that, together, took the causes of different ids away


def diagnose(runner: TrialRunner, engines: tuple[Engine, Engine], trial: Trial) -> Diagnosed:
    pair = runner.run(trial, engines)
    if not pair:
        return Diagnosed([], [])
    first, second = pair
    if trial.input.messages is not None and first.text == second.text:
        # An experiment on the text has to reach what the chat template wrote too.
        rendered = replace(trial, input=Input(first.text, add_special_tokens=False, max_length=trial.input.max_length))
        if [each.ids for each in runner.run(rendered, engines) or ()] == [first.ids, second.ids]:
            trial = rendered
    of_ids = _Diagnosis(runner, engines, IDS)
    found, removals = of_ids.conclusions(trial)
    if trial.input.max_length is not None and any(each.kind in (UNEXPLAINED, *GENERAL_KINDS) for each in found):
        # Truncation hides how much an experiment helps, so the causes may show only without it.
        uncut, first_removals = of_ids.conclusions(replace(trial, input=replace(trial.input, max_length=None)))
        left, last_removals = of_ids.conclusions(apply_changes(trial, first_removals))
        if not _has_unexplained([*uncut, *left]):
            found, removals = uncut + left, first_removals + last_removals
    fixed = apply_changes(trial, removals)
    # With other ids the other aspects differ anyway, so those are looked at once the ids are equal.
    if of_ids.distance(fixed) or fixed.by_pieces:
        return Diagnosed(found, removals)
    for aspect in differing_aspects(pair):
        if aspect is IDS:
            continue
        later, _ = _Diagnosis(runner, engines, aspect).conclusions(fixed)
        if how_they_differ(first, second, aspect):
            found += later
            continue
        for each in later:
            if each.kind != UNEXPLAINED:
                found.append(replace(each, explanation=f"{each.explanation} That is once the ids agree."))
    return Diagnosed(found, removals)


def _has_unexplained(conclusions: list[Conclusion]) -> bool:
    return any(each.kind == UNEXPLAINED for each in conclusions)


@dataclass(frozen=True)
class _Diagnosis:
    """The search for the causes in one aspect, for one pair of engines."""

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

    def conclusions(self, trial: Trial) -> tuple[list[Conclusion], list[Change]]:
        """Returns the causes, and the changes that remove them."""
        steps, suspected = self._remove_causes(trial)
        if self.distance(left := apply_changes(trial, (step.change for step in steps))):
            # One swap that does it all is the better answer, since the rules may have narrowed it by chance.
            steps = (self._guess(trial, 1) if steps else []) or [*steps, *self._guess(left, _MOST_GUESSES)]
        steps = self._necessary(trial, steps)
        latent = self._latent_kinds(trial, steps)
        found = []
        for step in steps:
            for (kind, hypothesis), experiment in step.confirmed:
                outcome = self._outcome(step.trial, experiment)
                words = hypothesis.explanation
                explanation = words if isinstance(words, str) else words(outcome)
                evidence = f"{experiment.label}: {outcome}"
                fixes, fallbacks = hypothesis.fixes, hypothesis.fallbacks
                found.append(
                    Conclusion(kind, self.aspect, explanation, fixes, evidence, fallbacks, latent=kind in latent)
                )
        fixed = apply_changes(trial, (step.change for step in steps))
        if self.distance(fixed):
            named = {conclusion.kind for conclusion in found}
            tried = dict.fromkeys(each.kind for at, each in suspected if self._an_experiment_ran(at, each))
            found.append(self._unexplained(fixed, tuple(kind for kind in tried if kind not in named)))
        return found, [step.change for step in steps]

    def _outcome(self, trial: Trial, experiment: Change) -> ExperimentOutcome:
        before, after = (self.runner.run(each, self.engines) for each in (trial, experiment.apply(trial)))
        assert before and after, "only an experiment that ran confirms a cause"
        return ExperimentOutcome(self.aspect, before, after)

    def _an_experiment_ran(self, trial: Trial, candidate: _Candidate) -> bool:
        """Tells whether one ran. An experiment on which an engine failed rules nothing out."""
        return any(self.distance(change.apply(trial)) < math.inf for change in candidate.hypothesis.experiments)

    def _remove_causes(self, trial: Trial) -> tuple[list[_Removal], list[tuple[Trial, _Candidate]]]:
        """Removes one after another, until the engines agree or nothing helps. Also returns each hypothesis."""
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

    def _guess(self, trial: Trial, most: int) -> list[_Removal]:
        """Returns steps that start with a guess and remove the whole difference, or none.

        A guess must bring one engine to the other, since two engines also agree where it has wrecked both.
        """
        case = self._case(trial)
        narrowing = []
        with progress.phase("Searching for the cause") as advance:
            for kind, hypothesis in () if case.renderers_differ else propose(case, list_guesses(case)):
                advance(0)
                [change] = hypothesis.experiments
                distance = self.distance(change.apply(trial))
                if distance < self.distance(trial) and self._outcome(trial, change).unmoved:
                    step = _Removal(trial, change, [(_Candidate(kind, hypothesis), change)])
                    if distance == 0:
                        return [step]
                    narrowing.append((distance, step))
        if not narrowing:
            return []
        _, step = min(narrowing, key=lambda each: each[0])
        later, _ = self._remove_causes(step.change.apply(trial))
        if not self.distance(left := apply_changes(trial, (each.change for each in [step, *later]))):
            return [step, *later]
        last = self._guess(left, most - 1) if most > 1 else []
        return [step, *later, *last] if last else []

    def _case(self, trial: Trial) -> Disagreement:
        pair = self.runner.run(trial, self.engines)
        assert pair, "only a trial that ran is examined"
        return Disagreement(trial, self.engines, (pair[0], pair[1]), self.runner, self.aspect)

    def _candidates(self, trial: Trial) -> list[_Candidate]:
        case = self._case(trial)
        rules = [rule for rule in CAUSES if self.aspect in rule.affects]
        found = [_Candidate(rule.code, hypothesis) for rule in rules for hypothesis in rule.hypotheses(case)]
        found += starmap(_Candidate, () if case.renderers_differ else propose(case, list_swaps(case)))
        return sorted(found, key=lambda candidate: CAUSES.by_code[candidate.kind].order)

    def _best_step(self, trial: Trial, candidates: list[_Candidate]) -> _Removal | None:
        """Returns the step that helps most. A broad experiment is tried only if no specific one helps."""
        firsts = [(candidate, candidate.hypothesis.experiments[0]) for candidate in candidates]
        specific = [each for each in firsts if not each[0].hypothesis.is_last_resort]
        last = [each for each in firsts if each[0].hypothesis.is_last_resort]
        broad = [(candidate, change) for candidate in candidates for change in candidate.hypothesis.experiments[1:]]
        for experiments in (specific, broad, last):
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
        """Returns the step with the one cause that its experiment confirms: the first that proposed it.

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
        return _Removal(trial, change, confirmed)

    def _necessary(self, trial: Trial, steps: list[_Removal]) -> list[_Removal]:
        """Returns the steps without those that only narrowed the difference by chance: the others do as well alone."""

        def distance_after(some: list[_Removal]) -> float:
            return self.distance(apply_changes(trial, (step.change for step in some)))

        for step in list(steps):
            others = [other for other in steps if other is not step]
            if distance_after(others) <= distance_after(steps):
                steps = others
        return steps

    def _latent_kinds(self, trial: Trial, steps: list[_Removal]) -> set[str]:
        """Returns the kinds that only an experiment brought in, where the first cause alone accounts for the text."""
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
        noun = "text" if shrunk.is_plain else "input"
        tried = f"Ruled out by experiment: {listed(ruled_out)}. No other" if ruled_out else "No"
        explanation = (
            f"{listed(engine.name for engine in self.engines)} {self.aspect.difference} for a reason that is not in "
            f"the catalogue. The smallest {noun} that shows it is {quoted_input(shrunk)}. "
            f"{tried} known cause applies, and no swap of a stage, an option, a file or the class removes it."
        )
        return Conclusion(UNEXPLAINED, self.aspect, explanation, minimal_text=smallest, ruled_out=ruled_out)
