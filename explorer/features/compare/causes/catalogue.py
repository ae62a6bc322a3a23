"""What a cause's rule is. The rules themselves are in `rules/`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from explorer.core.aspects import IDS, Aspect
from explorer.core.encodings import Encoding
from explorer.core.rules import Catalogue, Rule
from explorer.engines.engine import Releases
from explorer.features.compare.causes.changes import Change
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.features.compare.causes.trials import ExperimentOutcome

# transformers 4.34 reworked added tokens, and 5 dropped the slow classes.
SLOW = Releases("transformers", flavour="slow")
OLD = Releases("transformers", "<4.34")
OLD_SLOW = Releases("transformers", "<4.34", "slow")
NEW_SLOW = Releases("transformers", ">=4.34", "slow")
TOKENIZERS = Releases("tokenizers")
SENTENCEPIECE = Releases("sentencepiece")
TIKTOKEN = Releases("tiktoken")
TRANSFORMERS_JS = Releases("transformers.js")
LLAMA_CPP = Releases("llama.cpp")
RUN_THE_FILE = (TOKENIZERS, Releases("transformers", "<5", "fast"), TIKTOKEN, TRANSFORMERS_JS, LLAMA_CPP)


@dataclass(frozen=True)
class Hypothesis:
    """A hypothesis becomes a cause only if one of its experiments narrows the difference."""

    explanation: str | Callable[[ExperimentOutcome], str]  # the latter words it from what the experiment showed
    experiments: Sequence[Change]  # the most specific comes first; the others are for where that one does not help
    fixes: Sequence[Change] = ()  # candidates: each is tried before it is offered
    fallbacks: Sequence[Change] = ()  # costly candidates, for when none of those works
    is_last_resort: bool = False  # it fits much, so it would hide a cause that says more


@dataclass(frozen=True)
class CauseRule(Rule[Callable[[Disagreement, Encoding, Encoding], Iterable[Hypothesis]]]):
    """Its function gets the disagreement, the encoding of the engine that it `applies_to`, and the other one."""

    applies_to: Sequence[Releases] = ()  # none: any two engines, in the order in which they were named
    even_if_both: bool = False  # two of those releases can differ in this way too
    changed_in: Sequence[str] = ()  # by a bisect of its example: engines that differ from the release before
    affects: Sequence[Aspect] = (IDS,)

    def hypotheses(self, case: Disagreement) -> Iterable[Hypothesis]:
        first, second = case.pair
        if not self.applies_to:
            return self.function(case, first, second)
        if not case.is_from(first, *self.applies_to):
            first, second = second, first
        if not case.is_from(first, *self.applies_to):
            return ()
        if case.is_from(second, *self.applies_to) and not self.even_if_both:
            return ()
        return self.function(case, first, second)


CAUSES = Catalogue(CauseRule)
