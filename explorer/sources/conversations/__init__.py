"""Streamed readers: anything that people keep conversations in."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any, NamedTuple

from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation
from explorer.core.wording import argument
from explorer.sources.conversations.rows import Placed, read_rows
from explorer.sources.conversations.shapes import read_row, read_row_for_training
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.options import WithReading, check_reading
from explorer.sources.types import Columns

__all__ = ["ChatRow", "Conversations", "DataRows", "read_row"]
_MOST_BAD_AT_FIRST = 100


class DataRows:
    """One pass over the rows of a data set, as they are stored."""

    def __init__(self, source: Any, column: Columns = None, encoding: str = "utf-8") -> None:
        reading = check_reading(column, encoding)
        if isinstance(source, WithReading):
            source, reading = source.source, source.reading.over(reading)
        if len(reading.column) > 1:
            raise ExplorerError(f"A conversation is in one column, and {argument('column=')} names several.")
        self.context = Context(reading)
        self._rest = self._read(source)
        self._first = list(islice(self._rest, 1))

    def _read(self, source: Any) -> Iterator[Placed]:
        with closing(self.context):
            yield from read_rows(source, self.context)

    @property
    def first(self) -> Any:
        """Returns the first row, which says what kind of data this is."""
        return self._first[0][1] if self._first else None

    def __iter__(self) -> Iterator[Placed]:
        return chain(self._first, self._rest)


class ChatRow(NamedTuple):
    where: str  # counted from 1, such as "line 7 of chats.jsonl"
    conversations: list[Conversation]  # two for a preference pair
    problem: str = ""  # why there is none


class Conversations:
    """The rows as conversations. One that cannot be read says why, unless none can: that is an error.

    >>> [row.where for row in Conversations(DataRows([{"instruction": "Count.", "output": "One."}]))]
    ['row 1']
    """

    def __init__(self, rows: DataRows) -> None:
        self._rows = rows

    @property
    def notes(self) -> list[str]:
        return self._rows.context.summary

    def __iter__(self) -> Iterator[ChatRow]:
        context = self._rows.context
        first_error: ExplorerError | None = None
        good = bad = 0
        for where, row in self._rows:
            try:
                if isinstance(row, ExplorerError):
                    raise row
                conversations = read_row_for_training(row, context)
            except ExplorerError as error:
                first_error, bad = first_error or _place_error(error, where), bad + 1
                if not good and bad == _MOST_BAD_AT_FIRST:
                    break
                yield ChatRow(where, [], str(error))
                continue
            if conversations:
                good += 1
                yield ChatRow(where, conversations)
            else:
                context.skipped += 1
        if not good:
            raise first_error or ExplorerError(" ".join(["There is no conversation in the chats.", *self.notes]))


def _place_error(error: ExplorerError, where: str) -> ExplorerError:
    if isinstance(error, ColumnNeeded):
        return ColumnNeeded(f"In {where}: {error.problem}", error.columns)
    return error if where in str(error).lower() else ExplorerError(f"In {where}: {error}")
