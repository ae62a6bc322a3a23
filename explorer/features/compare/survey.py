"""Run inputs through the engines, and keep those on which they differ."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from explorer.core import progress
from explorer.core.aspects import COMPARED, IDS, Aspect, differing_aspects, given_by
from explorer.core.batches import Passage, Unfinished
from explorer.core.encodings import Encoding
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.engines.client import Answer, Client
from explorer.features.compare.differences import Comparer
from explorer.features.compare.minimal import minimal_inputs, one_of_each_kind
from explorer.features.compare.shrink import Kinds, size_of

_PROBES_AT_ONCE = 1000
_DOCUMENTS_AT_ONCE = 200
_PARTS_AT_ONCE = 100
_LONGEST_PART = 20_000  # of a document, in characters
_KEPT_PARTS = 200
_EXAMPLES_OF_AN_ASPECT = 3  # other than the ids
_VISIBLE_LINE = re.compile(r"^.*\S.*", re.MULTILINE)


class Survey:
    def __init__(self, comparer: Comparer) -> None:
        self.comparer = comparer
        self.compared = 0  # inputs that two or more engines took
        self.features: dict[str, None] = {}  # of those inputs, in order
        self.given: list[set[Aspect]] = [set() for _ in comparer.clients]  # by each engine
        self.differences: set[Aspect] = set()
        # These two leave out a difference that only follows from different ids.
        self.counts: Counter[Aspect] = Counter()
        self.suspects: dict[Aspect, dict[Input, Kinds]] = {aspect: {} for aspect in COMPARED}

    def add(self, inputs: list[Input]) -> None:
        answers = self.comparer.answers(inputs)
        for aspects, answer in zip(self.given, answers[0], strict=True):
            if isinstance(answer, Encoding):
                aspects.update(given_by(answer))
        for given, own in zip(inputs, answers, strict=True):
            self._add(given, own)

    def _add(self, given: Input, answers: tuple[Answer, ...]) -> None:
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


@dataclass(frozen=True)
class Search:
    """The surveys of the probes and of a corpus."""

    comparer: Comparer  # it skips what is `refused`
    refused: dict[tuple[int, str], ExplorerError]
    of_probes: Survey
    of_corpus: Survey  # empty without a corpus
    documents: int
    affected_documents: int  # by their ids

    def smallest_inputs(self, tokens: list[str]) -> Iterator[tuple[Aspect, list[Input]]]:
        """For each aspect that differs, a few short inputs that show it."""
        for aspect in COMPARED:
            if suspects := self.of_corpus.suspects[aspect] | self.of_probes.suspects[aspect]:
                yield aspect, _smallest_inputs(self.comparer, aspect, suspects, tokens)


def search(clients: list[Client], probes: list[Input], corpus: Iterable[str] | None) -> Search:
    refused = refusals(Comparer(clients), probes)
    comparer = Comparer(clients, skipped=refused)
    of_probes = _survey_probes(probes, comparer)
    documents, affected, of_corpus = 0, 0, Survey(comparer)
    if corpus is not None:
        documents, affected, of_corpus = _survey_corpus(corpus, comparer)
    return Search(comparer, refused, of_probes, of_corpus, documents, affected)


def refusals(comparer: Comparer, probes: list[Input]) -> dict[tuple[int, str], ExplorerError]:
    """By an engine's position and a feature, why it gives nothing even for the plainest input with that feature.

    That is no difference in ids: transformers 4 refuses every list of words for GPT-2, on purpose.
    """
    plainest: dict[str, Input] = {}
    for given in probes:
        if len(given.features) == 1:
            plainest.setdefault(given.features[0], given)
    found = {}
    for feature, answers in zip(plainest, comparer.answers(list(plainest.values()), [IDS]), strict=True):
        for position, answer in enumerate(answers):
            if not isinstance(answer, Encoding):
                found[position, feature] = answer
    return found


def _observed(comparer: Comparer, aspect: Aspect, inputs: list[Input]) -> dict[Input, Kinds]:
    """Those that differ."""
    distinct = list(dict.fromkeys(inputs))
    return {given: kinds for given, kinds in zip(distinct, comparer.observer(aspect)(distinct), strict=True) if kinds}


def _plainest_suspects(comparer: Comparer, aspect: Aspect, suspects: dict[Input, Kinds]) -> dict[Input, Kinds]:
    """A pair or the like gives way to its texts if those differ already, since it would only repeat their cause."""
    texts = {}
    for given in suspects:
        if not given.is_plain:
            plain = Input(add_special_tokens=given.add_special_tokens)
            texts[given] = [replace(plain, text=text) for text in (*given.parts, " ".join(given.parts))]
    differing = _observed(comparer, aspect, [text for own in texts.values() for text in own])
    kept = {given: kinds for given, kinds in suspects.items() if differing.keys().isdisjoint(texts.get(given, ()))}
    return kept | differing


def _smallest_inputs(
    comparer: Comparer, aspect: Aspect, suspects: dict[Input, Kinds], tokens: list[str]
) -> list[Input]:
    observe = comparer.observer(aspect)
    if aspect is not IDS:
        return one_of_each_kind(suspects, observe, _EXAMPLES_OF_AN_ASPECT)
    found = []
    if Input("a") in suspects and not _observed(comparer, IDS, [Input("a", add_special_tokens=False)]):
        # The special tokens differ around every text, which would hide all else.
        found.append(Input("a"))
        suspects = _observed(comparer, IDS, [replace(given, add_special_tokens=False) for given in suspects])
    return found + minimal_inputs(_plainest_suspects(comparer, IDS, suspects), observe, tokens)


def _survey_probes(probes: list[Input], comparer: Comparer) -> Survey:
    survey = Survey(comparer)
    with progress.phase("Trying probes", total=len(probes)) as advance:
        for start in range(0, len(probes), _PROBES_AT_ONCE):
            advance(start)
            survey.add(probes[start : start + _PROBES_AT_ONCE])
    return survey


def _survey_corpus(texts: Iterable[str], comparer: Comparer) -> tuple[int, int, Survey]:
    """How many documents there are, in how many the ids differ, and a survey that holds the shortest parts."""
    total = affected = 0
    is_affected = False  # of the present document, since a very long one comes as several texts
    survey = Survey(comparer)
    with progress.phase("Trying your documents", unit="documents") as advance:
        for batch in _batches(texts):
            differing = _differing(batch, survey)
            for text in batch:
                if type(text) is Passage:
                    affected += _lines_affected_by_their_breaks(text, survey) if text in differing else 0
                    continue
                is_affected |= text in differing
                if type(text) is not Unfinished:
                    total += 1
                    affected += is_affected
                    is_affected = False
            advance(total)
    return total, affected, survey


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    stream = iter(texts)
    while batch := list(islice(stream, _DOCUMENTS_AT_ONCE)):
        yield batch


def _differing(texts: list[str], survey: Survey) -> set[str]:
    """Adds the texts to the survey, and returns those whose ids differ."""
    parts = [part for text in dict.fromkeys(texts) for part in _parts(text)]
    for start in range(0, len(parts), _PARTS_AT_ONCE):
        survey.add(parts[start : start + _PARTS_AT_ONCE])
    found = {text for text in texts if any(part in survey.suspects[IDS] for part in _parts(text))}
    survey.keep_shortest(_KEPT_PARTS)
    return found


def _lines_affected_by_their_breaks(passage: str, survey: Survey) -> int:
    """Counts the lines that differ only when they are joined to the next. One that differs alone counts by itself."""
    lines = list(_VISIBLE_LINE.finditer(passage))
    count = 0
    for start in range(0, len(lines), _DOCUMENTS_AT_ONCE):
        joins = []
        for at, line in enumerate(lines[start : start + _DOCUMENTS_AT_ONCE], start):
            pair = lines[at : at + 2]
            joined = passage[line.start() if at else 0 : pair[1].end() if pair[1:] else None]
            joins.append((joined, [each[0] for each in pair]))
        differing = _differing([text for joined, own in joins for text in (joined, *own)], survey)
        count += sum(joined in differing and differing.isdisjoint(own) for joined, own in joins)
    return count


def _parts(document: str) -> list[Input]:
    return [Input(document[start : start + _LONGEST_PART]) for start in range(0, len(document), _LONGEST_PART)]
