"""JSON and JSON Lines: an array or a run of values, decoded one value at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import IO, Any, NamedTuple

from explorer.core.errors import ExplorerError
from explorer.sources.corpora import columns
from explorer.sources.corpora.context import Context

_BLOCK = 1 << 20
_NUMBER = re.compile(r"[-+.\de]*\d")
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
# Numbers stay as they were written, and a raw tab inside a string is let through.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def read(stream: IO[str], name: str, context: Context) -> Iterator[str]:
    for are_rows, items in groupby(_items(stream, name, context), lambda item: isinstance(item, dict)):
        if are_rows:
            yield from columns.from_rows(items, name, context, has_schema=False)
        else:
            yield from _from_values(items, name, context)


def _from_values(items: Iterator[Any], name: str, context: Context) -> Iterator[str]:
    """Strings, lists of them, or the rows of a table as lists, which shows by a column of numbers."""
    sample = columns.take_sample(items, columns.SAMPLE_ROWS)
    is_grid = all(isinstance(item, list) and len(item) == len(sample[0]) for item in sample)
    has_numbers = is_grid and any(
        all(_NUMBER.fullmatch(str(cell)) for cell in cells) for cells in zip(*sample, strict=True)
    )
    if not (has_numbers or (is_grid and any(map(str.isdecimal, context.reading.column)))):
        return columns.texts_of_rows(({"": item} for item in chain(sample, items)), [("",)], name, context)
    lists = (item if isinstance(item, list) else [item] for item in chain(sample, items))
    return columns.from_rows(({str(at): cell for at, cell in enumerate(row, 1)} for row in lists), name, context)


def _items(stream: IO[str], name: str, context: Context) -> Iterator[Any]:
    for value, is_whole_file, _ in values(
        stream, name, context, _DECODER, "Mend it, or name the file .txt to read its lines."
    ):
        if is_whole_file and isinstance(value, dict):
            yield from unwrapped(value, context)
        else:
            yield value


class Value(NamedTuple):
    value: Any
    is_whole_file: bool
    arrays: int  # how many have begun at the top so far


def values(
    stream: IO[str], name: str, context: Context, decoder: json.JSONDecoder, advice: str = "Mend it."
) -> Iterator[Value]:
    """Each value at the top or in an array at the top.

    >>> from io import StringIO
    >>> [tuple(each) for each in values(StringIO('["a", {"text": "b"}] ["c"]'), "a.json", Context(), _DECODER)]
    [('a', False, 1), ({'text': 'b'}, False, 1), ('c', False, 2)]
    """
    buffer = ""
    position = 0
    lines_before = 0  # how many lines precede the buffer
    in_array = False
    arrays = 0
    is_first = True
    stream_ended = False
    while True:
        position = _BETWEEN_VALUES.match(buffer, position).end()  # type: ignore[union-attr]
        if buffer.startswith("]" if in_array else "[", position):
            in_array = not in_array
            arrays += in_array
            is_first = False
            position += 1
            continue
        if stream_ended and position == len(buffer) and not in_array:
            return
        try:
            value, end = decoder.raw_decode(buffer, position)
        except RecursionError:
            raise ExplorerError(f"{name} is nested too deeply to be a corpus. Give one record a line.") from None
        except json.JSONDecodeError as error:
            may_continue = error.msg.startswith("Unterminated") or error.pos > len(buffer) - 10
            if stream_ended or not may_continue:
                raise ExplorerError(
                    f"Line {lines_before + error.lineno:,} of {name} is not valid JSON "
                    f"({error.msg.removesuffix(' at')}). {advice}"
                ) from None
        else:
            is_last = _BETWEEN_VALUES.fullmatch(buffer, end) is not None
            if stream_ended or not is_last:
                yield Value(value, is_first and is_last, arrays)
                position = end
                is_first = False
                continue
            del value  # it is decoded again with the next block, and may be large
        # The buffer ends in or just after a value, so drop what is done and read on.
        unread = len(buffer) - position
        context.limit_record(unread, name)
        lines_before += buffer.count("\n", 0, position)
        wanted = max(_BLOCK, min(unread, context.longest_record // 4))
        block = stream.read(wanted)
        buffer = buffer[position:] + block
        position = 0
        stream_ended = len(block) < wanted


def unwrapped(whole: dict[str, Any], context: Context) -> list[Any]:
    """The rows of `{"data": [row, …]}`, and of the shapes that pandas writes.

    >>> unwrapped({"columns": ["id", "text"], "data": [[1, "a"]]}, Context())
    [{'id': 1, 'text': 'a'}]
    >>> unwrapped({"text": {"0": "a", "1": "b"}}, Context())
    [{'text': 'a'}, {'text': 'b'}]
    """
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        return [
            dict(zip(map(str, whole["columns"]), row, strict=False)) if isinstance(row, list) else row
            for row in whole["data"]
        ]
    tables = [key for key, value in whole.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1 and not columns.is_row(whole, context):
        if len(whole) > 1:
            context.note(f"Read the records under {tables[0]!r}.")
        return whole[tables[0]]
    if whole and all(key.isdigit() and isinstance(value, str | None) for key, value in whole.items()):  # a Series
        return list(whole.values())
    if whole and all(isinstance(value, dict) for value in whole.values()):
        if all(key.isdigit() for key in whole):  # rows by their number
            return list(whole.values())
        if all(key.isdigit() for column in whole.values() for key in column):  # columns by their name
            numbers = dict.fromkeys(number for column in whole.values() for number in column)
            return [{name: column.get(number) for name, column in whole.items()} for number in numbers]
    return list(columns.rows_of_mapping(whole))
