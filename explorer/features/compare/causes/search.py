"""Turn a swap into a hypothesis: give it the kind that it has between these two engines, and its words."""

from collections.abc import Iterator
from functools import partial

from explorer.core.wording import listed
from explorer.engines.protocol import Capability
from explorer.features.compare.causes.catalogue import CAUSES, SLOW, Hypothesis
from explorer.features.compare.causes.changes import STATED_FORMS
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.features.compare.causes.swaps import GENERAL_KINDS, OPTION, Swap
from explorer.features.compare.causes.trials import ExperimentOutcome


def propose(case: Disagreement, swaps: Iterator[Swap]) -> Iterator[tuple[str, Hypothesis]]:
    """Yields each swap that can bear on the aspect, as a hypothesis with its kind."""
    for swap in swaps:
        kind = _name_option_swap(case, swap) if swap.kind == OPTION else swap.kind
        if case.aspect not in CAUSES.by_code[kind].affects:
            if swap.kind != OPTION:
                continue
            kind = OPTION
        hypothesis = Hypothesis(
            swap.explanation or partial(_explain, swap),
            experiments=[swap.experiment],
            fixes=swap.fixes or [swap.experiment],
            fallbacks=STATED_FORMS,
            is_last_resort=kind in GENERAL_KINDS,
        )
        yield kind, hypothesis


def _name_option_swap(case: Disagreement, swap: Swap) -> str:
    if sum(engine.can(Capability.LOAD_OPTIONS) for engine in case.engines) == 1:
        return "library-reads-no-options"
    fast = [encoding for encoding in case.pair if not case.is_from(encoding, SLOW)]
    return "slow-only-option" if len(fast) == 1 and case.is_unmoved(fast[0], swap.experiment) else OPTION


def _explain(swap: Swap, outcome: ExperimentOutcome) -> str:
    if len(outcome.moved) != 1:
        return f"{listed(each.engine for each in outcome.before)} act in different ways on {swap.subject}."
    return (
        f"Only {outcome.moved[0].engine} acts on {swap.subject}. "
        f"{outcome.unmoved[0].engine} gives the same {outcome.aspect.noun} either way."
    )
