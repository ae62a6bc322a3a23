"""CSV and TSV as people save them: any usual separator, and perhaps a title above the header."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from explorer.core.errors import ExplorerError
from explorer.sources.corpora import columns
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.layouts import Layout, detect_layout

_HEAD_LINES = 200


def read(stream: IO[str], name: str, context: Context) -> Iterator[str]:
    return columns.from_rows(rows(stream, name, context), name, context)


def rows(stream: IO[str], name: str, context: Context) -> Iterator[dict[str, str]]:
    csv.field_size_limit(2**31 - 1)
    lines = _lines(stream, name, context)
    head = columns.take_sample(lines, _HEAD_LINES)
    layout = detect_layout(head, context.column)
    if layout.title_rows:
        context.note(f"Skipped {layout.title_rows} title or empty row(s) above the table in {name}.")
    if layout.header is None and head:
        context.note(f"{name} seems to have no header, so its first row was read as text.")
    yield from _rows(chain(head, lines), layout, name, context)


def _lines(stream: IO[str], name: str, context: Context) -> Iterator[str]:
    while line := stream.readline(context.longest_record + 1):
        context.limit_record(len(line), name)
        yield line


def _rows(lines: Iterator[str], layout: Layout, name: str, context: Context) -> Iterator[dict[str, str]]:
    names = _unique_names(layout.header or [""] * layout.width)
    # A header such as `id, text` says that the space after a separator is no part of a cell.
    spaced = layout.header is not None and len(names) > 1 and all(cell[:1] == " " for cell in layout.header[1:])
    reader = csv.reader(lines, delimiter=layout.separator, quoting=layout.quoting, skipinitialspace=spaced, strict=True)
    rows_to_skip = layout.title_rows if layout.header is None else layout.title_rows + 1
    last_good_line = 0
    try:
        for row in islice(reader, rows_to_skip, None):
            if len(row) > len(names) and "".join(row[len(names) :]).strip():
                raise ExplorerError(
                    f"Line {reader.line_num:,} of {name} has {len(row)} cells, and the table has "
                    f"{len(names)} columns. Put quotes around a text that holds {layout.separator!r}."
                )
            last_good_line = reader.line_num
            if row == layout.header:
                context.note(f"Skipped a repeated header in {name}.")
            else:
                yield dict(zip(names, row, strict=False))
    except csv.Error:
        raise ExplorerError(
            f"{name} has a stray or unclosed quote between lines {last_good_line + 1:,} and {reader.line_num:,}. "
            'Write a quote inside a cell as "", or name the file .txt to read its lines as they are.'
        ) from None


def _unique_names(header: list[str]) -> list[str]:
    """A column with no name is known by its number. A repeated name gets spaces, so that both are listed.

    >>> _unique_names(["", "text", "text"])
    ['1', 'text', 'text ']
    """
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = cell.strip().strip('"') or str(number)
        repeats = sum(other.strip() == name for other in names)
        names.append(name + " " * repeats)
    return names
