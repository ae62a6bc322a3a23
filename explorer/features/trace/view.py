"""A trace: a row for each stage. Pointing at a piece lights up the same characters in every row."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from markupsafe import Markup

from explorer.core.display import as_html, as_text, visible
from explorer.core.wording import counted, first_few, listed
from explorer.features.trace.result import Piece, Stage, Trace
from explorer.features.trace.split_view import split_part
from explorer.probing.view import finding_html, finding_text
from explorer.render.chips import chip_html, chip_markup, chip_text, legend_html
from explorer.render.markup import CODE, LINE, Tone, action, banner, join, muted, tag, tint, view

_MOST_PIECES = 300  # in a row; linked hover gets slow with more
_MOST_CHARACTERS = 2000
_MOST_BUTTONS = 40
_EFFECTS = {"lost": "loses", "changed": "changes", "invented": "invents", "prefixed word": "invents"}
_MARK_STYLES = {  # the element, and its style
    "changed": ("mark", f"background:{tint('blue', 0.22)};color:inherit;border-bottom:2px solid {tint('blue', 1)}"),
    "lost": (
        "del",
        f"background:{tint('bad', 0.18)};text-decoration:line-through;outline:1px dashed {tint('bad', 0.9)}",
    ),
    "invented": ("ins", f"background:{tint('warning', 0.45)};text-decoration:underline double"),
}


@as_html.register
def trace_html(result: Trace, word: str | int | None = None, *, raw: bool = False, buttons: bool = False) -> Markup:
    """Draws the stages, and why that word split. `raw` draws Ġhello and not ␣hello."""
    hover = _Hover(result.stages)
    stages = [_stage_html(stage, hover, raw) for stage in result.stages]
    return view(
        banner(*_verdict(result)),
        *map(finding_html, result.findings),
        tag("div", hover.style(), *stages, class_="trace"),
        _legend(result.stages),
        muted(_footnote(result)),
        _word_buttons(result.words) if buttons else "",
        split_part(result.why(word), raw=raw) if result.words else "",
    )


@as_text.register
def trace_text(result: Trace) -> str:
    """[-x] was lost, [+x] invented and [x→y] changed."""
    lines = list(map(finding_text, result.findings))
    for stage in result.stages:
        for number, row in enumerate(stage.rows):
            label = stage.name if number == 0 else ""
            lines.append(f"{label:<16}{_row_text(row)}")
    lines.append(f"{'ids':<16}{first_few(result.ids, _MOST_PIECES)}")
    lines.append(_footnote(result))
    return "\n".join(lines)


def _verdict(result: Trace) -> tuple[Tone, str]:
    """Returns a sentence on the stages that lose, invent or change a part of the text."""
    sentences = [f"It becomes {counted(len(result.ids), 'token')}."]
    for stage in result.stages:
        marks = {piece.mark for row in stage.rows for piece in row}
        if effects := [verb for mark, verb in _EFFECTS.items() if mark in marks]:
            sentences.append(f"The stage “{stage.name}” {listed(dict.fromkeys(effects))} text.")
    if sentences[1:]:
        return "neutral", " ".join(sentences)
    return "good", f"{sentences[0]} No stage loses, invents or changes any text."


def _drawn_part(row: list[Piece]) -> tuple[list[Piece], bool]:
    """Returns as much of a row as is drawn, and whether there is more."""
    shown: list[Piece] = []
    room = _MOST_CHARACTERS
    for piece in row[:_MOST_PIECES]:
        if len(piece.text) > room and not piece.tokens:
            end = min(piece.end, piece.start + room)
            return [*shown, replace(piece, text=piece.text[:room], raw=piece.raw[:room], end=end)], True
        shown.append(piece)
        room = max(room - len(piece.text), 0)
    return shown, len(row) > _MOST_PIECES


class _Hover:
    """What lights up together. The text is cut into segments at the tokens' edges, and each has a CSS class."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        edges = set()
        model_rows = next((stage.rows for stage in stages if stage.name == "model"), [])
        for row in model_rows:
            shown, _ = _drawn_part(row)
            for piece in shown:
                edges |= {piece.start, piece.end}
        self._edges = sorted(edges)
        self._texts = [text for [text] in stages[0].rows]

    def classes(self, piece: Piece) -> str:
        """Returns those of the segments that the piece overlaps. Segment n ends at edge n."""
        if piece.start == piece.end:
            return ""
        first = max(bisect_right(self._edges, piece.start), 1)
        last = min(bisect_left(self._edges, piece.end), len(self._edges) - 1)
        return " ".join(f"g{segment}" for segment in range(first, last + 1))

    def segments(self, piece: Piece) -> Iterator[Piece]:
        """Unchanged text is cut at the tokens' edges. Any other piece stays whole."""
        if piece.mark != "kept" or len(piece.text) != piece.end - piece.start:
            yield piece
            return
        inside = self._edges[bisect_right(self._edges, piece.start) : bisect_left(self._edges, piece.end)]
        for start, end in pairwise([piece.start, *inside, piece.end]):
            yield Piece(piece.text[start - piece.start : end - piece.start], start, end)

    def tooltip(self, piece: Piece) -> str:
        """Names the piece's characters, for notebooks that drop the style sheet."""
        for text in self._texts:
            if text.start <= piece.start < piece.end <= text.end:
                start, end = piece.start - text.start, piece.end - text.start
                return f"text[{start}:{end}] {visible(text.text[start:end][:60])}"
        return ""

    def style(self) -> Markup:
        if len(self._edges) < 2:
            return Markup()
        selector = ",".join(f".trace:has(.g{segment}:hover) .g{segment}" for segment in range(1, len(self._edges)))
        glow = f"background:{tint('good', 0.35)};box-shadow:0 2px 0 {tint('good', 1)};border-radius:3px"
        return Markup(f"<style>{selector}{{{glow}}}</style>")


