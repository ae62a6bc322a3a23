"""How a CSV or TSV file is laid out, judged by its first lines: the separator, title rows and the header."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from explorer.sources.corpora.columns import normalized_name

_SEPARATORS = "\t;,|"
_ONE_COLUMN = "\uffff"  # a separator that no text holds
_MOST_TITLE_ROWS = 20
# A number or a date, a sentence, or anything long.
_NOT_A_NAME = re.compile(r"[-+\d.,:/ ]+|.*[.!?。]|(\S+\s+){5}.*|.{60,}", re.DOTALL)


@dataclass(frozen=True)
class Layout:
    separator: str
    title_rows: int
    header: list[str] | None
    width: int
    quoting: Any = csv.QUOTE_MINIMAL


def detect_layout(head: list[str], column: str | None) -> Layout:
    """
    >>> layout = detect_layout(["Reviews of 2020", "id;body", "1;Good, I think."], column=None)
    >>> layout.separator, layout.title_rows, layout.header
    (';', 1, ['id', 'body'])
    """
    named, regular = _named_layout(head, column), _regular_layout(head)
    if named and regular and regular.header and not column:
        # Below a table's header, "text" between two commas is a part of a sentence.
        is_below_header = regular.title_rows < named.title_rows
        if is_below_header and regular.separator != named.separator:
            return regular
    return named or regular or _one_column_layout(head)


def has_column(head: list[str], column: str) -> bool:
    return _named_layout(head, column) is not None


def _named_layout(head: list[str], column: str | None) -> Layout | None:
    """The header is the first row with a cell that names the column."""
    wanted = normalized_name(column or "text")
    if wanted.isdigit():
        return None
    layouts = []
    for separator in (_ONE_COLUMN, *_SEPARATORS):
        rows, quoting = _parsed(head, separator)
        for number, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            if wanted in (normalized_name(cell).strip('"') for cell in row):
                if column or _looks_like_header(row):
                    layouts.append(Layout(separator, number, row, len(row), quoting))
                break
            if not column and len(row) > 1 and len(row) == len(rows[-1]) and _is_full_header(row):
                break  # below a header, "text" is only a value
    return min(layouts, key=lambda layout: (layout.title_rows, -layout.width), default=None)


def _regular_layout(head: list[str]) -> Layout | None:
    """The separator is the one that gives most rows the same width, and the first full row is the header."""
    scores: dict[str, tuple[bool, float]] = {}
    layouts: dict[str, Layout] = {}
    for separator in _SEPARATORS:
        rows, quoting = _parsed(head, separator)
        widths = Counter(len(row) for row in rows if not _is_blank(row))
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        if width < 2 or 2 * widths[width] < widths.total():
            continue
        first = _first_table_row(head, rows, width)
        header = rows[first] if _looks_like_header(rows[first]) else None
        # Two signs say that "Hello, world" is one cell. A header outweighs one of them, but not both.
        space_follows_separator = all(row[1].startswith(" ") for row in rows if len(row) > 1)
        some_rows_lack_separator = widths[1] > 0
        if header:
            is_prose = space_follows_separator and some_rows_lack_separator
        else:
            is_prose = space_follows_separator or some_rows_lack_separator
        if not is_prose:
            layouts[separator] = Layout(separator, first, header, width, quoting)
            scores[separator] = (header is not None, widths[width] / widths.total())
    return max(layouts.values(), key=lambda layout: scores[layout.separator], default=None)


def _first_table_row(head: list[str], rows: list[list[str]], width: int) -> int:
    """The first row of this width with more in it than a title, or than Excel's `sep=` line."""
    first = 0
    for number, row in enumerate(rows):
        if len(row) == width and not _is_blank(row[1:]) and not head[number].lower().startswith("sep="):
            first = number
            break
    has_empty_cells = not all(rows[first][1:])
    if has_empty_cells and first + 1 < len(rows) and _is_full_header(rows[first + 1]):
        return first + 1  # the row above only groups the columns
    return first


def _one_column_layout(head: list[str]) -> Layout:
    rows, quoting = _parsed(head, _ONE_COLUMN)
    first = next((number for number, row in enumerate(rows) if not _is_blank(row)), 0)
    is_header = bool(rows) and _looks_like_header(rows[first]) and len(rows[first][0].split()) <= 2
    return Layout(_ONE_COLUMN, first, rows[first] if is_header else None, 1, quoting)


def _parsed(head: list[str], separator: str) -> tuple[list[list[str]], Any]:
    """The rows, and the quoting that reads them.

    Many TSV files and lists of sentences are written with no quoting at all.
    """
    # The middle of a very long line says nothing about the layout.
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


def _is_full_header(row: list[str]) -> bool:
    return all(row) and _looks_like_header(row)


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()
