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
_CONTEXT = 6
_CELL = "border:0;padding:1px 0;text-align:left;vertical-align:top;background:none"


@dataclass(frozen=True)
class Look:
    raw: bool = False  # 'Ġhello' and not '␣hello'
    ids: bool = False
    width: int = 100  # of a line, in characters


def _excerpts(everything: list[Column]) -> Iterator[list[Column] | str]:
    """All of a short text. Of a long one, its start and its first differences, with notes on the rest."""
    wanted = set(range(len(everything)))
    if len(everything) > MOST_COLUMNS:
        differing = [at for at, column in enumerate(everything) if not column.same]
        near = {at + step for at in differing[:MOST_COLUMNS] for step in range(-_CONTEXT, _CONTEXT + 1)}
        wanted = set(sorted(near | set(range(40 if differing else MOST_COLUMNS)))[:MOST_COLUMNS])
    for is_wanted, run in groupby(enumerate(everything), lambda entry: entry[0] in wanted):
        stretch = [column for _, column in run]
        if is_wanted:
            yield stretch
        else:
            tokens = counted(sum(len(drawn.tokens) for column in stretch for drawn in column.cells[0]), "token")
            differences = sum(not column.same for column in stretch)
            yield f"… {tokens} not drawn, " + (
                f"with {counted(differences, 'difference')}" if differences else "all alike"
            )


def _lines(stretch: list[Column], room: int, size: Callable[[Chip], float]) -> Iterator[list[Column]]:
    line: list[Column] = []
    used = 0.0
    for column in stretch:
        for part in _cut(column, room, size):
            width = max(sum(map(size, cell)) for cell in part.cells)
            if line and used + width > room:
                yield line
                line, used = [], 0
            line.append(part)
            used += width
    yield line


def _cut(column: Column, room: int, size: Callable[[Chip], float]) -> list[Column]:
    """A differing stretch that is wider than a line, in parts."""
    longest = max(column.cells, key=len)[:MOST_COLUMNS]
    step = max(1, int(len(longest) * room / max(room, *(sum(map(size, c[:MOST_COLUMNS])) for c in column.cells))))
    return [Column([cell[at : at + step] for cell in column.cells], column.same) for at in range(0, len(longest), step)]


def rows_html(encodings: Mapping[str, Encoding], look: Look, *, legend: bool = True) -> Markup:
    rows = [marked_chips(encoding) for encoding in encodings.values()]
    if not rows:
        return Markup()

    def size(drawn: Chip) -> float:
        numbers = sum(len(str(token.id)) + 1 for token in drawn.tokens) * 0.8 if look.ids else 0
        return max(cell_len(chip_text(drawn, raw=look.raw)), numbers) + 1.6

    room = max(look.width - max(map(len, encodings)) - 2, 16)
    parts, drawn = [], []
    for excerpt in _excerpts(columns(rows)):
        if isinstance(excerpt, str):
            parts.append(muted(excerpt))
        else:
            parts += [_line_html(encodings, line, look) for line in _lines(excerpt, room, size)]
            drawn += [chip for column in excerpt for cell in column.cells for chip in cell]
    return join([*(parts or [muted("No tokens.")]), legend_html(drawn) if legend else ""])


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
            chips = chips_html((c for column in run for c in column.cells[row]), raw=look.raw, ids=look.ids)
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
    """[-␣] is a swallowed space, [+␣] an invented one, and ┆ fences a difference."""
    rows = [marked_chips(encoding) for encoding in encodings.values()]
    if not rows:
        return ""
    margin = max(map(len, encodings)) + 2

    def size(drawn: Chip) -> float:
        return cell_len(chip_text(drawn, raw=look.raw)) + 1

    def cell_text(column: Column, row: int) -> str:
        padding = max(sum(map(size, cell)) for cell in column.cells) - sum(map(size, column.cells[row]))
        text = "".join(paint(chip_text(c, raw=look.raw), c) + " " for c in column.cells[row]) + " " * int(padding)
        return text if column.same else f"┆ {text}┆ "

    blocks = []
    for excerpt in _excerpts(columns(rows)):
        if isinstance(excerpt, str):
            blocks.append(excerpt)
            continue
        for line in _lines(excerpt, max(look.width - margin - 12, 16), size):
            texts = (
                name.ljust(margin) + "".join(cell_text(c, row) for c in line) for row, name in enumerate(encodings)
            )
            blocks.append("\n".join(text.rstrip() for text in texts))
    return "\n\n".join(blocks) or "No tokens."
