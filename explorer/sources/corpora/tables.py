"""Rows of cells, from a CSV file or a sheet, as records under the names of their header."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from explorer.core.errors import ExplorerError
from explorer.core.wording import counted, first_few, truncated
from explorer.sources.corpora.columns import take_sample
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.headers import find_header
from explorer.sources.corpora.options import option

_HEAD_ROWS = 100
_MOST_REPEATS = 100


class Record(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]


def rows(records: Iterator[Record], name: str, context: Context, advice: str = "") -> Iterator[dict[str, str]]:
    """`advice` is for a row that has too many cells."""
    head = take_sample(records, max(_HEAD_ROWS, context.reading.header or 0), lambda each: sum(map(len, each.cells)))
    if not head:
        return
    start, header = _start_and_header([record.cells for record in head], name, context)
    if header and _has_row_names([each.cells for each in head[start:]], len(header)):
        header = ["", *header]
    width = len(header) if header else Counter(len(each.cells) for each in head).most_common(1)[0][0] or 1
    names = _unique_names(header or [""] * width, context.reading.column)
    for line, cells in chain(head[start:], records):
        if len(cells) > width and "".join(cells[width:]).strip():
            raise ExplorerError(
                f"Line {line:,} of {name} has {len(cells)} cells, "
                f"and the table has {counted(width, 'column')}. {advice}"
            )
        if len(cells) > width and len(head[-1].cells) <= width and f"commas of {name}" not in context.notes:
            note = f"Line {line:,} of {name} has more cells than the header, so a separator may have cut its text."
            context.note(note, subject=f"commas of {name}")
        if cells == header:
            context.left_out["row", "that repeated the header."] += 1
        else:
            yield dict(zip(names, cells, strict=False))


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """R numbers each row in a first cell that the header lacks."""
    return len(rows) > 1 and all(len(row) == width + 1 and row[0].isdecimal() and row[-1] for row in rows)


def _start_and_header(head: list[list[str]], name: str, context: Context) -> tuple[int, list[str] | None]:
    """How many rows come before the data."""
    overrule = f"If that is wrong, set {option('header')} to the header's row, or to 0 for none."
    if (given := context.reading.header) is not None:
        if given > len(head) or (given and not "".join(head[given - 1]).strip()):
            raise ExplorerError(f"Row {given:,} of {name} is empty or past its end. Set {option('header')} to another.")
        if given > 1:
            context.left_out["row", "above the header."] += given - 1
        return given, head[given - 1] if given else None
    found = find_header(head, context.reading.column)
    if found is None:
        context.note(f"{name} seems to have no header, so its first row was read as text. {overrule}")
        return 0, None
    if found.row or not found.is_named:
        cells = first_few((repr(truncated(cell.strip(), 30)) for cell in head[found.row] if cell.strip()), 4)
        context.note(f"Took row {found.row + 1} of {name} ({cells}) as the header. {overrule}")
    if found.row:
        context.left_out["title or empty row", "above the header."] += found.row
    return found.row + 1, head[found.row]


def _unique_names(header: Iterable[str], wanted: Sequence[str] = ()) -> list[str]:
    """A column with no name is known by its number, and so is one that was asked for by it.

    A repeated name gets spaces, so that both are listed.

    >>> _unique_names(["", "text", "text", "label"], wanted=["4"])
    ['1', 'text', 'text ', '4']
    """
    bare = [cell.strip().strip('"') for cell in header]
    names, taken = [], set(bare)
    repeats: Counter[str] = Counter()
    for number, cell in enumerate(bare, 1):
        if str(number) in taken:
            name = cell or f"#{number}"
        elif str(number) in wanted:
            name = str(number)
        else:
            name = cell or str(number)
        names.append(name + " " * min(repeats[name], _MOST_REPEATS))
        repeats[name] += 1
    return names
