"""Which character separates the cells of a file, judged by its first lines."""

import csv
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from explorer.sources.corpora.headers import Header, find_header
from explorer.sources.corpora.options import ONE_COLUMN

HEAD_LINES = 200
SEPARATORS = "\t;,|"


class _Fit(NamedTuple):
    """How well a separator fits. The earlier field counts for more."""

    is_named: bool
    has_valid_quotes: bool
    share: float  # of all rows, those that have the table's width
    has_header: bool


def find_separator(head: Sequence[str], wanted: Sequence[str]) -> str:
    """
    >>> find_separator(["Reviews of 2020", "id;body", "1;Good, I think."], ())
    ';'
    """
    fits = {separator: fit for separator in SEPARATORS if (fit := _fit(head, separator, wanted))}
    best = max(fits, key=fits.__getitem__, default=None)
    if best is None:
        return ONE_COLUMN
    alone = find_header(parsed(head, ONE_COLUMN), wanted)
    is_one_named_column = alone and alone.is_named and not (fits[best].is_named or fits[best].has_header)
    return ONE_COLUMN if is_one_named_column else best


def has_column(head: Sequence[str], wanted: Sequence[str]) -> bool:
    headers = (find_header(parsed(head, separator), wanted) for separator in (ONE_COLUMN, *SEPARATORS))
    return any(header and header.is_named for header in headers)


def _fit(head: Sequence[str], separator: str, wanted: Sequence[str]) -> _Fit | None:
    rows = parsed(head, separator)
    header: Header | None = find_header(rows, wanted)
    if header and len(rows[header.row]) < 2:
        return None
    table = [row for row in rows[header.row if header else 0 :] if "".join(row).strip()]
    widths = Counter(map(len, table))
    width = len(rows[header.row]) if header else max(widths, key=lambda width: (widths[width], width), default=0)
    if width < 2:
        return None
    share, is_named = widths[width] / len(table), bool(header and header.is_named)
    has_header = bool(header and header.evidence > 0)
    # Two signs say that "Hello, world" is one cell. A header outweighs one of them, but not both.
    space_follows = all(row[1].startswith(" ") for row in rows if len(row) > 1)
    some_lack_it = any(len(row) == 1 and row[0].strip() for row in (table if has_header else rows))
    is_prose = (space_follows and some_lack_it) if has_header else (space_follows or some_lack_it)
    if separator == "\t":
        is_prose = False
    if is_named and header and header.row and space_follows and share < 1:
        return None  # such as "text" between two commas of a sentence
    if not is_named and (share < 0.5 or is_prose):
        return None
    filled = sum(bool("".join(row).strip()) for row in rows)
    return _Fit(is_named, _has_valid_quotes(head, separator), widths[width] / filled, has_header)


def _has_valid_quotes(head: Sequence[str], separator: str) -> bool:
    try:
        list(csv.reader(head, delimiter=separator, strict=True))
    except csv.Error as error:
        return "expected after" not in str(error)
    return True


def parsed(head: Sequence[str], separator: str) -> list[list[str]]:
    """Leniently: what the quotes mean is settled later."""
    # The middle of a very long line says nothing about the layout.
    short_lines = [line if len(line) < 100_000 else line[:50_000] + line[-50_000:] for line in head]
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(short_lines, delimiter=separator))
    return rows[:-1] if len(head) >= HEAD_LINES and len(rows) > 1 else rows  # the last may be cut off inside a cell
