"""Lines as records. In CSV, quotes hold a cell together. Many TSV files and lists have no quoting at all."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from explorer.core.errors import ExplorerError
from explorer.sources.corpora.columns import take_sample
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.options import ONE_COLUMN, option
from explorer.sources.corpora.tables import Record

_LINES_AHEAD = 2000
_MANY_LINES = 5  # for a cell whose every line could be a row


@dataclass(frozen=True)
class Dialect:
    separator: str
    is_spaced: bool = False  # as in `id, text`, where the space is no part of the cell

    def split(self, line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if self.is_spaced else cells

    def reader(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.is_spaced, strict=True)

    def opens_a_quote(self, line: str) -> bool:
        return '"' in line and any(cell.startswith('"') for cell in self.split(line))


def records(lines: Iterator[str], dialect: Dialect, name: str, context: Context) -> Iterator[Record]:
    """Both readings agree until a cell starts with a quote, so the choice is made there, however late that is."""
    quotes, width = context.reading.quotes, 0
    for number, line in enumerate(lines, 1):
        if quotes != "text" and dialect.opens_a_quote(line):
            ahead = [line, *take_sample(lines, _LINES_AHEAD)]
            if quotes or not _quotes_are_text(ahead, dialect):
                yield from _quoted(ahead, lines, number, width, dialect, name, context)
                return
            context.note(
                f"The quotes in {name} do not pair up as in CSV, so they were read as text, and each line as a row. "
                f"If that is wrong, set {option('quotes')} to 'csv'."
            )
            yield from (Record(at, dialect.split(each)) for at, each in enumerate(chain(ahead, lines), number))
            return
        cells = dialect.split(line)
        width = len(cells) if line.strip() else width
        yield Record(number, cells)


def _quotes_are_text(ahead: list[str], dialect: Dialect) -> bool:
    """So if they are no valid quoting, in a kind of file that often has none. A doubled quote speaks against it."""
    if dialect.separator not in ("\t", ONE_COLUMN):
        return False
    has_doubled = False
    try:
        for cells in dialect.reader(iter(ahead)):
            has_doubled = has_doubled or (any('"' in cell for cell in cells) and any('""' in line for line in ahead))
    except csv.Error as error:
        is_only_cut_off = "end of data" in str(error) and len(ahead) > _LINES_AHEAD
        return not (has_doubled or is_only_cut_off)
    return False


def _quoted(
    ahead: list[str], rest: Iterator[str], line: int, width: int, dialect: Dialect, name: str, context: Context
) -> Iterator[Record]:
    taken: list[str] = []  # the lines of the record that is being read
    size = 0

    def lines() -> Iterator[str]:
        nonlocal size
        for each in chain(ahead, rest):
            taken.append(each)
            size += len(each)
            context.limit_record(size, name)
            yield each

    is_open = context.reading.quotes is None
    quotes_often = sum(map(dialect.opens_a_quote, ahead)) > 2 or any('""' in each for each in ahead)
    if is_open and dialect.separator == "\t":
        context.note(f"Quotes around a cell of {name} were read as in CSV, and are no part of it. {_overrule()}")
    longest = 1
    try:
        for cells in dialect.reader(lines()):
            if len(taken) > 1:
                span = f"lines {line:,} to {line + len(taken) - 1:,}"
                if is_open and _may_be_rows(taken, width or len(cells), quotes_often, dialect):
                    raise ExplorerError(
                        f"Quotes hold {span} of {name} together, but each of those lines could be a row. "
                        f"Set {option('quotes')} to 'text' if they are rows, or to 'csv' if they are one cell."
                    )
                if is_open and len(taken) > longest:
                    longest = len(taken)
                    note = f"Quotes hold a cell of {name} together over several lines, at most over {span}."
                    context.note(f"{note} {_overrule()}", subject=f"quotes of {name}")
                if not taken[-1].endswith("\n") or taken[-1].endswith("\r\n"):  # the file's own line ends
                    cells = [re.sub(r"\r\n?", "\n", cell) for cell in cells]
            yield Record(line, cells)
            line, size, width = line + len(taken), 0, len(cells) or width
            taken.clear()
    except csv.Error:
        raise ExplorerError(
            f"{name} has a stray or unclosed quote between lines {line:,} and {line + len(taken) - 1:,}. Write a quote "
            f"inside a cell as \"\", or set {option('quotes')} to 'text' to read each line as a row."
        ) from None


def _may_be_rows(lines: list[str], width: int, quotes_often: bool, dialect: Dialect) -> bool:
    """Whether these lines of one record are as likely to be several rows between two stray quotes.

    Few texts hold tabs, and many hold commas. In a single column any line could be a row.
    """
    widths = [len(dialect.split(line)) for line in lines if line.strip()]
    is_tsv, is_long = dialect.separator == "\t", len(widths) >= _MANY_LINES
    if width == 1:
        return len(widths) > 1 and not quotes_often and (is_tsv or is_long)
    if len(widths) < 2 or not (is_tsv or is_long):
        return False
    if is_tsv:
        return widths.count(width) >= 0.8 * len(widths) and (is_long or not any('""' in line for line in lines))
    return widths.count(width) >= 0.6 * len(widths) and min(widths) >= width


def _overrule() -> str:
    return f"If they are text, set {option('quotes')} to 'text'."
