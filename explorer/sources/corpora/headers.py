"""Which rows of a table are its header. It is the first row, unless the rows below show something else."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from explorer.sources.corpora.cells import normalize_name
from explorer.sources.corpora.columns import NUMBER, USUAL_NAMES, holds_phrases

Rows = Sequence[Sequence[str]]
_MOST_TITLE_ROWS = 30
_MOST_HEADER_ROWS = 3
_ROWS_COMPARED = 50
_COMMON_NAMES = """
    text texts sentence sentences content body review comment message messages conversation conversations document code
    tweet title description question answer prompt instruction input output id label index source target
""".split()  # noqa: SIM905
_NAME = re.compile(r"(?=.{,30}$)(\w[\w.()%/-]* ?){1,3}")
_NO_VALUE = re.compile(r"n/?a|nan|null|none|unknown|\W+|#.*", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")
_SENTENCE = re.compile(r".*\S\s+\S{3,}[.!]|.{4,}[。！]|((\S+\s+){7}.*|.{70,})(?<![?？])", re.DOTALL)


class Header(NamedTuple):
    start: int  # its first row, counted from 0
    end: int  # the first row of the data
    is_named: bool  # it has the name that was asked for, or one such as "text"
    is_evident: bool  # it has a common name, or a word above numbers


def find_header(rows: Rows, wanted: Sequence[str]) -> Header | None:
    """Returns where the header stands among a table's first rows, or None if they start with data.

    >>> find_header([["Feedback", ""], [], ["No.", "Feedback"], ["1", "Good."]], ["feedback"]).start
    2
    >>> find_header([["1", "It is a fine day."], ["2", "It rains."]], []) is None
    True
    """
    head = _Head(rows, wanted)
    if not head.filled:
        return None
    start = head.skip_titles()
    end = start + 1
    while end < min(start + _MOST_HEADER_ROWS, len(rows)) and head.continues_header(end):
        end += 1
    if end == start + 1 and not head.is_header(start):
        return None
    return Header(start, end, any(map(head.is_named, range(start, end))), head.is_evident(end - 1))


class _Head:
    """The first rows of a table. Each method takes the index of a row."""

    def __init__(self, rows: Rows, wanted: Sequence[str]) -> None:
        self.rows = [[cell.strip()[:200] for cell in row] for row in rows[: _MOST_TITLE_ROWS + _ROWS_COMPARED]]
        self.filled = [at for at, row in enumerate(self.rows) if any(row)]
        width = max(map(len, self.rows), default=0)
        names = [name for name in wanted if not (name.isdecimal() and int(name) <= width)]
        self.wanted = set(map(normalize_name, names or USUAL_NAMES))
        last = self.filled[len(self.filled) // 2 :]  # there may be more titles than rows
        uses = Counter(column for at in last for column, cell in enumerate(self.rows[at]) if cell)
        self.used_columns = sorted(column for column, count in uses.items() if 2 * count >= len(last)) or [0]

    def skip_titles(self) -> int:
        """Returns the first row that is no title. A title is narrower than the table, or has an empty row below it."""
        rows = self.filled[:_MOST_TITLE_ROWS]
        top = rows[0]
        wide = next((at for at in rows if self.spans(at) or (self.is_named(at) and self.count_cells(at) > 1)), top)
        start = wide if wide > top and self.is_title_of(top, wide) else top
        if len(self.used_columns) == 1 and not self.is_header(start):  # a title is as wide as a single column
            start = next((at for at in rows if self.is_named(at) and self.stands_above_phrases(at)), start)
        later = next((at for at in rows if at > start and not any(self.rows[at - 1])), start)
        is_new_table = self.spans(later) and self.holds_names(later) and self.is_evident(later)
        return later if is_new_table and self.is_title_of(start, later) else start

    def is_title_of(self, title: int, at: int) -> bool:
        if self.is_named(title):
            return self.is_named(at) and self.count_cells(at) > self.count_cells(title)
        if len(self.rows[title]) >= len(self.rows[at]) or not any(self.rows[at - 1]):
            return self.is_header(at)
        # These may be the lines of a single column, which happen to hold the separator.
        is_unlike_the_rest = self.is_evident(at) or self.stands_above_phrases(at)
        return self.has_known_name(at) or (is_unlike_the_rest and not self.has_known_name(title))

    def is_header(self, at: int) -> bool:
        """Says whether the row is a header. Nearly all tables of several columns have one, and many lists have none."""
        cells = list(filter(None, self.rows[at]))
        is_numbered_by_pandas = cells == list(map(str, range(len(cells))))
        if self.is_named(at) or self.is_evident(at) or is_numbered_by_pandas:
            return True
        if len(cells) == len(self.used_columns) == 1:
            return self.holds_names(at) and self.stands_above_phrases(at)
        return not any(_is_like(cell, below) for cell, below in self.columns(at))

    def continues_header(self, at: int) -> bool:
        """Says whether the row holds further names, as pandas writes them for columns with several levels."""
        if not self.holds_names(at):
            return False
        above, first = self.rows[at - 1], self.used_columns[0]
        if not any(above[first : first + 1]) and not any(self.rows[at][first : first + 1]):
            return True  # the index has a name in neither row
        columns = self.columns(at)
        has_groups = any(left == right != "" for left, right in pairwise(above))
        is_above_numbers = any(len(below) > 1 and _is_above_numbers(cell, below) for cell, below in columns)
        named = [below for cell, below in columns if normalize_name(cell) in self.wanted and cell not in below]
        if named and not self.is_named(at - 1):
            return has_groups or is_above_numbers or (bool(named[0]) and holds_phrases(named[0]))
        return has_groups + is_above_numbers + self.stands_above_phrases(at) > 1

    def spans(self, at: int) -> bool:
        """Says whether the row fills the table's columns. Those of an index come first, and may have no names."""
        filled = [column < len(self.rows[at]) and bool(self.rows[at][column]) for column in self.used_columns]
        return filled[-1] and filled == sorted(filled)

    def count_cells(self, at: int) -> int:
        return sum(map(bool, self.rows[at]))

    def is_named(self, at: int) -> bool:
        return not self.wanted.isdisjoint(map(normalize_name, self.rows[at]))

    def has_known_name(self, at: int) -> bool:
        known = self.wanted.union(_COMMON_NAMES)
        return any(normalize_name(cell) in known and cell not in below for cell, below in self.columns(at))

    def is_evident(self, at: int) -> bool:
        return self.has_known_name(at) or any(_is_above_numbers(cell, below) for cell, below in self.columns(at))

    def holds_names(self, at: int) -> bool:
        cells = list(filter(None, self.rows[at]))
        are_short = bool(cells) and all(map(_NAME.fullmatch, cells))
        return are_short and not any(_is_like(cell, below) for cell, below in self.columns(at))

    def stands_above_phrases(self, at: int) -> bool:
        """Says whether a cell of the row is one word, or far shorter, above a column of phrases."""
        return any(
            not holds_phrases([cell]) or 2 * len(cell) <= median(map(len, below))
            for cell, below in self.columns(at)
            if below and holds_phrases(below)
        )

    def columns(self, at: int) -> list[tuple[str, list[str]]]:
        """Returns each filled cell of the row, with the filled cells below it."""
        later = [row for row in self.rows[at + 1 : at + 1 + _ROWS_COMPARED] if row != self.rows[at]]
        return [
            (cell, [row[column] for row in later if column < len(row) and row[column]])
            for column, cell in enumerate(self.rows[at])
            if cell
        ]


def _is_above_numbers(cell: str, below: list[str]) -> bool:
    is_word = not (NUMBER.fullmatch(cell) or _NO_VALUE.fullmatch(cell))
    return is_word and bool(below) and all(map(NUMBER.fullmatch, below))


def _is_like(cell: str, below: list[str]) -> bool:
    """Says whether the cell is data like those below it: a sentence, a repeated value, or one of their numbers."""
    kind = _YEAR if _YEAR.fullmatch(cell) else NUMBER  # a year may be the name of a column of numbers
    is_one_of_numbers = kind.fullmatch(cell) and 2 * sum(bool(kind.fullmatch(each)) for each in below) >= len(below)
    return bool(is_one_of_numbers or cell in below or _SENTENCE.fullmatch(cell))
