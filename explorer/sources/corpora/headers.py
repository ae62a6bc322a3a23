"""Which row of a table is its header, judged by its first rows."""

import re
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from explorer.sources.corpora.columns import normalized_name

Rows = Sequence[Sequence[str]]
_MOST_TITLE_ROWS = 30
_MOST_FACTS = 2
_ROWS_COMPARED = 50
_USUAL_NAMES = {
    *("text", "texts", "sentence", "sentences", "content", "body", "review", "comment", "message", "messages"),
    *("document", "tweet", "title", "description", "question", "answer", "prompt", "instruction", "input", "output"),
    *("id", "label", "index", "source", "target", "conversations"),
}
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,:/ TZe%+-]*|true|false", re.IGNORECASE)  # or a date, or a truth value
_YEAR = re.compile(r"(19|20)\d\d")
_SENTENCE = re.compile(r".*\S\s+\S{3,}[.!]|.{4,}[。！]|(\S+\s+){7}.*|.{70,}|.*\n.*\n.*", re.DOTALL)


class Header(NamedTuple):
    row: int  # counted from 0
    is_named: bool  # one of its cells is the name that was asked for, or "text"
    evidence: int


def find_header(rows: Rows, wanted: Sequence[str]) -> Header | None:
    """
    >>> find_header([["Feedback", ""], [], ["No.", "Feedback"], ["1", "Good."]], ["feedback"]).row
    2
    >>> find_header([["1", "It is a fine day."], ["2", "It rains."]], []) is None
    True
    """
    return _named_header(rows, wanted) or _evident_header(rows)


def _named_header(rows: Rows, wanted: Sequence[str]) -> Header | None:
    """The first row that has the name. If that is all it has, and the table is wider, it may be only a title."""
    width = max(map(len, rows), default=0)
    names = {normalized_name(name) for name in wanted if not (name.isdecimal() and int(name) <= width)}
    found = [at for at, row in enumerate(rows[:_MOST_TITLE_ROWS]) if names & {_bare(cell) for cell in row}]
    if not found:
        return None
    used = _used_columns(rows)
    row = next((at for at in found if _spans(rows[at], used) or len(_filled(rows[at])) > 1), found[0])
    return Header(row, True, _evidence(rows, row))


def _evident_header(rows: Rows) -> Header | None:
    """The first row that spans the table, or a later one that starts a table and is more like a header."""
    used = _used_columns(rows)
    spans = [_spans(row, used) for row in rows[:_MOST_TITLE_ROWS]]
    starts = [at for at, does in enumerate(spans) if does and (at == 0 or not spans[at - 1])]
    first = next((at for at, row in enumerate(rows) if _filled(row)), 0)
    titled = [at for at in range(len(spans)) if "text" in map(_bare, rows[at]) and (at == first or len(used) == 1)]
    # In a list of words, "text" is only one more.
    titled = [
        at for at in titled if at == first or _is_prose([row[used[0]] for row in rows[at + 1 :] if _spans(row, used)])
    ]
    # Above a later header there may be a few facts, such as a date, but not a table of its own.
    early = [at for at, does in enumerate(spans) if does and sum(spans[:at]) <= _MOST_FACTS]
    later = [at for at in early if _evidence(rows, at) > (1 if at in starts else 4)]
    candidates = sorted({*starts[:1], *titled, *later})
    if not candidates:
        return None
    row = max(candidates, key=lambda at: _evidence(rows, at))
    evidence = _evidence(rows, row)
    # Nearly all tables of several columns have a header, and many lists have none.
    is_header = evidence > 0 or (evidence == 0 and len(used) > 1)
    return Header(row, "text" in map(_bare, rows[row]), evidence) if is_header else None


def _bare(cell: str) -> str:
    return normalized_name(cell[:200]).strip('"')


def _filled(row: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(row) if cell.strip()]


def _used_columns(rows: Rows) -> list[int]:
    """Those that most rows fill. The last rows count, as there may be more titles than rows."""
    filled = [set(columns) for row in rows if (columns := _filled(row))]
    last = filled[len(filled) // 2 :]
    return sorted(at for at in set().union(*last) if 2 * sum(at in each for each in last) >= len(last))


def _spans(row: Sequence[str], used: Sequence[int]) -> bool:
    """The column of row numbers that pandas writes first has no name."""
    filled = _filled(row)
    return bool(filled) and all(at in filled for at in used[1:] or used)


def _evidence(rows: Rows, at: int) -> int:
    """Above 0 if that row is unlike those below it, as a header is, and below 0 if it is like them."""
    row = [cell.strip() for cell in rows[at]]
    below = [other for other in rows[at + 1 : at + 1 + _ROWS_COMPARED] if other != rows[at]]
    numbers = [cell for cell in row if cell]
    if numbers == list(map(str, range(len(numbers)))) and not all(map(_NUMBER.fullmatch, _cells(below, len(row) - 1))):
        return 2  # as pandas names columns that have no names
    total = sum(_column_evidence(cell[:200], _cells(below, column)) for column, cell in enumerate(row))
    return 0 if len(numbers) == 1 and total == 1 and numbers[0].endswith("?") else total


def _cells(rows: Rows, column: int) -> list[str]:
    return [cell for row in rows if column < len(row) and (cell := row[column].strip()[:200])]


def _column_evidence(cell: str, below: Sequence[str]) -> int:
    if _bare(cell) in _USUAL_NAMES and cell not in below:
        return 3
    if not below:
        return -2 if _SENTENCE.fullmatch(cell) or _NUMBER.fullmatch(cell) else 0
    if _share(_NUMBER, below) > 0.8:
        if not cell:
            return int(below[0] == "0")
        is_a_year_above_others = _YEAR.fullmatch(cell) and _share(_YEAR, below) < 0.5
        return 2 if is_a_year_above_others or not _NUMBER.fullmatch(cell) else -3
    if not cell:
        return 0
    if cell in below:
        return -3
    if cell.endswith(("?", "？")):
        return -1 if sum(each.endswith(("?", "？")) for each in below) * 3 > len(below) else 1
    if _SENTENCE.fullmatch(cell):
        return -2
    if not _is_prose(below):
        return 0
    is_short = len(cell.split()) <= 3 and 2 * len(cell) <= median(map(len, below)) and len(cell) < min(map(len, below))
    return 1 if is_short else -int(len(cell.split()) > 2)


def _share(kind: re.Pattern[str], cells: Sequence[str]) -> float:
    return sum(bool(kind.fullmatch(cell)) for cell in cells) / len(cells)


def _is_prose(cells: Sequence[str]) -> bool:
    """By bytes too, since Chinese has no spaces."""
    return sum(len(cell.split()) > 2 or len(cell.encode(errors="replace")) > 30 for cell in cells) * 2 > len(cells)
