"""Encodings of one text, a row for each engine, with the same tokens in one column."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup
from rich.cells import cell_len

from explorer.core.alignment import Column, columns, marked_chips
from explorer.core.chips import Chip
from explorer.core.display import as_html, as_text
from explorer.core.encodings import Encoding
from explorer.core.wording import counted
from explorer.render.chips import chip_text, chips_html, legend_html
from explorer.render.markup import join, muted, tag, tint, view

MOST_COLUMNS = 300  # a browser paints thousands of chips too slowly to follow typing
_CONTEXT = 6  # columns on each side of a difference
_OPENING = 40  # columns at the start of a long text that has differences
_CHIP_PADDING = 1.6  # characters, with its border and margin
_CELL = "border:0;padding:1px 0;text-align:left;vertical-align:top;background:none"


@dataclass(frozen=True)
class Look:
    raw: bool = False  # 'Ġhello' and not '␣hello'
    ids: bool = False
    width: int = 100  # of a line, in characters


def _excerpts(all_columns: list[Column]) -> Iterator[list[Column] | str]:
    """All of a short text. Of a long one, its start and its first differences, with notes on the rest."""
    shown = _shown_indices(all_columns)
    for is_shown, indices in groupby(range(len(all_columns)), lambda index: index in shown):
        stretch = [all_columns[index] for index in indices]
        yield stretch if is_shown else _omission_note(stretch)


def _shown_indices(all_columns: list[Column]) -> set[int]:
    differing = [index for index, column in enumerate(all_columns) if not column.same]
    if len(all_columns) <= MOST_COLUMNS or not differing:
        return set(range(MOST_COLUMNS))
    wanted = set(range(_OPENING))
    for index in differing[:MOST_COLUMNS]:
        wanted.update(range(index - _CONTEXT, index + _CONTEXT + 1))
    return set(sorted(wanted)[:MOST_COLUMNS])


def _omission_note(stretch: list[Column]) -> str:
    tokens = counted(sum(len(drawn.tokens) for drawn in _chips_in_row(stretch, 0)), "token")
    if differences := sum(not column.same for column in stretch):
        return f"… {tokens} not drawn, with {counted(differences, 'difference')}"
    return f"… {tokens} not drawn, all alike"


def _chips_in_row(stretch: list[Column], row: int) -> list[Chip]:
    return [drawn for column in stretch for drawn in column.cells[row]]


def _wrapped(stretch: list[Column], line_width: int, chip_width: Callable[[Chip], float]) -> Iterator[list[Column]]:
    line: list[Column] = []
    used = 0.0
    for column in stretch:
        for part in _cut(column, line_width, chip_width):
            width = max(sum(map(chip_width, cell)) for cell in part.cells)
            if line and used + width > line_width:
                yield line
                line, used = [], 0
            line.append(part)
            used += width
    yield line


def _cut(column: Column, line_width: int, chip_width: Callable[[Chip], float]) -> list[Column]:
    """A differing stretch that is wider than a line, in parts."""
    most_chips = min(max(map(len, column.cells)), MOST_COLUMNS)
    widest = max(sum(map(chip_width, cell[:MOST_COLUMNS])) for cell in column.cells)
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

    def chip_width(drawn: Chip) -> float:
        ids_width = 0.0
        if look.ids:  # they are set in smaller type
            ids_width = 0.8 * sum(len(str(token.id)) + 1 for token in drawn.tokens)
        return max(cell_len(chip_text(drawn, raw=look.raw)), ids_width) + _CHIP_PADDING

    line_width = max(look.width - max(map(len, encodings)) - 2, 16)
    parts = []
    shown_chips = []
    for excerpt in _excerpts(columns(rows)):
        if isinstance(excerpt, str):
            parts.append(muted(excerpt))
        else:
            parts += [_line_html(encodings, line, look) for line in _wrapped(excerpt, line_width, chip_width)]
            for row in range(len(rows)):
                shown_chips += _chips_in_row(excerpt, row)
    if not parts:
        parts.append(muted("No tokens."))
    if legend:
        parts.append(legend_html(shown_chips))
    return join(parts)


def _line_html(encodings: Mapping[str, Encoding], line: list[Column], look: Look) -> Markup:
    edge = f"2px solid {tint('bad', 0.8)}"
    differing = f"{_CELL};background:{tint('warning', 0.2)};border-left:{edge};border-right:{edge};padding:1px 3px"
    runs = [(same, list(run)) for same, run in groupby(line, lambda column: column.same)]
    label_style = (
        f"{_CELL};padding-right:10px;font-size:13px;font-weight:600;white-space:nowrap;opacity:.8;line-height:26px"
    )
    rows = []
    for row, (name, encoding) in enumerate(encodings.items()):
        cells = [tag("th", name, title=encoding.provenance, scope="row", style=label_style)]
        for same, run in runs:
            chips = chips_html(_chips_in_row(run, row), raw=look.raw, ids=look.ids)
            cells.append(tag("td", chips, class_="" if same else "differs", style=_CELL if same else differing))
        rows.append(tag("tr", *cells, style="border:0;background:none"))
    style = "border-collapse:collapse;border:0;margin:0;width:auto;table-layout:auto"
    return tag("div", tag("table", *rows, style=style), dir="ltr", style="overflow-x:auto;margin:8px 0")


@as_html.register
def encoding_html(encoding: Encoding) -> Markup:
    facts = muted(f"{counted(len(encoding.ids), 'token')} · {encoding.provenance}")
    return view(rows_html({encoding.engine: encoding}, Look(ids=True)), facts)


@as_text.register
def encoding_text(encoding: Encoding) -> str:
    return encodings_text({encoding.engine: encoding})


def encodings_text(
    encodings: Mapping[str, Encoding], look: Look = Look(), paint: Callable[[str, Chip], str] = lambda text, _: text
) -> str:
    """[-␣] is a swallowed space, [+␣] an invented one, and ┆ stands on both sides of a difference."""
    rows = [marked_chips(encoding) for encoding in encodings.values()]
    if not rows:
        return ""
    margin = max(map(len, encodings)) + 2

    def chip_width(drawn: Chip) -> float:
        return cell_len(chip_text(drawn, raw=look.raw)) + 1

    def cell_text(column: Column, row: int) -> str:
        widths = [sum(map(chip_width, cell)) for cell in column.cells]
        text = "".join(paint(chip_text(drawn, raw=look.raw), drawn) + " " for drawn in column.cells[row])
        text += " " * int(max(widths) - widths[row])
        return text if column.same else f"┆ {text}┆ "

    blocks = []
    for excerpt in _excerpts(columns(rows)):
        if isinstance(excerpt, str):
            blocks.append(excerpt)
            continue
        for line in _wrapped(excerpt, max(look.width - margin - 12, 16), chip_width):
            texts = []
            for row, name in enumerate(encodings):
                text = name.ljust(margin) + "".join(cell_text(column, row) for column in line)
                texts.append(text.rstrip())
            blocks.append("\n".join(texts))
    return "\n\n".join(blocks) or "No tokens."
