"""Several tokenizers under one text. A column ends wherever all of them have a token boundary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup
from rich.cells import cell_len

from explorer.core.visible import visible
from explorer.core.wording import counted
from explorer.features.trace.view import Piece
from explorer.render.chips import chip_text, chips_html, legend_html
from explorer.render.encodings import Look
from explorer.render.markup import CODE, LINE, join, muted, table, tag, text_table, tint, view
from explorer.render.plots import shortened

_MOST_PIECES = 300  # of one tokenizer
_MOST_CHARACTERS = 400  # of one column
_CELL = "border:0;padding:1px 3px;text-align:left;vertical-align:middle;background:none"


@dataclass(frozen=True)
class Row:
    name: str
    pieces: list[Piece]
    intact: bool  # its ids decode to exactly the text
    provenance: str

    @property
    def count(self) -> int:
        return sum(len(piece.tokens) for piece in self.pieces)


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int
    text: str
    cells: list[list[Piece]]  # one for each tokenizer


def _standings(rows: Sequence[Row]) -> list[tuple[Row, str]]:
    """A tokenizer that loses text comes last and is never marked as the shortest."""
    fewest = min((row.count for row in rows if row.intact), default=0) if len(rows) > 1 else 0

    def remark(row: Row) -> str:
        if row.intact:
            return "★ fewest, with no text lost" if row.count == fewest > 0 else "no text lost"
        unknown = sum(token.kind == "unknown" for piece in row.pieces for token in piece.tokens)
        return f"✗ loses text: {unknown:,} unknown" if unknown else "✗ decodes to a different text"

    return [(row, remark(row)) for row in sorted(rows, key=lambda row: (not row.intact, row.count))]


def _cell_texts(stretch: Stretch, look: Look) -> list[str]:
    cells = (" ".join(chip_text(p.chip, raw=look.raw) for p in cell[:_MOST_PIECES]) for cell in stretch.cells)
    return [visible(stretch.text[:_MOST_CHARACTERS]), *cells]


def _lines(stretches: Sequence[Stretch], look: Look, margin: int, gap: float) -> Iterator[list[Stretch]]:
    """The start of the text, in lines that fit. `gap` is the room that a chip's frame takes."""
    line: list[Stretch] = []
    used, drawn = 0.0, 0
    for stretch in stretches:
        if drawn >= _MOST_PIECES:
            break
        most = max(map(len, stretch.cells))
        width = max(map(cell_len, _cell_texts(stretch, look))) + 2 + most * (gap + 2 * look.ids)
        if line and used + width > look.width - margin:
            yield line
            line, used = [], 0
        line.append(stretch)
        used, drawn = used + width, drawn + most
    yield line


def _rest(stretches: Sequence[Stretch], lines: list[list[Stretch]]) -> list[str]:
    last = lines[-1][-1]
    is_cut = last is not stretches[-1] or max(map(len, last.cells)) > _MOST_PIECES
    return ["… only the start is drawn; the counts cover the whole text."] * is_cut


def side_by_side_html(rows: Sequence[Row], stretches: Sequence[Stretch], look: Look) -> Markup:
    standings = (
        [tag("b", row.name, title=row.provenance), counted(row.count, "token"), remark]
        for row, remark in _standings(rows)
    )
    room = min(max(len(row.name) for row in rows), look.width // 5 + 2)  # for the names
    lines = list(_lines(stretches, look, room, gap=0.4))
    chips = (p.chip for line in lines for stretch in line for cell in stretch.cells for p in cell)
    return view(
        table([], standings),
        join(_line_html(rows, line, look, room) for line in lines),
        *map(muted, _rest(stretches, lines)),
        legend_html(chips),
        muted(_provenance(rows)),
    )


def _line_html(rows: Sequence[Row], line: list[Stretch], look: Look, room: int) -> Markup:
    def row_html(name: str, contents: list[Markup]) -> Markup:
        label = f"{_CELL};padding-right:10px;font-size:13px;font-weight:600;opacity:.8;white-space:nowrap"
        shades = (f"background:{tint('neutral', 0.05 * (at % 2))}" for at in range(len(contents)))
        cells = (
            tag("td", content, style=f"{_CELL};border-left:1px solid {LINE};{shade}")
            for content, shade in zip(contents, shades, strict=True)
        )
        header = tag("th", shortened(name, room), title=name, scope="row", style=label)
        return tag("tr", header, *cells, style="border:0;background:none")

    def cell_html(cell: list[Piece]) -> Markup:
        return chips_html((piece.chip for piece in cell[:_MOST_PIECES]), raw=look.raw, ids=look.ids)

    style = f"{CODE};background:none;padding:0 6px;font-weight:600"
    texts = [tag("code", visible(stretch.text[:_MOST_CHARACTERS]), style=style) for stretch in line]
    body = [row_html(row.name, [cell_html(s.cells[at]) for s in line]) for at, row in enumerate(rows)]
    style = "border-collapse:collapse;border:0;margin:0;width:auto;table-layout:auto"
    drawn = tag("table", row_html("", texts), *body, style=style)
    return tag("div", drawn, dir="ltr", style="overflow-x:auto;margin:14px 0")


def side_by_side_text(rows: Sequence[Row], stretches: Sequence[Stretch], look: Look) -> str:
    names = ["", *(row.name for row in rows)]
    lines = list(_lines(stretches, look, max(map(len, names)), gap=0.5))
    blocks = [text_table([row.name, counted(row.count, "token"), remark] for row, remark in _standings(rows))]
    for line in lines:
        columns = [names, *(_cell_texts(stretch, look) for stretch in line)]
        padded = [[cell + " " * (max(map(cell_len, c)) - cell_len(cell)) for cell in c] for c in columns]
        blocks.append("\n".join(" │ ".join(cells).rstrip() for cells in zip(*padded, strict=True)))
    return "\n\n".join([*blocks, *_rest(stretches, lines), _provenance(rows)])


def _provenance(rows: Sequence[Row]) -> str:
    engines = dict.fromkeys(row.provenance for row in rows)
    return f"Encoded by {'; '.join(engines)}, without automatically added special tokens."
