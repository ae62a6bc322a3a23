"""One pass over a corpus, in batches that depend on its text alone and not on what it was kept in."""

import time
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, pairwise
from typing import Any

from explorer.core.batches import Passage, Unfinished, cut_text
from explorer.core.errors import ExplorerError
from explorer.core.wording import for_python
from explorer.sources.corpora import columns, objects, text
from explorer.sources.corpora.context import Context, limit_corpus, make_empty_error
from explorer.sources.corpora.options import WithReading, check_reading
from explorer.sources.types import Columns

_BATCH_SIZE = 250_000  # characters
_YIELD_INTERVAL = 0.2  # seconds


class Corpus:
    """Reads anything that holds text as documents, and keeps notes on how it did so."""

    def __init__(
        self,
        source: Any,
        *,
        column: Columns = None,
        encoding: str = "utf-8",
        document: str | None = None,
        with_passages: bool = False,
    ) -> None:
        """`with_passages` is for callers to whom the breaks between a text file's lines matter. See `Passage`."""
        self._source = source
        self.context = Context(check_reading(column, encoding, document), with_passages=with_passages)
        self.member = 0  # of `Members`, the one that the latest batch is from

    def __iter__(self) -> Iterator[str]:
        """Yields each document. One of over 200,000 characters comes in parts, cut before a space."""
        return chain.from_iterable(self.batches())

    @property
    def documents(self) -> int:
        return self.context.documents

    @property
    def notes(self) -> list[str]:
        return self.context.summary

    def batches(self) -> Iterator[list[str]]:
        """Yields lists of documents, the long ones in parts, of which all but the last are `Unfinished`.

        A slow source gives empty lists in between, so that the caller can show progress or stop.
        A `Passage` comes in a list of its own.
        """
        batch: list[str] = []
        size = total = 0
        has_text, context = False, self.context
        due = time.monotonic() + _YIELD_INTERVAL
        for document in self._read():
            if context.member != self.member:
                yield batch
                total += size
                batch, size, self.member = [], 0, context.member
            if time.monotonic() > due:
                yield []
                due = time.monotonic() + _YIELD_INTERVAL
            if not document:
                context.skipped += 1
                continue
            if type(document) is Passage:
                yield [document]
                continue
            if type(document) is not Unfinished:
                context.documents += 1
            has_text = has_text or not document.isspace()
            for part in _cut_document(document) if len(document) > text.LONGEST_PART else (document,):
                batch.append(part)
                size += len(part)
                if size >= _BATCH_SIZE:
                    total += size
                    limit_corpus(total)
                    yield batch
                    batch, size = [], 0
        if not has_text:
            raise self._explain_emptiness()
        if batch:
            yield batch

    def first(self, count: int) -> list[str]:
        """Returns the first documents, and reads no further than needed."""
        self.context.reads_ahead = False
        documents = []
        for document in self._read():
            if document.strip():
                documents.append(document[: text.LONGEST_PART])
                self.context.documents += type(document) not in (Unfinished, Passage)
            else:
                self.context.skipped += 1
            if len(documents) == count:
                break
        if not documents:
            raise self._explain_emptiness()
        return documents

    def _read(self) -> Iterator[str]:
        with closing(self.context):
            yield from objects.read(self._source, self.context)
        columns.refuse_missing_columns(self.context)

    def _explain_emptiness(self) -> ExplorerError:
        source = self._source.source if isinstance(self._source, WithReading) else self._source
        if isinstance(source, Iterator) and not self.documents and not self.context.skipped:
            used_up = (
                "The corpus is empty: the iterator gave nothing. A generator can be read only once, "
                "so if it was used before, make it again."
            )
            return ExplorerError(for_python(used_up, str(make_empty_error())))
        return make_empty_error(self.notes)


def _cut_document(document: str) -> Iterator[str]:
    for part, following in pairwise(chain(cut_text(document, text.LONGEST_PART), [""])):
        yield Unfinished(part) if following else part
