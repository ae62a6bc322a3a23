"""A survey of the probes and then of a corpus, which counts the documents whose ids differ."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from explorer.core import progress
from explorer.core.aspects import COMPARED, IDS, Aspect
from explorer.core.batches import Passage, Unfinished, batch_by_count, cut_text
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.probing.differences import Comparer, Encoder
from explorer.probing.survey import Survey, find_refusals, find_smallest, survey

_DOCUMENTS_AT_ONCE = 200
_PARTS_AT_ONCE = 100
_LONGEST_PART = 20_000  # of a document, in characters
_KEPT_PARTS = 200
_VISIBLE_LINE = re.compile(r"^.*\S.*", re.MULTILINE)


@dataclass(frozen=True)
class Surveys:
    comparer: Comparer  # it skips what is `refused`
    refused: dict[tuple[int, str], ExplorerError]
    of_probes: Survey
    of_corpus: Survey  # empty without a corpus
    documents: int
    affected_documents: int  # by their ids

    def smallest_inputs(self, tokens: list[str]) -> Iterator[tuple[Aspect, list[Input]]]:
        """Yields each aspect that differs, with a few short inputs that show it."""
        for aspect in COMPARED:
            if suspects := self.of_corpus.suspects[aspect] | self.of_probes.suspects[aspect]:
                yield aspect, find_smallest(self.comparer, aspect, suspects, tokens)


def survey_probes_and_corpus(encoders: Sequence[Encoder], probes: list[Input], corpus: Iterable[str] | None) -> Surveys:
    refused = find_refusals(encoders, probes)
    comparer = Comparer(encoders, skipped=refused)
    of_probes, of_corpus = survey(comparer, probes), Survey(comparer)
    documents, affected = (0, 0) if corpus is None else _add_corpus(corpus, of_corpus)
    return Surveys(comparer, refused, of_probes, of_corpus, documents, affected)


def _add_corpus(texts: Iterable[str], found: Survey) -> tuple[int, int]:
    """Returns how many documents there are, and in how many the ids differ. The survey keeps the shortest parts."""
    total = affected = 0
    is_affected = False  # of the present document, since a very long one comes as several texts
    with progress.phase("Trying your documents", unit="documents") as advance:
        for batch in batch_by_count(texts, _DOCUMENTS_AT_ONCE):
            differing = _add_texts(batch, found)
            for text in batch:
                if type(text) is Passage:
                    affected += _count_differing_breaks(text, found) if text in differing else 0
                    continue
                is_affected |= text in differing
                if type(text) is not Unfinished:
                    total += 1
                    affected += is_affected
                    is_affected = False
            advance(total)
    return total, affected


def _add_texts(texts: list[str], found: Survey) -> set[str]:
    """Adds the texts to the survey, and returns those whose ids differ."""
    parts = {text: [Input(part) for part in cut_text(text, _LONGEST_PART)] for text in texts}
    for batch in batch_by_count((part for own in parts.values() for part in own), _PARTS_AT_ONCE):
        found.add(batch)
    differing = {text for text, own in parts.items() if any(part in found.suspects[IDS] for part in own)}
    found.keep_shortest(_KEPT_PARTS)
    return differing


def _count_differing_breaks(passage: str, found: Survey) -> int:
    """Counts the lines that differ only when they are joined to the next. One that differs alone counts by itself."""
    lines = list(_VISIBLE_LINE.finditer(passage))
    count = 0
    for positions in batch_by_count(range(len(lines)), _DOCUMENTS_AT_ONCE):
        joins = []
        for at in positions:
            pair = lines[at : at + 2]
            joined = passage[pair[0].start() if at else 0 : pair[1].end() if pair[1:] else None]
            joins.append((joined, [each[0] for each in pair]))
        differing = _add_texts([text for joined, own in joins for text in (joined, *own)], found)
        count += sum(joined in differing and differing.isdisjoint(own) for joined, own in joins)
    return count
