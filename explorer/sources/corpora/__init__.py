"""Streamed readers: anything that people keep text in, as documents."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Iterator

from explorer.sources.corpora.options import WithReading, check_reading
from explorer.sources.corpora.reading import Corpus
from explorer.sources.types import Columns, CorpusSource

__all__ = ["Corpus", "corpus"]


class _Documents(WithReading):
    def __iter__(self) -> Iterator[str]:
        return iter(Corpus(self))


def corpus(
    source: CorpusSource,
    *,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str | None = None,
    header: int | None = None,
    quotes: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    errors: str = "strict",
) -> _Documents:
    """Returns a corpus with its own reading options, for wherever a corpus or chats are taken. Iterate to read it.

    `document` is "line", "paragraph" or "file". By default, source code is read whole and other text by lines.
    `header` is the header's row, counted from 1, or 0 for none. `quotes` is "csv" if they hold a cell together, and
    "text" if they do not. `errors="replace"` reads past bytes that do not fit the encoding.

    >>> import explorer
    >>> rows = [{"instruction": "Greet me.", "output": "Hello!"}]
    >>> list(explorer.corpus(rows, column=["instruction", "output"]))
    ['Greet me.', 'Hello!']
    """
    return _Documents(source, check_reading(column, encoding, document, header, quotes, separator, sheet, errors))
