"""JSON and JSON Lines: an array or a run of values, decoded one value at a time."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.sources.corpora import columns
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.delimited import too_long

_BLOCK = 1 << 20
_GAP = re.compile(r"[\s,\ufeff]*")
# Numbers stay as they were written, and a raw tab inside a string is let through.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def read(stream: IO[str], name: str, context: Context) -> Iterator[str]:
    for are_rows, items in groupby(_items(stream, name, context), lambda item: isinstance(item, dict)):
        if are_rows:
            yield from columns.from_rows(items, name, context)
        else:
            yield from columns.from_cells(items, (), name)


def _items(stream: IO[str], name: str, context: Context) -> Iterator[Any]:
    for value, is_whole_file in _values(stream, name, context):
        yield from _unwrapped(value, context) if is_whole_file and isinstance(value, dict) else [value]


def _values(stream: IO[str], name: str, context: Context) -> Iterator[tuple[Any, bool]]:
    """Each value at the top or in an array at the top, and whether it is all that the file holds."""
    buffer, at, lines_before = "", 0, 0
    in_array, is_first, ended = False, True, False
    while True:
        at = _GAP.match(buffer, at).end()  # type: ignore[union-attr]
        if buffer.startswith("]" if in_array else "[", at):
            in_array, is_first, at = not in_array, False, at + 1
            continue
        if ended and at == len(buffer) and not in_array:
            return
        try:
            value, end = _DECODER.raw_decode(buffer, at)
        except RecursionError:
            raise ExplorerError(f"{name} is nested too deeply to be a corpus. Give one record a line.") from None
        except json.JSONDecodeError as error:
            may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(buffer) - 10
            if ended or not may_be_cut:
                raise ExplorerError(
                    f"Line {lines_before + error.lineno:,} of {name} is not valid JSON "
                    f"({error.msg.removesuffix(' at')}). Mend it, or name the file .txt to read its lines."
                ) from None
        else:
            is_last = _GAP.fullmatch(buffer, end) is not None
            if ended or not is_last:
                yield value, is_first and is_last
                at, is_first = end, False
                continue
            del value
        if len(buffer) - at > context.longest_record:
            raise too_long(name, context)
        lines_before += buffer.count("\n", 0, at)
        wanted = max(_BLOCK, min(len(buffer) - at, context.longest_record // 4))
        buffer = buffer[at:] + (block := stream.read(wanted))
        at, ended = 0, len(block) < wanted


def _unwrapped(whole: dict[str, Any], context: Context) -> list[Any]:
    """The rows of `{"data": [row, …]}`, and of the shapes that pandas writes."""
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        return [dict(zip(whole["columns"], row, strict=False)) for row in whole["data"]]
    tables = [key for key, value in whole.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1:
        if len(whole) > 1:
            context.note(f"Read the records under {tables[0]!r}.")
        return whole[tables[0]]
    if whole and all(isinstance(value, dict) for value in whole.values()):
        if all(key.isdigit() for key in whole):
            return list(whole.values())
        if all(key.isdigit() for column in whole.values() for key in column):
            return [{name: list(column.values()) for name, column in whole.items()}]
    return [whole]
