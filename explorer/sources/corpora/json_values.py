"""JSON Lines, which is read a line at a time, and JSON, which is read whole."""

import json
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.sources.corpora import columns
from explorer.sources.corpora.context import Context

_FILLED = re.compile(r"[^\s,\ufeff]")  # a byte order mark is left where files were joined
# Numbers stay as they were written, and a raw tab inside a string is let through.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def read_documents(stream: IO[str], name: str, context: Context) -> Iterator[str]:
    for are_rows, items in groupby(_read_items(stream, name, context), lambda item: isinstance(item, dict)):
        if are_rows:
            yield from columns.read_table(items, name, context, has_schema=False)
        else:
            yield from _read_plain_items(items, name, context)


def _read_items(stream: IO[str], name: str, context: Context) -> Iterator[Any]:
    values = (value for _, value in read_values(stream, name, _DECODER))
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0], dict):
        yield from unwrap_rows(first[0], context)
        return
    for value in chain(first, values):
        if isinstance(value, list) and (len(first) == 1 or any(isinstance(item, dict) for item in value)):
            yield from value
        else:
            yield value


def _read_plain_items(items: Iterator[Any], name: str, context: Context) -> Iterator[str]:
    """Yields the texts of strings and of lists. Lists of one length with a column of numbers are a table's rows."""
    sample = columns.take_sample(items, columns.SAMPLE_ROWS)
    is_grid = all(isinstance(item, list) and len(item) == len(sample[0]) for item in sample)
    has_numbers = is_grid and any(
        all(columns.NUMBER.fullmatch(str(cell)) for cell in cells) for cells in zip(*sample, strict=True)
    )
    if not (has_numbers or (is_grid and any(map(str.isdecimal, context.reading.column)))):
        return columns.read_columns(({"": item} for item in chain(sample, items)), [("",)], name, context)
    lists = (item if isinstance(item, list) else [item] for item in chain(sample, items))
    return columns.read_table(({str(at): cell for at, cell in enumerate(row, 1)} for row in lists), name, context)


def read_values(
    stream: IO[str], name: str, decoder: json.JSONDecoder, *, goes_on: bool = False
) -> Iterator[tuple[int, Any]]:
    r"""Yields each value at the top of the file, with the line where it starts.

    If it `goes_on`, the error for a line of JSON Lines that is not valid stands in the place of its value.

    >>> from io import StringIO
    >>> list(read_values(StringIO('"a"\n\n["b"]\n'), "a.jsonl", _DECODER))
    [(1, 'a'), (3, ['b'])]
    """
    is_first = True
    for line, text in enumerate(stream, 1):
        if is_first and not text.isspace():
            is_first = False
            is_named_lines = re.search(r"\.(jsonl|ndjson)\b", name, re.IGNORECASE)
            if text.strip() in ("[", "{") or not (is_named_lines or _is_complete(text, decoder)):
                text += stream.read()
        try:
            yield from _decode(text.rstrip(), line, name, decoder)
        except ExplorerError as error:
            if not goes_on or "\n" in text.strip():
                raise
            yield line, error


def _is_complete(text: str, decoder: json.JSONDecoder) -> bool:
    try:
        decoder.raw_decode(text.lstrip())
    except (ValueError, RecursionError):
        return False
    return True


def _decode(text: str, line: int, name: str, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    """Yields the values in a text that starts in that line of the file."""
    start = end = 0
    while found := _FILLED.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise ExplorerError(f"Line {line:,} of {name} is nested too deeply. Give one record a line.") from None
        except json.JSONDecodeError as error:
            line += text.count("\n", start, error.pos)
            reason = f"{error.msg.removesuffix(' at')} at column {error.colno:,}"
            raise ExplorerError(f"Line {line:,} of {name} is not valid JSON ({reason}). Mend it.") from None
        yield line, value


def unwrap_rows(whole: dict[str, Any], context: Context) -> list[Any]:
    """Returns the rows of `{"data": [row, …]}`, and of the shapes that pandas writes.

    >>> unwrap_rows({"columns": ["id", "text"], "data": [[1, "a"]]}, Context())
    [{'id': 1, 'text': 'a'}]
    >>> unwrap_rows({"text": {"0": "a", "1": "b"}}, Context())
    [{'text': 'a'}, {'text': 'b'}]
    """
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        return [
            dict(zip(map(str, whole["columns"]), row, strict=False)) if isinstance(row, list) else row
            for row in whole["data"]
        ]
    tables = [key for key, value in whole.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1 and not columns.has_text_column(whole, context):
        if len(whole) > 1:
            context.note(f"Read the records under {tables[0]!r}.")
        return whole[tables[0]]
    if whole and all(key.isdigit() and isinstance(value, str | None) for key, value in whole.items()):  # a Series
        return list(whole.values())
    if whole and all(isinstance(value, dict) for value in whole.values()):
        if all(key.isdigit() for key in whole):  # rows by their number
            return list(whole.values())
        if all(key.isdigit() for column in whole.values() for key in column):  # columns by their name
            rows: dict[str, dict[str, Any]] = {}
            for name, column in whole.items():
                for number, cell in column.items():
                    rows.setdefault(number, {})[name] = cell
            return list(rows.values())
    return list(columns.split_batch(whole))
