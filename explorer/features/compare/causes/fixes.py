"""A change is offered as a fix only after it ran and all the engines agreed, and if it harms no other text.

One that restores what the tokenizer's files state goes before any other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product

from explorer.core.aspects import COMPARED, IDS, Aspect
from explorer.core.encodings import Encoding
from explorer.core.errors import LoadFailed, NotApplicable
from explorer.core.inputs import Input
from explorer.core.wording import listed
from explorer.engines.engine import Engine
from explorer.engines.table import CURRENT
from explorer.features.compare.causes.changes import Change, apply_changes
from explorer.features.compare.causes.diagnosis import Conclusion, diagnose
from explorer.features.compare.causes.passages import is_long
from explorer.features.compare.causes.side_effects import side_effects
from explorer.features.compare.causes.trials import Trial, TrialRunner
from explorer.tokenizer.snippets import transformers_code
from explorer.tokenizer.stated import as_stated
from explorer.tokenizer.value import Tokenizer

_MOST_COMBINATIONS = 8


@dataclass(frozen=True)
class Fix:
    """The engines agree on `tokenizer` and `tried_on`. A fix may change either."""

    description: str
    cost: str
    tokenizer: Tokenizer
    tried_on: Input
    changes_input: bool
    optional: bool  # it gives a model other input than the tokenizer's files state

    @property
    def input(self) -> Input | None:
        """Returns the changed input, or None if the fix changes only the tokenizer."""
        return self.tried_on if self.changes_input else None

    @property
    def text(self) -> str:
        """Returns the first text, or all the words or messages joined by spaces."""
        given = self.tried_on
        return given.text if given.pair is not None else " ".join(given.parts)

    @property
    def add_special_tokens(self) -> bool:
        return self.tried_on.add_special_tokens

    @property
    def snippet(self) -> str:
        """Returns the Python that does the same in plain transformers."""
        return transformers_code(self.tokenizer, self.tried_on)

    def __str__(self) -> str:
        return f"{self.description}. {self.cost}"


def prove_fix(
    cause: Conclusion,
    causes: list[Conclusion],
    before: dict[Engine, Encoding],
    runner: TrialRunner,
    passages: Sequence[Input],
) -> Fix | None:
    """Returns the first fix that works. `passages` of a long input turn most down before one runs on all of it."""
    original, engines = runner.original, list(before)

    def agrees(trial: Trial) -> bool:
        after = runner.run(trial, engines, _aspects_to_run(trial, cause))
        return after is not None and not IDS.differs(after) and not cause.affects.differs(after)

    shown_in = replace(original, input=passages[0]) if passages else original
    candidates = list(_candidates(cause, causes))
    if len(candidates) > 1:
        candidates.sort(
            key=lambda changes: not _gives_stated_ids(runner, apply_changes(shown_in, changes), shown_in, engines)
        )
    fallbacks = ([change] for change in cause.fallbacks)
    for candidate in chain(candidates, _follow_ups(cause, runner, shown_in, engines), fallbacks):
        fixed, changes = _apply_once(original, candidate)
        trials = [*(apply_changes(replace(original, input=passage), changes) for passage in passages), fixed]
        if all(map(agrees, trials)) and (fix := pass_gate(cause, changes, before, runner)):
            return fix
    return None


def pass_gate(
    cause: Conclusion, changes: Sequence[Change], before: dict[Engine, Encoding], runner: TrialRunner
) -> Fix | None:
    """Returns the changes as a fix with its cost, unless they harm other texts."""
    original, engines = runner.original, list(before)
    fixed = apply_changes(original, changes)
    effects = side_effects(original, changes, engines)
    if effects.is_harmful or not (after := runner.run(fixed, engines, _aspects_to_run(fixed, cause))):
        return None
    here = [engine for engine, new in zip(engines, after, strict=True) if new.ids != before[engine].ids]
    elsewhere = effects.effect.changed_engines
    changed = [engine.name for engine in engines if engine in here or engine in elsewhere]
    where = "" if elsewhere else " of this input"
    costs = [f"The ids{where} change in {listed(changed)}." if changed else "No id changes.", *effects.costs]
    costs += [change.cost for change in changes if change.cost]
    description = ", and ".join(change.label for change in changes)
    cost = " ".join(dict.fromkeys(costs))
    restores = effects.effect.only_restores and (not here or _gives_stated_ids(runner, fixed, original, engines))
    return Fix(description, cost, fixed.tokenizer, fixed.input, fixed.input != original.input, not restores)


def _aspects_to_run(trial: Trial, cause: Conclusion) -> tuple[Aspect, ...]:
    return tuple(dict.fromkeys([IDS, cause.affects])) if is_long(trial.input) else COMPARED


def _gives_stated_ids(runner: TrialRunner, fixed: Trial, original: Trial, engines: list[Engine]) -> bool:
    """Say whether the engines then give the ids that the tokenizer's files state for the original input."""
    after = runner.run(fixed, engines)
    if not after or IDS.differs(after):
        return False
    try:
        stated = runner.run(replace(original, tokenizer=as_stated(original.tokenizer)), [CURRENT])
    except (LoadFailed, NotApplicable):
        return False
    return stated is not None and stated[0].ids == after[0].ids


def _candidates(cause: Conclusion, causes: list[Conclusion]) -> Iterator[Sequence[Change]]:
    """Yields its own fixes alone, then together with those of the other causes in the text."""
    for change in cause.fixes:
        yield [change]
    others = [other for other in causes if other is not cause and other.affects in (IDS, cause.affects)]
    if fixes_of_others := [other.fixes for other in others if other.fixes]:
        for changes in islice(product(cause.fixes, *fixes_of_others), _MOST_COMBINATIONS):
            yield sorted(changes, key=lambda change: change.label)


def _follow_ups(
    cause: Conclusion, runner: TrialRunner, trial: Trial, engines: list[Engine]
) -> Iterator[Sequence[Change]]:
    """Yields its first fix together with those of the causes that this brings out."""
    if cause.affects is not IDS or not cause.fixes or not (after := runner.run(cause.fixes[0].apply(trial), engines)):
        return
    for engine, encoding in zip(engines, after, strict=True):
        if encoding.ids != after[0].ids:
            found = diagnose(runner, (engines[0], engine), cause.fixes[0].apply(trial)).conclusions
            if all(each.fixes for each in found if each.affects is IDS):
                yield [cause.fixes[0], *(each.fixes[0] for each in found if each.affects is IDS)]
            return


def _apply_once(trial: Trial, changes: Sequence[Change]) -> tuple[Trial, list[Change]]:
    """Returns the new trial, and the changes that did something: two causes may offer the same one."""
    effective = []
    for change in changes:
        changed = change.apply(trial)
        if changed != trial:
            trial = changed
            effective.append(change)
    return trial, effective
