"""Encodings of one input, a row for each engine, with the same tokens in one column."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import groupby

from markupsafe import Markup
from rich.cells import cell_len

from explorer.core.aspects import IDS
from explorer.core.chips import Chip, Column, columns, marked_chips
from explorer.core.encodings import Encoding
from explorer.core.wording import counted
from explorer.render.chips import chip_text, chips_html, legend_html
from explorer.render.grid import PER_TOKEN, Grid, grid_html, grid_of, grid_text, telling_aspects
from explorer.render.layout import (
    CELL,
    LABEL,
    MOST_COLUMNS,
    Look,
    Paint,
    chip_width,
    line_table,
    shown_stretches,
    unpainted,
)
from explorer.render.markup import folded, join, muted, tag, tint, view


def tokens_html(encodings: Mapping[str, Encoding], look: Look, *, legend: bool = True) -> Markup:
    """Returns the engines' rows or, where the ids are equal and another aspect has something to tell, its grid."""
    grid = _telling_grid(encodings)
    return grid_html(grid, look, legend=legend) if grid else rows_html(encodings, look, legend=legend)


def tokens_text(encodings: Mapping[str, Encoding], look: Look = Look(), paint: Paint = unpainted) -> str:
    grid = _telling_grid(encodings)
    return grid_text(grid, look, paint) if grid else encodings_text(encodings, look, paint)


def _telling_grid(encodings: Mapping[str, Encoding]) -> Grid | None:
    if not encodings or IDS.differs(encodings.values()):
        return None
    aspects = telling_aspects(list(encodings.values()))
    return grid_of(encodings, aspects) if aspects else None


def _excerpts(all_columns: list[Column], encodings: Mapping[str, Encoding]) -> Iterator[list[Column] | str]:
    """Yields the stretches that are drawn, and a note for each that is not."""
    notable = [index for index, column in enumerate(all_columns) if not column.same]
    if any(encoding.whole for encoding in encodings.values()):
        notable = [at for at, each in enumerate(all_columns) if not each.same or each.cells[0][0].kind == "cut"]
    for is_shown, indices in shown_stretches(len(all_columns), notable):
        stretch = all_columns[indices.start : indices.stop]
        yield stretch if is_shown else _omission_note(stretch)


def _omission_note(stretch: list[Column]) -> str:
    tokens = counted(sum(len(drawn.tokens) for drawn in _chips_in_row(stretch, 0)), "token")
    if differences := sum(not column.same for column in stretch):
        return f"… {tokens} not drawn, with {counted(differences, 'difference')}"
    return f"… {tokens} not drawn, all alike"


def _chips_in_row(stretch: list[Column], row: int) -> list[Chip]:
    return [drawn for column in stretch for drawn in column.cells[row]]


def _wrap(stretch: list[Column], line_width: int, width_of: Callable[[Chip], float]) -> Iterator[list[Column]]:
    line: list[Column] = []
    used = 0.0
    for column in stretch:
        for part in _cut(column, line_width, width_of):
            width = max(sum(map(width_of, cell)) for cell in part.cells)
            if line and used + width > line_width:
                yield line
                line, used = [], 0
            line.append(part)
            used += width
    yield line


def _cut(column: Column, line_width: int, width_of: Callable[[Chip], float]) -> list[Column]:
    """Returns the column in parts that each fit in a line."""
    most_chips = min(max(map(len, column.cells)), MOST_COLUMNS)
    widest = max(sum(map(width_of, cell[:MOST_COLUMNS])) for cell in column.cells)
    chips_per_line = max(1, int(most_chips * line_width / max(line_width, widest)))
    parts = []
    for start in range(0, most_chips, chips_per_line):
        cells = [cell[start : start + chips_per_line] for cell in column.cells]
        parts.append(Column(cells, column.same))
    return parts


def rows_html(encodings: Mapping[str, Encoding], look: Look, *, legend: bool = True) -> Markup:
    rows = [marked_chips(encoding) for encoding in encodings.values()]
    if not rows:
        return Markup()

    width_of = partial(chip_width, look=look)
    line_width = max(look.width - max(map(len, encodings)) - 2, 16)
    parts = []
    shown_chips = []
    for excerpt in _excerpts(columns(rows), encodings):
        if isinstance(excerpt, str):
            parts.append(muted(excerpt))
        else:
            parts += [_line_html(encodings, line, look) for line in _wrap(excerpt, line_width, width_of)]
            for row in range(len(rows)):
                shown_chips += _chips_in_row(excerpt, row)
    if not parts:
        parts.append(muted("No tokens."))
    if legend:
        parts.append(legend_html(shown_chips))
    return join(parts)


def _line_html(encodings: Mapping[str, Encoding], line: list[Column], look: Look) -> Markup:
    edge = f"2px solid {tint('bad', 0.8)}"
    differing = f"{CELL};background:{tint('warning', 0.2)};border-left:{edge};border-right:{edge};padding:1px 3px"
    runs = [(same, list(run)) for same, run in groupby(line, lambda column: column.same)]
    rows = []
    for row, (name, encoding) in enumerate(encodings.items()):
        cells = [tag("th", name, title=encoding.provenance, scope="row", style=LABEL)]
        for same, run in runs:
            chips = chips_html(_chips_in_row(run, row), raw=look.raw, ids=look.ids)
            cells.append(tag("td", chips, class_="" if same else "differs", style=CELL if same else differing))
        rows.append(cells)
    return line_table(rows)


def encoding_html(encoding: Encoding) -> Markup:
    named = {encoding.engine: encoding}
    grid = grid_of(named, PER_TOKEN, opening=True)
    return view(
        tokens_html(named, Look(ids=True)),
        muted(f"{counted(len(encoding.ids), 'token')} · {encoding.provenance}"),
        folded("Token by token", grid_html(grid, Look(), legend=False)) if grid.rows else "",
    )


def encodings_text(encodings: Mapping[str, Encoding], look: Look = Look(), paint: Paint = unpainted) -> str:
    """Returns the rows as text. [-␣] is a swallowed space, [+␣] an invented one, and ┆ encloses a difference."""
    rows = [marked_chips(encoding) for encoding in encodings.values()]
    if not rows:
        return ""
    margin = max(map(len, encodings)) + 2

    def width_of(drawn: Chip) -> float:
        return cell_len(chip_text(drawn, raw=look.raw)) + 1

    def cell_text(column: Column, row: int) -> str:
        widths = [sum(map(width_of, cell)) for cell in column.cells]
        text = "".join(paint(chip_text(drawn, raw=look.raw), drawn) + " " for drawn in column.cells[row])
        text += " " * int(max(widths) - widths[row])
        return text if column.same else f"┆ {text}┆ "

    blocks = []
    for excerpt in _excerpts(columns(rows), encodings):
        if isinstance(excerpt, str):
            blocks.append(excerpt)
            continue
        for line in _wrap(excerpt, max(look.width - margin - 12, 16), width_of):
            texts = []
            for row, name in enumerate(encodings):
                text = name.ljust(margin) + "".join(cell_text(column, row) for column in line)
                texts.append(text.rstrip())
            blocks.append("\n".join(texts))
    return "\n\n".join(blocks) or "No tokens."
