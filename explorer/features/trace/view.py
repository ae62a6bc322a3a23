"""A trace: a row for each stage. Pointing at a piece lights up the same characters in every row."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from markupsafe import Markup

from explorer.core.chips import Chip
from explorer.core.encodings import Encoding, Token
from explorer.core.visible import visible
from explorer.core.wording import counted
from explorer.features.trace.split_view import Split, split_html
from explorer.render.chips import chip_html, chip_markup, chip_text, legend_html
from explorer.render.markup import CODE, LINE, action, banner, join, muted, prose, tag, tint, view

_MOST_PIECES = 300  # in a row; linked hover gets slow with more
_MOST_CHARACTERS = 2000
_MOST_BUTTONS = 40
_LOOKS = {
    "changed": ("mark", f"background:{tint('blue', 0.22)};color:inherit;border-bottom:2px solid {tint('blue', 1)}"),
    "lost": (
        "del",
        f"background:{tint('bad', 0.18)};text-decoration:line-through;outline:1px dashed {tint('bad', 0.9)}",
    ),
    "invented": ("ins", f"background:{tint('warning', 0.45)};text-decoration:underline double"),
}


@dataclass(frozen=True)
class Piece:
    """Part of a stage's output, and the characters of the text that it came from."""

    text: str
    start: int
    end: int
    mark: str = "kept"  # or changed, lost, invented, word, prefixed word (with an invented space), token
    was: str = ""  # if changed
    raw: str = ""  # of a word, as the model gets it
    tokens: tuple[Token, ...] = ()

    @property
    def chip(self) -> Chip:
        return Chip(tuple(self.tokens), self.text, self.tokens[0].kind)


@dataclass(frozen=True)
class Stage:
    name: str
    steps: str  # the library's names for what ran
    rows: list[list[Piece]]  # two for a pair of texts
    summary: str = ""

    @property
    def output(self) -> list[str]:
        """What the stage hands on: raw tokens, raw words, and stretches of text."""
        handed: list[str] = []
        for row in self.rows:
            in_stretch = False
            for piece in (piece for piece in row if piece.mark != "lost"):
                whole = [token.raw for token in piece.tokens] or [piece.raw] * bool(piece.raw)
                handed += whole or [(handed.pop() if in_stretch else "") + piece.text]
                in_stretch = not whole
        return handed


def _start_of(row: list[Piece]) -> tuple[list[Piece], bool]:
    """As much of a row as is drawn, and whether there is more."""
    shown: list[Piece] = []
    room = _MOST_CHARACTERS
    for piece in row[:_MOST_PIECES]:
        if len(piece.text) > room and not piece.tokens:
            end = min(piece.end, piece.start + room)
            return [*shown, replace(piece, text=piece.text[:room], raw=piece.raw[:room], end=end)], True
        shown.append(piece)
        room = max(room - len(piece.text), 0)
    return shown, len(row) > _MOST_PIECES


class _Links:
    """Cuts the text wherever a token starts or ends. What covers the same part shares a class."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        rows = [row for stage in stages if stage.name == "model" for row in stage.rows]
        pieces = [piece for row in rows for piece in _start_of(row)[0]]
        self._edges = sorted({edge for piece in pieces for edge in (piece.start, piece.end)})
        self._texts = [row[0] for row in stages[0].rows]

    def classes(self, piece: Piece) -> str:
        if piece.start == piece.end:
            return ""
        first, last = bisect_right(self._edges, piece.start), bisect_left(self._edges, piece.end)
        return " ".join(f"g{at}" for at in range(max(first, 1), min(last + 1, len(self._edges))))

    def parts(self, piece: Piece) -> Iterator[Piece]:
        """Unchanged text, cut at the tokens' edges."""
        if piece.mark != "kept" or len(piece.text) != piece.end - piece.start:
            yield piece
            return
        inside = self._edges[bisect_right(self._edges, piece.start) : bisect_left(self._edges, piece.end)]
        for start, end in pairwise([piece.start, *inside, piece.end]):
            yield Piece(piece.text[start - piece.start : end - piece.start], start, end)

    def source(self, piece: Piece) -> str:
        """In words, for where hovering cannot be styled."""
        for text in self._texts:
            if text.start <= piece.start < piece.end <= text.end:
                start, end = piece.start - text.start, piece.end - text.start
                return f"text[{start}:{end}] {visible(text.text[start:end][:60])}"
        return ""

    def style(self) -> Markup:
        if len(self._edges) < 2:
            return Markup()
        lit = ",".join(f".trace:has(.g{at}:hover) .g{at}" for at in range(1, len(self._edges)))
        glow = f"background:{tint('good', 0.35)};box-shadow:0 2px 0 {tint('good', 1)};border-radius:3px"
        return Markup(f"<style>{lit}{{{glow}}}</style>")


def _marked(mark: str, *children: object, title: str = "") -> Markup:
    name, style = _LOOKS[mark]
    return tag(name, *children, title=title or mark, style=style)


