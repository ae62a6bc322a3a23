"""Refuse a sheet of an .xlsx that is nearly all gaps, before it is loaded.

The library holds every cell of the rectangle around the filled ones, so one stray value can cost gigabytes.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from xml.etree import ElementTree

from explorer.core.errors import ExplorerError

_ALWAYS_READ = 5_000_000  # cells of the rectangle
_MOST_CELLS_PER_VALUE = 100  # in a larger one
_BLOCK = 1 << 20
# The size that a sheet declares is of no use, since it counts the cells that are only formatted.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]{0,100}?\br="([A-Z]{1,3})(\d{1,7})"[^<>]{0,100}(?<!/)><[^/]')


def refuse_sparse_sheets(stream: IO[bytes], titles: list[str], name: str) -> None:
    """Another format, or a damaged file, is left to the library."""
    unreadable = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, ElementTree.ParseError)
    with suppress(*unreadable), zipfile.ZipFile(stream) as archive:
        members = _members_by_title(archive)
        for title in titles:
            with archive.open(members[title]) as xml:
                _refuse_if_sparse(xml, f"The sheet {title!r} of {name}")


def _members_by_title(archive: zipfile.ZipFile) -> dict[str, str]:
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {each.attrib["Id"]: each.attrib["Target"] for each in relations}
    members = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        for attribute, value in sheet.items():
            if attribute.endswith("}id") and (target := targets.get(value)):
                members[sheet.attrib["name"]] = target[1:] if target.startswith("/") else f"xl/{target}"
    return members


def _refuse_if_sparse(xml: IO[bytes], subject: str) -> None:
    filled = 0
    columns: set[bytes] = set()
    rows: set[int] = set()  # the first and the last of each block
    for cells in _filled_cells(xml):
        filled += len(cells)
        columns.update(column for column, _ in cells)
        numbers = [int(row) for _, row in cells]
        rows.update((min(numbers), max(numbers)))
    if not filled:
        return
    left, right = min(columns, key=_column_number), max(columns, key=_column_number)
    area = (_column_number(right) - _column_number(left) + 1) * (max(rows) - min(rows) + 1)
    if area > max(_ALWAYS_READ, _MOST_CELLS_PER_VALUE * filled):
        raise ExplorerError(
            f"{subject} reaches to column {right.decode()} and row {max(rows):,}, but nearly all of it is empty, "
            "and it would take too much memory. Delete the stray cells there, or copy the table to a new workbook."
        )


def _filled_cells(xml: IO[bytes]) -> Iterator[list[tuple[bytes, bytes]]]:
    """Their columns and rows, for each block that has any. Blocks overlap, so a few come twice."""
    tail = b""
    while block := xml.read(_BLOCK):
        if cells := _FILLED_CELL.findall(tail + block):
            yield cells
        tail = block[-300:]


def _column_number(letters: bytes) -> int:
    """
    >>> _column_number(b"A"), _column_number(b"XFD")
    (1, 16384)
    """
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
