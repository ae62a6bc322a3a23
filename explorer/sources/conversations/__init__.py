"""Streamed readers: anything that people keep conversations in."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation
from explorer.core.wording import argument
from explorer.sources.conversations.messages import conversation_in
from explorer.sources.conversations.rows import read_conversations
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.options import WithReading, check_reading
from explorer.sources.types import Columns

__all__ = ["Conversations", "conversation_in"]


class Conversations:
    """One pass over a data set. Each conversation comes with where it stands, counted from 1.

    >>> [(where, each.messages) for where, each in Conversations([{"messages": [{"role": "user", "content": "Hi"}]}])]
    [('row 1', [{'role': 'user', 'content': 'Hi'}])]
    """

    def __init__(self, source: Any, column: Columns = None, encoding: str = "utf-8") -> None:
        reading = check_reading(column, encoding)
        if isinstance(source, WithReading):
            source, reading = source.source, source.reading.over(reading)
        if len(reading.column) > 1:
            raise ExplorerError(f"A conversation is in one column, and {argument('column=')} names several.")
        self._source = source
        self._context = Context(reading)

    @property
    def notes(self) -> list[str]:
        return self._context.summary

    def __iter__(self) -> Iterator[tuple[str, Conversation]]:
        is_empty = True
        with closing(self._context):
            for placed in read_conversations(self._source, self._context):
                is_empty = False
                yield placed
        if is_empty:
            raise ExplorerError(" ".join(["There is no conversation in the chats.", *self.notes]))
