"""The cause of a warning about one encoding, such as a shifted offset: the smallest swap with which it is gone."""

from collections.abc import Iterator
from itertools import chain

from explorer.core.aspects import IDS, OFFSETS
from explorer.core.encodings import Encoding
from explorer.engines.engine import Engine
from explorer.features.compare.causes.diagnosis import Conclusion
from explorer.features.compare.causes.disagreement import running_stages
from explorer.features.compare.causes.swaps import Swap, guess_options, guess_step_settings, take_back_options
from explorer.features.compare.causes.trials import Trial, TrialRunner
from explorer.probing.faults import EMPTY_OFFSETS, SHIFTED_OFFSETS, WORDS_RUN_TOGETHER, find_faults

# The other warnings say themselves what to do.
_SEARCHED = {
    EMPTY_OFFSETS: (OFFSETS, "The empty offsets come"),
    SHIFTED_OFFSETS: (OFFSETS, "The shifted offsets come"),
    WORDS_RUN_TOGETHER: (IDS, "The missing space comes"),
}


def explain_warning(runner: TrialRunner, trial: Trial, code: str, engines: list[Engine]) -> Iterator[Conclusion]:
    """Yields a conclusion for each swap that takes this warning from all these engines, the least drastic first."""
    if code not in _SEARCHED or not (before := runner.run(trial, engines)):
        return
    aspect, opening = _SEARCHED[code]
    tokenizer = trial.tokenizer
    of_steps = list(guess_step_settings(running_stages(tokenizer, engines[-1], False)))

    def run_without_warning(swap: Swap) -> list[Encoding]:
        after = runner.run(swap.experiment.apply(trial), engines) or []
        remaining = {finding.code for encoding in after for finding in find_faults(encoding)}
        is_gone = all(_SEARCHED[each][0] is not aspect for each in remaining & _SEARCHED.keys())
        return after if is_gone else []

    def keeps_ids(swap: Swap) -> bool:
        return [each.ids for each in run_without_warning(swap)] == [each.ids for each in before]

    harmless = filter(keeps_ids, of_steps if aspect is OFFSETS else ())
    others = chain(take_back_options(tokenizer), guess_options(tokenizer, engines), of_steps)
    for swap in chain(harmless, filter(run_without_warning, others)):
        evidence = f"{swap.experiment.label}: the warning is then gone"
        yield Conclusion(code, aspect, f"{opening} from {swap.subject}.", [swap.experiment], evidence)
