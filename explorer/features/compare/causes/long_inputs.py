"""The causes in a long input, which are looked for in the passages that differ."""

from collections.abc import Iterator
from dataclasses import replace

from explorer.core import progress
from explorer.core.aspects import IDS, Aspect
from explorer.core.inputs import Input
from explorer.engines.engine import Engine
from explorer.features.compare.causes.changes import Change, apply_changes
from explorer.features.compare.causes.diagnosis import UNEXPLAINED, Conclusion, diagnose
from explorer.features.compare.causes.passages import passages
from explorer.features.compare.causes.trials import Trial, TrialRunner
from explorer.probing.differences import Comparer, find_other_ids

_MOST_DIAGNOSED = 12
_FIRST_BATCH, _LARGEST_BATCH = 4, 200


def diagnose_passages(
    runner: TrialRunner, engines: tuple[Engine, Engine], aspects: list[Aspect]
) -> Iterator[tuple[Input, list[Conclusion]]]:
    """Yields each passage that shows a new kind of cause, with those causes. `aspects` differ in the whole input."""
    waiting = passages(runner.original.input)
    searched = [IDS] if IDS in aspects else aspects
    total = len(waiting)
    removals: list[Change] = []  # so that a passage counts only if it differs for another reason than those found
    known: set[str] = set()
    diagnosed = 0
    size = _FIRST_BATCH
    with progress.phase("Finding the differences", total=total) as advance:
        while waiting and diagnosed < _MOST_DIAGNOSED:
            advance(total - len(waiting))
            batch, waiting = waiting[:size], waiting[size:]
            differing = _differing(runner, engines, searched, batch, removals)
            if not differing:
                size = min(4 * size, _LARGEST_BATCH)
                continue
            passage, *others = differing
            waiting = others + waiting
            size = _FIRST_BATCH
            diagnosed += 1
            found, removed = diagnose(runner, engines, replace(runner.original, input=passage))
            removals += removed
            new = [each for each in found if each.kind not in known and each.affects in aspects]
            # What is left unexplained in another aspect must not hide what is left in the ids.
            new = [each for each in new if each.kind != UNEXPLAINED or each.affects in searched]
            known.update(each.kind for each in new if not each.latent)
            if new:
                yield passage, new


def _differing(
    runner: TrialRunner,
    engines: tuple[Engine, Engine],
    aspects: list[Aspect],
    batch: list[Input],
    removals: list[Change],
) -> list[Input]:
    trials = [apply_changes(Trial(runner.original.tokenizer, given), removals) for given in batch]
    inputs = [trial.input for trial in trials]
    first, second = (runner.client(trials[0], engine) for engine in engines)
    comparer = Comparer([first, second], trials[0].by_pieces)
    specials = {given.add_special_tokens for given in inputs}
    if aspects == [IDS] and not trials[0].by_pieces and len(specials) == 1 and all(each.is_plain for each in inputs):
        differing = find_other_ids(first, second, [given.text for given in inputs], inputs[0].add_special_tokens)
        return [given for given, changed in zip(batch, inputs, strict=True) if changed.text in differing]
    answers = zip(batch, comparer.answers(inputs, aspects), strict=True)
    return [given for given, own in answers if any(comparer.kinds(own, aspect) for aspect in aspects)]
