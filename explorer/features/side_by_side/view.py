"""Several tokenizers under one text. A column ends wherever all of them have a token boundary."""

from markupsafe import Markup
from rich.cells import cell_len

from explorer.core.chips import Chip
from explorer.core.display import as_html, as_text, visible
from explorer.core.wording import counted, truncated
from explorer.features.side_by_side.result import Segment, SideBySide, Tokenization
from explorer.features.trace import Piece
from explorer.render.chips import chip_text, chips_html, legend_html
from explorer.render.layout import Look, line_table
from explorer.render.markup import CODE, LINE, Tone, banner, join, muted, table, tag, text_table, tint, view
from explorer.render.plots import shortened
from explorer.sources.naming import failure_lines

_MOST_PIECES = 300  # of one tokenizer
_MOST_CHARACTERS = 400  # of one column
_CELL = "border:0;padding:1px 3px;text-align:left;vertical-align:middle;background:none"
_CUT_SHORT = "… only the start is drawn; the counts cover the whole text."


@as_html.register
def side_by_side_html(result: SideBySide, look: Look = Look()) -> Markup:
    names = [each.name for each in result._tokenizations]
    name_width = min(max(map(len, names)), look.width // 5 + 2)
    lines = _wrapped(result._segments, look, name_width, chip_padding=0.4)
    ranked = _ranked(result._tokenizations)
    summary = [
        [tag("b", each.name, title=each.provenance), counted(len(each.tokens), "token"), remark]
        for each, remark in ranked
    ]
    chips: list[Chip] = []
    for line in lines:
        for segment in line:
            chips += [piece.chip for cell in segment.cells for piece in cell]
    return view(
        join(banner("bad", line) for line in failure_lines(result.failures)),
        banner(*_verdict([each for each, _ in ranked])),
        table([], summary) if summary[1:] else "",
        join(_line_html(names, line, look, name_width) for line in lines),
        muted(_CUT_SHORT) if _is_cut_short(result, lines) else "",
        legend_html(chips),
        muted(_provenance(result)),
    )


@as_text.register
def side_by_side_text(result: SideBySide) -> str:
    names = [each.name for each in result._tokenizations]
    lines = _wrapped(result._segments, Look(), max(map(len, names)), chip_padding=0.5)
    summary = [[each.name, counted(len(each.tokens), "token"), note] for each, note in _ranked(result._tokenizations)]
    blocks = [*failure_lines(result.failures), text_table(summary), *(_line_text(names, line) for line in lines)]
    if _is_cut_short(result, lines):
        blocks.append(_CUT_SHORT)
    blocks.append(_provenance(result))
    return "\n\n".join(blocks)


def _verdict(ranked: list[Tokenization]) -> tuple[Tone, str]:
    best = ranked[0]
    name, size = truncated(best.name, 50), counted(len(best.tokens), "token")
    if not best.intact:
        return "warning", f"{'Each of these' if ranked[1:] else name} loses or alters a part of this text."
    return "good", f"{name} needs {'the fewest, ' if ranked[1:] else ''}{size}, with no text lost."


def _ranked(tokenizations: list[Tokenization]) -> list[tuple[Tokenization, str]]:
    """Returns each with a remark, the shortest first. One that loses text comes last and gets no star."""
    ordered = sorted(tokenizations, key=lambda each: (not each.intact, len(each.tokens)))
    fewest = len(ordered[0].tokens)

    def remark(tokenization: Tokenization) -> str:
        tokens = tokenization.tokens
        if not tokenization.intact:
            unknown = sum(token.kind == "unknown" for token in tokens)
            return f"✗ loses text: {unknown:,} unknown" if unknown else "✗ decodes to a different text"
        if len(ordered) > 1 and tokens and len(tokens) == fewest:
            return "★ fewest, with no text lost"
        return "no text lost"

    return [(each, remark(each)) for each in ordered]


def _wrapped(segments: list[Segment], look: Look, name_width: int, chip_padding: float) -> list[list[Segment]]:
    """Returns the start of the text, in lines that fit. Widths are in characters."""
    if look.ids:
        chip_padding += 2
    lines: list[list[Segment]] = [[]]
    line_width = 0.0
    chips_drawn = 0
    for segment in segments:
        if chips_drawn >= _MOST_PIECES:
            break
        chips = max(map(len, segment.cells))
        width = max(map(cell_len, _column_texts(segment, raw=look.raw))) + 2 + chips * chip_padding
        if lines[-1] and line_width + width > look.width - name_width:
            lines.append([])
            line_width = 0
        lines[-1].append(segment)
        line_width += width
        chips_drawn += chips
    return lines


def _is_cut_short(result: SideBySide, lines: list[list[Segment]]) -> bool:
    last_drawn = lines[-1][-1]
    return last_drawn is not result._segments[-1] or max(map(len, last_drawn.cells)) > _MOST_PIECES


def _line_html(names: list[str], line: list[Segment], look: Look, name_width: int) -> Markup:
    def row_html(name: str, contents: list[Markup]) -> list[Markup]:
        style = f"{_CELL};padding-right:10px;font-size:13px;font-weight:600;opacity:.8;white-space:nowrap"
        cells = [tag("th", shortened(name, name_width), title=name, scope="row", style=style)]
        for column, content in enumerate(contents):
            stripe = tint("neutral", 0.05 if column % 2 else 0.0)
            cells.append(tag("td", content, style=f"{_CELL};border-left:1px solid {LINE};background:{stripe}"))
        return cells

    def cell_html(cell: list[Piece]) -> Markup:
        return chips_html((piece.chip for piece in cell[:_MOST_PIECES]), raw=look.raw, ids=look.ids)

    text_style = f"{CODE};background:none;padding:0 6px;font-weight:600"
    rows = [
        row_html("Text", [tag("code", visible(segment.text[:_MOST_CHARACTERS]), style=text_style) for segment in line])
    ]
    for number, name in enumerate(names):
        rows.append(row_html(name, [cell_html(segment.cells[number]) for segment in line]))
    return line_table(rows, margin=14)


def _line_text(names: list[str], line: list[Segment]) -> str:
    columns = [["", *names], *(_column_texts(segment, raw=False) for segment in line)]
    rows = zip(*map(_padded, columns), strict=True)
    return "\n".join(" │ ".join(row).rstrip() for row in rows)


def _column_texts(segment: Segment, *, raw: bool) -> list[str]:
    """Returns the segment's text, and then each tokenizer's tokens."""
    texts = [visible(segment.text[:_MOST_CHARACTERS])]
    for cell in segment.cells:
        texts.append(" ".join(chip_text(piece.chip, raw=raw) for piece in cell[:_MOST_PIECES]))
    return texts


def _padded(column: list[str]) -> list[str]:
    """Pads the cells to one width in a terminal, where some characters take two cells.

    >>> _padded(["雨", "abc"])
    ['雨 ', 'abc']
    """
    width = max(map(cell_len, column))
    return [cell + " " * (width - cell_len(cell)) for cell in column]


def _provenance(result: SideBySide) -> str:
    engines = dict.fromkeys(each.provenance for each in result._tokenizations)
    return f"Encoded by {'; '.join(engines)}, without automatically added special tokens."
