"""CSV and TSV as people save them."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from explorer.sources.corpora import columns, tables
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.headers import find_header
from explorer.sources.corpora.options import ONE_COLUMN, option
from explorer.sources.corpora.quoting import Dialect, records
from explorer.sources.corpora.separators import HEAD_LINES, SEPARATORS, find_separator, parsed

_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)  # Excel's first line


def rows(stream: IO[str], name: str, context: Context, *, is_tsv: bool = False) -> Iterator[dict[str, str]]:
    """The stream must keep its line ends."""
    csv.field_size_limit(2**31 - 1)
    lines = _lines(stream, name, context)
    head = columns.take_sample(lines, HEAD_LINES)
    separator = context.reading.separator
    if head and (declared := _DECLARED.fullmatch(head[0])):
        separator, head[0] = separator or declared[1], "\n"
    separator = separator or ("\t" if is_tsv and any("\t" in line for line in head) else _found(head, name, context))
    if is_tsv and separator == ONE_COLUMN and not context.reading.separator:
        separator = "\t"  # which splits nothing here, and says how far to trust the quotes
    dialect = Dialect(separator, _is_spaced(parsed(head, separator), context))
    advice = f"Put quotes around a text that holds {separator!r}, or set {option('separator')} or {option('header')}."
    return tables.rows(records(chain(head, lines), dialect, name, context), name, context, advice)


def _found(head: list[str], name: str, context: Context) -> str:
    separator = find_separator(head, context.reading.column)
    common = [each for each in SEPARATORS if sum(each in line for line in head) > 0.8 * len(head) > 1]
    if separator == ONE_COLUMN and common:
        context.note(f"{name} was read as one column. If {common[0]!r} separates cells, set {option('separator')}.")
    return separator


def _lines(stream: IO[str], name: str, context: Context) -> Iterator[str]:
    while line := stream.readline(context.longest_record + 1):
        context.limit_record(len(line), name)
        yield line


def _is_spaced(head: list[list[str]], context: Context) -> bool:
    header = find_header(head, context.reading.column)
    later_cells = head[header.row][1:] if header else []
    return bool(later_cells) and all(cell.startswith(" ") for cell in later_cells)
