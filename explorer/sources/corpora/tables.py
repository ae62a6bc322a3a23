"""Rows of cells, from a CSV file or a sheet, as records under the names of their header."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, zip_longest

from explorer.core.errors import ExplorerError
from explorer.core.wording import counted, first_few, truncated
from explorer.sources.corpora.cells import normalize_name
from explorer.sources.corpora.columns import USUAL_NAMES, read_table, take_sample
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.headers import Rows, find_header
from explorer.sources.corpora.options import name_option

NumberedCells = tuple[int, list[str]]  # the line or row where they start, as an editor counts it, and the cells
NumberedRow = tuple[int, dict[str, str]]
HEAD_ROWS = 100
_MOST_REPEATS = 100


def name_cells(
    records: Iterator[NumberedCells], name: str, context: Context, advice: str = ""
) -> Iterator[NumberedRow]:
    """Yields each row below the header, with its cells by name. `advice` is for a row that has too many cells."""
    head = take_sample(records, max(HEAD_ROWS, context.reading.header or 0), lambda each: sum(map(len, each[1])))
    rows = [cells for _, cells in head]
    if not any(rows):
        return
    start, end = _locate_header(rows, name, context)
    header = _join_levels(rows[start:end], context.reading.column)
    if header and _has_row_names(rows[end:], len(header)):
        header = ["", *header]
    width = len(header) or Counter(map(len, filter(None, rows))).most_common(1)[0][0]
    names = _make_unique(header or [""] * width, context.reading.column)
    repeated = rows[start:end] if width > 1 else []
    for line, cells in chain(head[end:], records):
        if len(cells) != width and "".join(cells).strip():
            problem = f"Line {line:,} of {name} has {counted(len(cells), 'cell')}, and the table has {width}."
            if "".join(cells[width:]).strip():
                raise ExplorerError(f"{problem} {advice}")
            context.note(f"{problem} A separator or a line break may have cut its text.", subject=f"widths of {name}")
        if cells in repeated:
            context.left_out["row", "that repeated the header."] += 1
        else:
            yield line, dict(zip(names, cells, strict=False))


def read_documents_of_rows(rows: Iterator[NumberedRow], name: str, context: Context) -> Iterator[str]:
    return read_table((row for _, row in rows), name, context)


def _locate_header(rows: Rows, name: str, context: Context) -> tuple[int, int]:
    """Returns the indices of the header's first row and of the data's. They are equal if there is no header."""
    overrule = f"If that is wrong, set {name_option('header')} to the header's row, or to 0 for none."
    if (given := context.reading.header) is not None:
        if given > len(rows) or (given and not "".join(rows[given - 1]).strip()):
            raise ExplorerError(f"Row {given:,} of {name} is empty or past its end. Change {name_option('header')}.")
        if given > 1:
            context.left_out["row", "above the header."] += given - 1
        return max(given - 1, 0), given
    found = find_header(rows, context.reading.column)
    if found is None:
        context.note(f"{name} seems to have no header, so its first row was read as text. {overrule}")
        return 0, 0
    if found.end > 1 or not found.is_named:
        cells = first_few((repr(truncated(cell.strip(), 30)) for cell in rows[found.end - 1] if cell.strip()), 4)
        taken = f"rows {found.start + 1} to {found.end}" if found.end > found.start + 1 else f"row {found.end}"
        context.note(f"Took {taken} of {name} ({cells}) as the header. {overrule}")
    if found.start:
        context.left_out["title or empty row", "above the header."] += found.start
    return found.start, found.end


def _join_levels(levels: Rows, wanted: Sequence[str]) -> list[str]:
    """Returns a name for each column of a header. A wanted name that only one column has stands alone.

    >>> _join_levels([["", "review", ""], ["", "title", "text"]], wanted=[])
    ['', 'review.title', 'text']
    """
    if len(levels) < 2:
        return list(levels[0]) if levels else []
    # A name that is merged over several columns stands only in the first.
    groups: list[Iterator[str]] = [accumulate(level, lambda left, cell: cell or left) for level in levels[:-1]]
    columns = [list(filter(None, parts)) for parts in zip_longest(*groups, levels[-1])]
    uses = Counter(name for parts in columns for name in set(map(normalize_name, parts)))
    alone = {name for name in map(normalize_name, wanted or USUAL_NAMES) if uses[name] == 1}
    return [next((part for part in parts if normalize_name(part) in alone), ".".join(parts)) for parts in columns]


def _has_row_names(rows: Rows, width: int) -> bool:
    """Says whether each row starts with a number that the header has no cell for, as R writes them."""
    return len(rows) > 1 and all(len(row) == width + 1 and row[0].isdecimal() and row[-1] for row in rows)


def _make_unique(header: Iterable[str], wanted: Sequence[str] = ()) -> list[str]:
    """Returns the names of the columns. One that has none, or was asked for by its number, is known by that number.

    A repeated name gets spaces, so that both are listed.

    >>> _make_unique(["", "text", "text", "label"], wanted=["4"])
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
