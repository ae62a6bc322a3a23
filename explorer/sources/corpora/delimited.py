"""CSV and TSV files, read by the `csv` module. Only the separator has to be found."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from explorer.core.errors import ExplorerError
from explorer.sources.corpora import tables
from explorer.sources.corpora.columns import take_sample
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.headers import Header, find_header
from explorer.sources.corpora.options import ONE_COLUMN, name_option

_HEAD_LINES = 1000
_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)  # Excel's first line
_UNCLOSED = "unexpected end of data"  # as the csv module says it


class Dialect(NamedTuple):
    """How a file's first lines read with one separator."""

    separator: str
    rows: list[list[str]]
    header: Header | None
    quoting_error: str


def read_rows(lines: Iterator[str], name: str, context: Context, usual: str) -> Iterator[tables.NumberedRow]:
    """Yields the rows in lines that have kept their ends. `usual` is the separator that the file's name stands for."""
    reading = context.reading
    head = take_sample(lines, _HEAD_LINES)
    following = list(islice(lines, 1))
    given = reading.separator
    if head and (declared := _DECLARED.fullmatch(head[0])):
        given, head[0] = given or declared[1], "\n"
    dialect = _try_separator(head, given, reading.column) if given else find_dialect(head, usual, reading.column)
    separator = dialect.separator
    if separator == ONE_COLUMN and not given:
        if head and head[0].startswith("```"):  # the closing line would pass for a row
            raise ExplorerError(f"{name} starts with a Markdown fence. Delete that line, and the one that closes it.")
        for each in _SEPARATORS:
            if sum(each in line.lstrip() for line in head) > 0.8 * len(head) > 1:
                context.note(
                    f"{name} was read as one column. If {each!r} separates cells, set {name_option('separator')}."
                )
    quotes = reading.quotes
    if not quotes and _has_no_quoting(dialect, head, is_whole_file=not following):
        quotes = "text"
        context.note(
            f"The quotes in {name} do not pair up as in CSV, so they were read as text, and each line as a row. "
            f"If that is wrong, set {name_option('quotes')} to 'csv'."
        )
    later_names = dialect.rows[dialect.header.start][1:] if dialect.header else []
    reader = csv.reader(
        chain(head, following, lines),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if quotes == "text" else csv.QUOTE_MINIMAL,
        skipinitialspace=bool(later_names) and all(cell.startswith(" ") for cell in later_names),  # as in `id, text`
        strict=True,
    )
    options = f"{name_option('separator')} or {name_option('header')}"
    advice = f"Put quotes around a text that holds {separator!r}, or set {options}."
    return tables.name_cells(_number_records(reader, name, context), name, context, advice)


def _number_records(reader: Any, name: str, context: Context) -> Iterator[tables.NumberedCells]:
    """Yields each record of a `csv.reader` with the line where it starts."""
    line, separator = 1, reader.dialect.delimiter
    try:
        for cells in reader:
            if reader.line_num > line and not context.reading.quotes and _could_be_rows(cells, separator):
                context.note(
                    f"Quotes hold lines {line:,} to {reader.line_num:,} of {name} together as one row. "
                    f"If each line is a row, set {name_option('quotes')} to 'text'.",
                    subject=f"quotes of {name}",
                )
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        where = f"line {line:,}" if line == reader.line_num else f"lines {line:,} to {reader.line_num:,}"
        raise ExplorerError(
            f'{name} has a stray or unclosed quote in {where}. Write a quote inside a cell as "", '
            f"or set {name_option('quotes')} to 'text' to read each line as a row."
        ) from None


def _could_be_rows(cells: list[str], separator: str) -> bool:
    return all(line.count(separator) == len(cells) - 1 for line in separator.join(cells).splitlines() if line)


def _has_no_quoting(dialect: Dialect, head: list[str], *, is_whole_file: bool) -> bool:
    """Says whether the quotes break the standard in a TSV file or a list, which are often written with no quoting."""
    is_broken = bool(dialect.quoting_error) and (is_whole_file or dialect.quoting_error != _UNCLOSED)
    return is_broken and dialect.separator in ("\t", ONE_COLUMN) and not any('""' in line for line in head)


def find_dialect(head: Sequence[str], usual: str, wanted: Sequence[str]) -> Dialect:
    """Returns the dialect in which the lines are the best table, or else that of a single column.

    >>> find_dialect(["Reviews of 2020", "id;body", "1;Good, I think."], ",", ()).separator
    ';'
    """
    present = [each for each in _SEPARATORS if any(each in line for line in head)]
    dialects = [_try_separator(head, each, wanted) for each in present]
    possible = [each for each in dialects if _is_table(each, usual)]
    return max(possible, key=lambda each: _rank(each, usual)) if possible else _try_separator(head, ONE_COLUMN, wanted)


def _try_separator(head: Sequence[str], separator: str, wanted: Sequence[str]) -> Dialect:
    csv.field_size_limit(2**31 - 1)
    try:
        rows, problem = list(csv.reader(head, delimiter=separator, strict=True)), ""
    except csv.Error as error:
        rows, problem = list(csv.reader(head, delimiter=separator)), str(error)
    if problem == _UNCLOSED and len(rows) > 1:
        rows.pop()  # the lines may end inside a cell
    return Dialect(separator, rows, find_header(rows, wanted), problem)


def _is_table(dialect: Dialect, usual: str) -> bool:
    """Says whether the separator parts columns, and does not only stand in the texts of a single one."""
    header = dialect.header
    rows = _drop_empty(dialect.rows[header.start if header else 0 :])
    if dialect.separator == usual == "\t":
        return True
    if not rows or len(rows[0]) < 2:
        return False
    share = _share_as_wide(rows, rows[0])
    if header and header.is_evident:
        return share > 0.5 or not header.start
    if _is_punctuation(dialect):
        return False
    if dialect.separator == usual:
        return share > 0.5
    has_two_columns = any(sum(bool(cell.strip()) for cell in row) > 1 for row in rows)
    return share == 1 and has_two_columns and usual != "\t"


def _rank(dialect: Dialect, usual: str) -> tuple[float, ...]:
    """Returns how well the dialect fits. The earlier value counts for more."""
    header, rows = dialect.header, _drop_empty(dialect.rows)
    share = _share_as_wide(rows, dialect.rows[header.start] if header else rows[0]) if rows else 0
    has_valid_quotes = dialect.quoting_error in ("", _UNCLOSED)
    is_standard, is_named = has_valid_quotes and share == 1, bool(header and header.is_named)
    return is_standard and is_named, is_standard, is_named, has_valid_quotes, share, dialect.separator == usual


def _is_punctuation(dialect: Dialect) -> bool:
    """Says whether a space always follows the separator, as in "Hello, world"."""
    return dialect.separator != "\t" and all(row[1].startswith(" ") for row in dialect.rows if len(row) > 1)


def _drop_empty(rows: Iterable[list[str]]) -> list[list[str]]:
    return [row for row in rows if "".join(row).strip()]


def _share_as_wide(rows: list[list[str]], first: list[str]) -> float:
    return sum(len(row) == len(first) for row in rows) / len(rows)