def _piece_html(piece: Piece, links: _Links, raw: bool, ids: bool) -> Markup:
    text = visible(piece.raw if raw and piece.raw else piece.text)
    if piece.tokens:
        drawn = chip_html(piece.chip, raw=raw, ids=ids)
        if source := links.source(piece):
            drawn = drawn.replace(Markup(' title="'), Markup(' title="{} · ').format(source), 1)
    elif piece.mark == "word":
        drawn = chip_markup(text, title=links.source(piece))
    elif piece.mark == "prefixed word":
        drawn = chip_markup(_marked("invented", text[:1]), text[1:], title=links.source(piece))
    else:
        title = f"was {visible(piece.was)}" if piece.was else ""
        drawn = text if piece.mark == "kept" else _marked(piece.mark, text, title=title)  # type: ignore[assignment]
    boxed = piece.tokens or piece.raw
    return tag("span", drawn, class_=links.classes(piece), style="display:inline-block" if boxed else "")


def _row_html(row: list[Piece], links: _Links, raw: bool, ids: bool) -> Markup:
    shown, has_more = _start_of(row)
    is_running_text = not all(piece.tokens or piece.raw or piece.mark == "lost" for piece in shown)
    drawn: list[Markup] = []
    for part in (part for piece in shown for part in links.parts(piece)):
        drawn += [_piece_html(part, links, raw, ids), Markup("<br>" if _ends_line(part) else "")]
    if is_running_text:
        # In the order of the characters, like the chips below, even for right-to-left scripts.
        body = tag("code", *drawn, style=f"{CODE};background:none;padding:0;line-height:26px")
    else:
        body = tag("span", join(drawn, "<wbr>"), style=CODE)
    return tag("div", body, " … the rest is not drawn" * has_more, dir="ltr")


def _ends_line(piece: Piece) -> bool:
    return piece.text.endswith("\n") and piece.mark != "lost"


def _stage_html(stage: Stage, links: _Links, raw: bool) -> Markup:
    is_idle = stage.summary in ("none in this text", "no change")
    rows = [] if is_idle else [_row_html(row, links, raw, stage.name == "special tokens") for row in stage.rows]
    name = tag("b", stage.name.capitalize())
    facts = " · ".join(filter(None, [stage.steps, "" if is_idle else stage.summary]))
    label = tag("div", name, tag("div", facts, style="font-size:12px;opacity:.75"), style="flex:0 0 210px")
    content = tag("div", *(rows or [muted(stage.summary)]), style="flex:1 1 260px;min-width:0")
    style = f"display:flex;flex-wrap:wrap;gap:0 14px;padding:7px 0;border-top:1px solid {LINE}"
    return tag("div", label, content, class_="stage", style=style)


def _legend(stages: Sequence[Stage]) -> Markup:
    pieces = [piece for stage in stages for row in stage.rows for piece in row[:_MOST_PIECES]]
    used = {"invented" if piece.mark == "prefixed word" else piece.mark for piece in pieces}
    marks = [_marked(mark, mark) for mark in _LOOKS if mark in used]
    chips = legend_html(piece.chip for piece in pieces if piece.tokens)
    key = [muted(join(marks, " &ensp; "))] if marks else []
    return tag("div", *key, chips, style="display:flex;flex-wrap:wrap;gap:0 24px;align-items:baseline")


def _footnote(stages: Sequence[Stage], encoding: Encoding) -> str:
    note = f"{counted(len(encoding.ids), 'id')} from {encoding.engine}: {encoding.provenance}."
    has_stages = any(stage.name == "model" for stage in stages)
    return note if has_stages else f"{note} This engine does not show the stages between."


def trace_html(
    stages: Sequence[Stage],
    encoding: Encoding,
    warnings: Sequence[str],
    split: Split | None,
    *,
    raw: bool,
    buttons: Sequence[str] = (),
) -> Markup:
    """Each of `buttons` is a word that the reader can click; its value is its place in that list."""
    links = _Links(stages)
    return view(
        *(banner("warning", prose(warning)) for warning in warnings),
        tag("div", links.style(), *(_stage_html(stage, links, raw) for stage in stages), class_="trace"),
        _legend(stages),
        muted(_footnote(stages, encoding)),
        _word_buttons(buttons),
        split_html(split, raw=raw) if split else "",
    )


def _word_buttons(words: Sequence[str]) -> Markup:
    if len(words) < 2:
        return Markup()
    buttons = (action(visible(word[:24]), str(at)) for at, word in enumerate(words[:_MOST_BUTTONS]))
    return tag("div", muted("Explain a word:"), *buttons, class_="line words", style="margin-top:14px")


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


def trace_text(stages: Sequence[Stage], encoding: Encoding, warnings: Sequence[str]) -> str:
    """[-x] was lost, [+x] invented and [x→y] changed."""
    lines = [f"! {warning}" for warning in warnings]
    for stage in stages:
        for number, (shown, has_more) in enumerate(map(_start_of, stage.rows)):
            text = " ".join("".join(map(_piece_text, shown)).split()) + " …" * has_more
            lines.append(f"{'' if number else stage.name:<16}{text}")
    ids = " ".join(map(str, encoding.ids[:_MOST_PIECES])) + " …" * (len(encoding.ids) > _MOST_PIECES)
    return "\n".join([*lines, f"{'ids':<16}{ids}", _footnote(stages, encoding)])
