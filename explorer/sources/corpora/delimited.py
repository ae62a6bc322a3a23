"""CSV and TSV as people save them: any usual separator, and perhaps a title above the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.sources.corpora import columns
from explorer.sources.corpora.context import Context

_SEPARATORS = "\t;,|"
_ONE_COLUMN = "\uffff"  # a separator that no text holds
_HEAD_LINES = 200
_MOST_TITLE_ROWS = 20
_NOT_A_NAME = re.compile(r"[-+\d.,:/ ]+|.*[.!?。]|(\S+\s+){5}.*|.{60,}", re.DOTALL)


@dataclass(frozen=True)
class Layout:
    separator: str
    title_rows: int
    header: list[str] | None
    width: int
    quoting: Any = csv.QUOTE_MINIMAL


def read(stream: IO[str], name: str, context: Context) -> Iterator[str]:
    csv.field_size_limit(2**31 - 1)
    lines = _lines(stream, name, context)
    head = columns.first_few(lines, _HEAD_LINES)
    layout = _layout(head, context.column)
    if layout.title_rows:
        context.note(f"Skipped {layout.title_rows} title or empty row(s) above the table in {name}.")
    if layout.header is None and head:
        context.note(f"{name} seems to have no header, so its first row was read as text.")
    yield from columns.from_rows(_rows(chain(head, lines), layout, name, context), name, context)


def has_column(head: list[str], column: str) -> bool:
    return _named_layout(head, column) is not None


def too_long(name: str, context: Context) -> ExplorerError:
    return ExplorerError(
        f"{name} has a record of over {context.longest_record:,} characters, too many for the memory "
        "budget. Raise max_memory, or save the text as a .txt file, where a line may be of any length."
    )


def _lines(stream: IO[str], name: str, context: Context) -> Iterator[str]:
    while line := stream.readline(context.longest_record + 1):
        if len(line) > context.longest_record:
            raise too_long(name, context)
        yield line


def _rows(lines: Iterator[str], layout: Layout, name: str, context: Context) -> Iterator[dict[str, str]]:
    names = _unique_names(layout.header or [""] * layout.width)
    spaced = layout.header is not None and len(names) > 1 and all(cell[:1] == " " for cell in layout.header[1:])
    reader = csv.reader(lines, delimiter=layout.separator, quoting=layout.quoting, skipinitialspace=spaced, strict=True)
    line = 0
    try:
        for row in islice(reader, layout.title_rows + (layout.header is not None), None):
            if len(row) > len(names) and "".join(row[len(names) :]).strip():
                raise ExplorerError(
                    f"Line {reader.line_num:,} of {name} has {len(row)} cells, and the table has "
                    f"{len(names)} columns. Put quotes around a text that holds {layout.separator!r}."
                )
            line = reader.line_num
            if row == layout.header:
                context.note(f"Skipped a repeated header in {name}.")
            else:
                yield dict(zip(names, row, strict=False))
    except csv.Error:
        raise ExplorerError(
            f"{name} has a stray or unclosed quote between lines {line + 1:,} and {reader.line_num:,}. "
            'Write a quote inside a cell as "", or name the file .txt to read its lines as they are.'
        ) from None


def _unique_names(header: list[str]) -> list[str]:
    """A column with no name is known by its number. Spaces keep twins apart, so that neither is picked."""
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = cell.strip().strip('"') or str(number)
        names.append(name + " " * sum(other.strip() == name for other in names))
    return names


def _parsed(head: list[str], separator: str) -> tuple[list[list[str]], Any]:
    """Many TSV files and lists of sentences are written with no quoting at all."""
    short_lines = [line if len(line) < 100_000 else line[:50_000] + line[-50_000:] for line in head]
    quoting: Any = csv.QUOTE_MINIMAL
    if separator in ("\t", _ONE_COLUMN):
        try:
            list(csv.reader(short_lines, delimiter=separator, strict=True))
        except csv.Error as error:
            if "expected after" in str(error):
                quoting = csv.QUOTE_NONE
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(short_lines, delimiter=separator, quoting=quoting))
    return rows, quoting


def _looks_like_header(row: list[str]) -> bool:
    filled = [cell.strip() for cell in row if cell.strip()]
    return bool(filled) and not any(map(_NOT_A_NAME.fullmatch, filled))


def _layout(head: list[str], column: str | None) -> Layout:
    named, regular = _named_layout(head, column), _regular_layout(head)
    if named and regular and regular.header and not column and regular.title_rows < named.title_rows:
        # Below a table's header, "text" between two commas is a part of a sentence.
        return regular if regular.separator != named.separator else named
    return named or regular or _one_column_layout(head)


def _named_layout(head: list[str], column: str | None) -> Layout | None:
    """The header is the first row with a cell that names the column."""
    wanted = columns.plain(column or "text")
    if wanted.isdigit():
        return None
    layouts = []
    for separator in (_ONE_COLUMN, *_SEPARATORS):
        rows, quoting = _parsed(head, separator)
        for number, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            if wanted in (columns.plain(cell).strip('"') for cell in row):
                if column or _looks_like_header(row):
                    layouts.append(Layout(separator, number, row, len(row), quoting))
                break
            if not column and len(row) > 1 and all(row) and _looks_like_header(row) and len(row) == len(rows[-1]):
                break  # below a header, "text" is only a value
    return min(layouts, key=lambda layout: (layout.title_rows, -layout.width), default=None)


def _regular_layout(head: list[str]) -> Layout | None:
    """The separator is the one that gives most rows the same width, and the first full row is the header."""
    layouts = []
    for separator in _SEPARATORS:
        rows, quoting = _parsed(head, separator)
        widths = Counter(len(row) for row in rows if "".join(row).strip())
        width, times = max(widths.items(), key=lambda entry: entry[::-1], default=(0, 0))
        if width < 2 or times * 2 < widths.total():
            continue
        full = (n for n, row in enumerate(rows) if len(row) == width and "".join(row[1:]).strip())
        first = next((n for n in full if not head[n].lower().startswith("sep=")), 0)
        below = rows[first + 1 : first + 2]
        if not all(rows[first][1:]) and any(all(row) and _looks_like_header(row) for row in below):
            first += 1  # the row above only groups the columns
        header = rows[first] if _looks_like_header(rows[first]) else None
        # "Hello, world" may be one cell. A header on the first line says that it is not.
        is_prose = all(row[1].startswith(" ") for row in rows if len(row) > 1)
        if (header and not (is_prose and widths[1])) or not (is_prose or widths[1]):
            merit = (header is not None, times / widths.total())
            layouts.append((merit, Layout(separator, first, header, width, quoting)))
    return max(layouts, key=lambda entry: entry[0])[1] if layouts else None


def _one_column_layout(head: list[str]) -> Layout:
    rows, quoting = _parsed(head, _ONE_COLUMN)
    first = next((number for number, row in enumerate(rows) if "".join(row).strip()), 0)
    is_header = bool(rows) and _looks_like_header(rows[first]) and len(rows[first][0].split()) <= 2
    return Layout(_ONE_COLUMN, first, rows[first] if is_header else None, 1, quoting)
