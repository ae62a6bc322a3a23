"""The one way to run inputs through two or more encoders, and to keep those on which they differ."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from explorer.core import progress
from explorer.core.aspects import COMPARED, IDS, Aspect, differing_aspects, given_by
from explorer.core.batches import batch_by_count
from explorer.core.encodings import Encoding
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Input
from explorer.engines.client import Answer
from explorer.probing.differences import Comparer, DifferenceKind, Encoder
from explorer.probing.findings import plainest
from explorer.probing.shrink import shrink_commonest, shrink_distinct, shrink_inputs, size_of

Suspects = dict[Input, frozenset[DifferenceKind]]
_INPUTS_AT_ONCE = 1000
_EXAMPLES_OF_AN_ASPECT = 3  # other than the ids
_SHORT_ENOUGH = 24


class Difference(NamedTuple):
    given: Input
    first: Answer
    second: Answer


class Survey:
    def __init__(self, comparer: Comparer, aspects: Sequence[Aspect] = COMPARED) -> None:
        self.comparer, self.aspects = comparer, aspects
        self.compared = 0  # inputs that two or more encoders took
        self.taken = [0] * len(comparer.encoders)  # inputs that each encoder took
        self.features: dict[str, None] = {}  # of the compared inputs, in order
        self.given: list[set[Aspect]] = [set() for _ in comparer.encoders]  # by each encoder
        self.differences: set[Aspect] = set()
        # These two leave out a difference that only follows from different ids.
        self.counts: Counter[Aspect] = Counter()
        self.suspects: dict[Aspect, Suspects] = {aspect: {} for aspect in COMPARED}

    def add(self, inputs: list[Input]) -> None:
        """Runs one batch."""
        answers = self.comparer.answers(inputs, self.aspects)
        for position, own in enumerate(zip(*answers, strict=True)):
            self.taken[position] += sum(not isinstance(answer, NotApplicable) for answer in own)
            if isinstance(own[0], Encoding):
                self.given[position].update(given_by(own[0]))
        for given, own in zip(inputs, answers, strict=True):
            self._record(given, own)

    def _record(self, given: Input, answers: tuple[Answer, ...]) -> None:
        encodings = [answer for answer in answers if isinstance(answer, Encoding)]
        differing = differing_aspects(encodings)
        if len(encodings) < len(answers) and IDS not in differing and self.comparer.kinds(answers, IDS):
            differing.append(IDS)
        elif len(encodings) < 2:
            return
        self.compared += 1
        self.features |= dict.fromkeys(given.features)
        self.differences.update(differing)
        for aspect in differing:
            if kinds := self.comparer.kinds(answers, aspect):
                self.counts[aspect] += 1
                self.suspects[aspect][given] = kinds

    def keep_shortest(self, most: int) -> None:
        for aspect, suspects in self.suspects.items():
            self.suspects[aspect] = {given: suspects[given] for given in heapq.nsmallest(most, suspects, key=size_of)}

    def between(self, first: int, second: int) -> "Survey":
        """Returns the suspects of two of the encoders, as a survey of those two alone."""
        pair = Survey(Comparer([self.comparer.encoders[first], self.comparer.encoders[second]]), self.aspects)
        for aspect, suspects in self.suspects.items():
            for given, kinds in suspects.items():
                if own := [kind._replace(engines=(0, 1)) for kind in kinds if kind.engines == (first, second)]:
                    pair.suspects[aspect][given] = frozenset(own)
        return pair

    def find_example(self, aspect: Aspect, among: Collection[Input] = ()) -> Difference:
        """Returns the plainest suspect, shortened if it is long, with what the two encoders make of it."""
        given = plainest(among or self.suspects[aspect])
        if size_of(given) > _SHORT_ENOUGH:
            [given] = shrink_inputs([given], self.comparer.observer(aspect))
        [answers] = self.comparer.answers([given], [aspect])
        return Difference(given, *answers)


def survey(
    encoders: Comparer | Sequence[Encoder],
    inputs: Iterable[Input],
    aspects: Sequence[Aspect] = COMPARED,
    label: str = "Trying probes",
) -> Survey:
    """Runs each of the inputs once, and shows its progress under `label`."""
    distinct = list(dict.fromkeys(inputs))
    found = Survey(encoders if isinstance(encoders, Comparer) else Comparer(encoders), aspects)
    with progress.phase(label, total=len(distinct)) as advance:
        for number, batch in enumerate(batch_by_count(distinct, _INPUTS_AT_ONCE)):
            advance(number * _INPUTS_AT_ONCE)
            found.add(batch)
    return found


def find_refusals(encoders: Sequence[Encoder], probes: list[Input]) -> dict[tuple[int, str], ExplorerError]:
    """Returns, by an encoder's position and a feature, why it gives nothing even for the plainest such input.

    That is no difference in ids: transformers 4 refuses every list of words for GPT-2, on purpose.
    """
    firsts: dict[str, Input] = {}
    for given in probes:
        if len(given.features) == 1:
            firsts.setdefault(given.features[0], given)
    found = {}
    for feature, answers in zip(firsts, Comparer(encoders).answers(list(firsts.values()), [IDS]), strict=True):
        for position, answer in enumerate(answers):
            if not isinstance(answer, Encoding):
                found[position, feature] = answer
    return found


def find_smallest(comparer: Comparer, aspect: Aspect, suspects: Suspects, tokens: list[str]) -> list[Input]:
    """Returns a few short inputs that show the suspects' differences. `tokens` are the added ones that they hold."""
    observe = comparer.observer(aspect)
    if aspect is not IDS:
        return shrink_commonest(suspects, observe, _EXAMPLES_OF_AN_ASPECT)
    found = []
    if Input("a") in suspects and not _with_other_ids(comparer, [Input("a", add_special_tokens=False)]):
        # The special tokens differ around every text, which would hide all else.
        found.append(Input("a"))
        suspects = _with_other_ids(comparer, [replace(given, add_special_tokens=False) for given in suspects])
    return found + shrink_distinct(_prefer_plain_texts(comparer, suspects), observe, tokens)


def _with_other_ids(comparer: Comparer, inputs: list[Input]) -> Suspects:
    return survey(comparer, inputs, [IDS], "Shrinking").suspects[IDS]


def _prefer_plain_texts(comparer: Comparer, suspects: Suspects) -> Suspects:
    """Puts its texts in place of a pair or the like if those differ already, as the cause is the same."""
    texts = {}
    for given in suspects:
        if not given.is_plain:
            plain = Input(add_special_tokens=given.add_special_tokens)
            texts[given] = [replace(plain, text=text) for text in (*given.parts, " ".join(given.parts))]
    differing = _with_other_ids(comparer, [text for own in texts.values() for text in own])
    kept = {given: kinds for given, kinds in suspects.items() if differing.keys().isdisjoint(texts.get(given, ()))}
    return kept | differing