def _marked(mark: str, *children: object, title: str = "") -> Markup:
    name, style = _MARK_STYLES[mark]
    return tag(name, *children, title=title or mark, style=style)


def _piece_html(piece: Piece, hover: _Hover, *, raw: bool, ids: bool) -> Markup:
    text = visible(piece.raw if raw and piece.raw else piece.text)
    drawn: str
    if piece.tokens:
        drawn = chip_html(piece.chip, raw=raw, ids=ids)
        if tooltip := hover.tooltip(piece):  # it goes in front of the chip's own
            drawn = drawn.replace(Markup(' title="'), Markup(' title="{} · ').format(tooltip), 1)
    elif piece.mark == "word":
        drawn = chip_markup(text, title=hover.tooltip(piece))
    elif piece.mark == "prefixed word":
        drawn = chip_markup(_marked("invented", text[:1]), text[1:], title=hover.tooltip(piece))
    elif piece.mark == "kept":
        drawn = text
    else:
        drawn = _marked(piece.mark, text, title=f"was {visible(piece.was)}" if piece.was else "")
    is_chip = piece.tokens or piece.raw
    return tag("span", drawn, class_=hover.classes(piece), style="display:inline-block" if is_chip else "")


def _row_html(row: list[Piece], hover: _Hover, *, raw: bool, ids: bool) -> Markup:
    shown, has_more = _drawn_part(row)
    drawn = []
    for piece in shown:
        for segment in hover.segments(piece):
            ends_line = segment.text.endswith("\n") and segment.mark != "lost"
            drawn += [_piece_html(segment, hover, raw=raw, ids=ids), Markup("<br>" if ends_line else "")]
    if all(piece.tokens or piece.raw or piece.mark == "lost" for piece in shown):
        body = tag("span", join(drawn, "<wbr>"), style=CODE)
    else:
        body = tag("code", *drawn, style=f"{CODE};background:none;padding:0;line-height:26px")
    # Every row runs from left to right, even in right-to-left scripts, so that the text lines up with its chips.
    return tag("div", body, " … the rest is not drawn" if has_more else "", dir="ltr")


def _stage_html(stage: Stage, hover: _Hover, raw: bool) -> Markup:
    if stage.summary in ("none in this text", "no change"):
        facts = stage.steps
        rows = [muted(stage.summary)]
    else:
        facts = f"{stage.steps} · {stage.summary}" if stage.steps else stage.summary
        rows = [_row_html(row, hover, raw=raw, ids=stage.name == "special tokens") for row in stage.rows]
    name = tag("b", stage.name.capitalize())
    label = tag("div", name, tag("div", facts, style="font-size:12px;opacity:.75"), style="flex:0 0 210px")
    content = tag("div", *rows, style="flex:1 1 260px;min-width:0")
    style = f"display:flex;flex-wrap:wrap;gap:0 14px;padding:7px 0;border-top:1px solid {LINE}"
    return tag("div", label, content, class_="stage", style=style)


def _legend(stages: Sequence[Stage]) -> Markup:
    pieces: list[Piece] = []
    for stage in stages:
        for row in stage.rows:
            pieces += row[:_MOST_PIECES]
    used = {"invented" if piece.mark == "prefixed word" else piece.mark for piece in pieces}
    marks = [_marked(mark, mark) for mark in _MARK_STYLES if mark in used]
    return tag(
        "div",
        muted(join(marks, " &ensp; ")) if marks else "",
        legend_html(piece.chip for piece in pieces if piece.tokens),
        style="display:flex;flex-wrap:wrap;gap:0 24px;align-items:baseline",
    )


def _footnote(result: Trace) -> str:
    note = f"{counted(len(result.ids), 'id')} from {result.engine}: {result._encoding.provenance}."
    has_stages = any(stage.name == "model" for stage in result.stages)
    return note if has_stages else f"{note} This engine does not show the stages between."


def _word_buttons(words: Sequence[str]) -> Markup:
    """A button's value is the index of its word."""
    if len(words) < 2:
        return Markup()
    buttons = (action(visible(word[:24]), str(index)) for index, word in enumerate(words[:_MOST_BUTTONS]))
    return tag("div", muted("Explain a word:"), *buttons, class_="line words", style="margin-top:14px")


def _row_text(row: list[Piece]) -> str:
    shown, has_more = _drawn_part(row)
    spaced = "".join(_piece_text(piece) for piece in shown)
    text = " ".join(spaced.split())  # one space between two chips
    return f"{text} …" if has_more else text


def _piece_text(piece: Piece) -> str:
    if piece.tokens:
        return f" {chip_text(piece.chip)} "
    text = visible(piece.text)
    forms = {
        "word": f" {text} ",
        "prefixed word": f" [+{text[:1]}]{text[1:]} ",
        "changed": f"[{visible(piece.was)}→{text}]",
        "lost": f"[-{text}]",
        "invented": f"[+{text}]",
    }
    return forms.get(piece.mark, text)
