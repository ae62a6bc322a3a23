"""Run the same inputs through transformers 4.57 and 5, and keep those on which the two differ."""

from functools import cached_property

from explorer.core.aspects import Aspect
from explorer.core.inputs import Input
from explorer.engines.client import Client
from explorer.engines.table import CURRENT
from explorer.probing.differences import Comparer, find_other_ids
from explorer.probing.findings import Samples, Weight, list_inputs, weigh
from explorer.probing.probes import build_probes, structured_probes
from explorer.probing.survey import Difference, Survey, find_refusals, survey
from explorer.tokenizer.stated import release_4
from explorer.tokenizer.value import Tokenizer, client, reference_engine

_EVERY = 10  # all probes are compared by their ids, which is quick, and one in so many in every aspect
_MOST_KEPT = 200  # of the texts whose ids differ


def survey_releases(tokenizer: Tokenizer, samples: Samples) -> "Upgrade | None":
    """Returns None if one of the releases cannot load it."""
    if reference_engine(tokenizer) != CURRENT or not (old := release_4(tokenizer)):
        return None
    return Upgrade(tokenizer, samples, client(tokenizer, old), client(tokenizer))


class Upgrade:
    """What changes from one client to the other, on the samples and on the probes for this tokenizer."""

    def __init__(self, tokenizer: Tokenizer, samples: Samples, old: Client, new: Client) -> None:
        self.old, self.new = old, new
        self._tokenizer, self._samples = tokenizer, samples

    @cached_property
    def survey(self) -> Survey:
        texts, structured = build_probes(self._tokenizer), structured_probes(self._tokenizer)
        texts = [*texts[::_EVERY], *sorted(find_other_ids(self.old, self.new, texts), key=len)[:_MOST_KEPT]]
        clients = [self.old, self.new]
        comparer = Comparer(clients, skipped=find_refusals(clients, structured))
        return survey(comparer, [*list_inputs(self._samples), *map(Input, texts), *structured])

    def weigh(self, *aspects: Aspect) -> Weight:
        return weigh(self._samples, {given for aspect in aspects for given in self.survey.suspects[aspect]})

    def find_example(self, aspect: Aspect, among: list[Input] | None = None) -> Difference | None:
        """Returns a short input that differs in this aspect, made from one of the samples if any of those does."""
        if not (suspects := list(self.survey.suspects[aspect]) if among is None else among):
            return None
        ordinary = set(list_inputs(self._samples))
        return self.survey.find_example(aspect, [given for given in suspects if given in ordinary] or suspects)

    def is_kept(self, aspect: Aspect, source: Client, repaired: Tokenizer) -> bool:
        """Tells whether the repaired tokenizer gives in 5 what `source` gives, in this aspect."""
        return not Upgrade(self._tokenizer, self._samples, source, client(repaired)).survey.suspects[aspect]
