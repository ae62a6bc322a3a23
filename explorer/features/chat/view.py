"""A conversation turn by turn: the template's tokens apart from the content, what is learned, and the stop token."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup
from rich.cells import cell_len

from explorer.core.chips import Chip, marked_chips
from explorer.core.display import as_html, as_summary, as_text, visible
from explorer.core.encodings import Encoding, provenance
from explorer.core.wording import counted, first_few, indented, quoted, truncated
from explorer.features.chat.result import Chat
from explorer.probing.view import TONES, finding_html, finding_text
from explorer.render.chips import chip_html, chip_markup, chip_text, legend_html
from explorer.render.layout import CELL, LABEL, Look, Paint, unpainted, without_middle
from explorer.render.markup import (
    LINE,
    SIGNS,
    Tone,
    banner,
    code_block,
    folded,
    hatching,
    join,
    muted,
    prose,
    tag,
    tint,
    view,
)
from explorer.tokenizer.special_ids import named_ids

_MOST_TURNS = 40
_MOST_CHIPS = 120  # of one turn
_MOST_CHARACTERS = 5000
_OF_TEMPLATE = hatching("blue", 0.2)
_STOP = "■ stop"


class _Drawn(NamedTuple):
    chip: Chip
    is_content: bool
    is_learned: bool
    stops: bool


def _drawn(chat: Chat) -> dict[int, list[_Drawn]]:
    """Returns each chip, and the whitespace that was swallowed after it, by the position of its first token."""
    table = chat.table
    encoding = Encoding(
        chat.text,
        chat.ids,
        [piece.raw for piece in chat.pieces],
        decoded="",
        engine="",
        versions={},
        spelling=table.description.spelling,
        registered=table.registered,
    )
    found: dict[int, list[_Drawn]] = {}
    if not chat.ids:
        return found
    at = last = 0
    for each in marked_chips(encoding):
        if not each.tokens:
            found.setdefault(last, []).append(_Drawn(each, chat.is_content[last], is_learned=False, stops=False))
            continue
        if at in chat.kept:
            drawn = _Drawn(each, chat.is_content[at], bool(chat.mask[at]), at in chat.stops)
        else:
            drawn = _Drawn(Chip((), each.text, "cut"), chat.is_content[at], is_learned=False, stops=False)
        found.setdefault(at, []).append(drawn)
        at, last = at + len(each.tokens), at
    return found


def _rows(chat: Chat) -> Iterator[tuple[str, list[_Drawn | str]]]:
    """Yields the turns. Of a long conversation or turn it keeps the start and the end, with a note between."""
    drawn, turns = _drawn(chat), chat.layout.turns
    half = _MOST_TURNS // 2
    for number, (role, tokens) in enumerate(turns):
        if half <= number < len(turns) - half:
            if number == half:
                yield "…", [f"{counted(len(turns) - _MOST_TURNS, 'turn')} not drawn"]
            continue
        row = [each for at in tokens for each in drawn.get(at, [])]
        runs = groupby(row, lambda each: each.chip.kind == "cut")  # so that the place of a cut is always drawn
        yield visible(truncated(role, 16)), [each for _, run in runs for each in without_middle([*run], _MOST_CHIPS)]


def verdict(chat: Chat) -> tuple[Tone, str]:
    sentence = f"{counted(len(chat.ids), 'token')}, of which {sum(chat.mask):,} are learned"
    if chat.layout.answers:
        sentence += " by the template's marks" if chat.has_generation_marks else " by a mask worked out here"
    template = chat.layout.template
    stopping = dict.fromkeys(chat.ids[at] for at in chat.stops if at is not None)
    if chat.unstopped:
        sentence += f". Generation {'may' if chat.ok else 'would'} not stop"
    elif stopping:
        sentence += (
            f". Generation stops at {named_ids(template.tokenizer, stopping)}, as {template.stop_tokens.name} says"
        )
    if chat.findings:
        return TONES[chat.findings[0].severity], f"{sentence}."
    return "good" if stopping else "neutral", f"{sentence}."


def _response_marker(chat: Chat) -> str | None:
    if not (marker := chat.response_marker):
        return None
    [alone] = chat.layout.template.client.ids([marker], False)
    sentence = f"The response marker {quoted(marker)} has the ids {first_few(chat.response_marker_ids or [], 12)} here"
    if alone == chat.response_marker_ids:
        return f"{sentence}, and alone too."
    return f"{sentence}, but {first_few(alone or [], 12)} alone. A collator that looks for those finds no answer."


def _chips_html(row: list[_Drawn | str], look: Look) -> Iterator[Markup]:
    for each in row:
        if isinstance(each, str):
            yield tag("small", f" {each} ")
            continue
        drawn = chip_html(each.chip, raw=look.raw, ids=look.ids)
        yield _marked(drawn, of_template=not each.is_content, is_learned=each.is_learned)
        if each.stops:
            yield tag("b", f" {_STOP} ", class_="stop", style="font-size:12px;line-height:26px;white-space:pre")


def _marked(drawn: Markup, *, of_template: bool = False, is_learned: bool = False) -> Markup:
    styles = ["display:inline-block;vertical-align:top;margin-bottom:4px"]
    if of_template:
        styles.append(_OF_TEMPLATE)
    if is_learned:
        styles.append(f"border-bottom:3px solid {tint('good', 1)}")
    return tag("span", drawn, style=";".join(styles), class_="learned" if is_learned else "")


def turns_html(chat: Chat, look: Look = Look()) -> Markup:
    rows = list(_rows(chat))
    lines = []
    for role, row in rows:
        label = tag("div", role, style=f"{LABEL};flex:0 0 76px")
        chips = tag("div", *_chips_html(row, look), style=f"{CELL};flex:1 1 240px;min-width:0")
        lines.append(
            tag("div", label, chips, style=f"display:flex;flex-wrap:wrap;border-top:1px solid {LINE};padding:4px 0 0")
        )
    key = [
        _marked(chip_markup("from the template"), of_template=True),
        _marked(chip_markup("learned"), is_learned=True),
    ]
    chips_drawn = [each.chip for _, row in rows for each in row if isinstance(each, _Drawn)]
    return join([tag("div", *lines, dir="ltr", style="margin:8px 0"), legend_html(chips_drawn, *key)])


@as_html.register
def chat_html(chat: Chat, look: Look = Look()) -> Markup:
    tone, sentence = verdict(chat)
    description, marker = chat.table.description, _response_marker(chat)
    details = [
        muted(prose(marker)) if marker else "",
        code_block(truncated(chat.text, _MOST_CHARACTERS)),
        muted(provenance(description.implementation, description.versions)),
    ]
    return view(
        banner(tone, prose(sentence)),
        *map(finding_html, chat.findings[:1]),
        turns_html(chat, look),
        *map(finding_html, chat.findings[1:]),
        folded("The rendered text, and the response marker's ids" if marker else "The rendered text", *details),
    )


def _turn_lines(row: list[_Drawn | str], look: Look, paint: Paint, width: int) -> Iterator[tuple[str, str]]:
    """Yields each line of chips, with the line of marks under it."""
    of_template = [False, *(isinstance(each, _Drawn) and not each.is_content for each in row), False]
    chips = marks = ""
    for at, each in enumerate(row, 1):
        opening = "⟦" if of_template[at] and not of_template[at - 1] else ""
        closing = "⟧" if of_template[at] and not of_template[at + 1] else ""
        if isinstance(each, str):
            label, shown, mark, stop = each, each, " ", ""
        else:
            label = chip_text(each.chip, raw=look.raw)
            shown, mark, stop = paint(label, each.chip), "^" if each.is_learned else " ", "■" if each.stops else ""
        if marks and len(marks) + cell_len(label) > width:
            yield chips, marks
            chips = marks = ""
        chips += f"{opening}{shown}{stop}{closing} "
        marks += " " * len(opening) + mark * cell_len(label) + " " * len(f"{stop}{closing} ")
    yield chips, marks


@as_text.register
def chat_text(chat: Chat, look: Look = Look(), paint: Paint = unpainted) -> str:
    lines = [_verdict_text(chat), "", _turns_text(chat, look, paint)]
    if marker := _response_marker(chat):
        lines.append(indented(marker, 0))
    for finding in chat.findings:
        lines += ["", finding_text(finding)]
    return "\n".join(lines)


@as_summary.register
def _chat_summary(chat: Chat) -> str:
    return "\n\n".join([_verdict_text(chat), *map(finding_text, chat.findings), _turns_text(chat, Look(), unpainted)])


def _verdict_text(chat: Chat) -> str:
    tone, sentence = verdict(chat)
    return indented(f"{SIGNS[tone]} {sentence}", 0)


def _turns_text(chat: Chat, look: Look, paint: Paint) -> str:
    rows = list(_rows(chat))
    margin = max((cell_len(role) for role, _ in rows), default=0) + 2
    lines = []
    for role, row in rows:
        for number, (chips, marks) in enumerate(_turn_lines(row, look, paint, look.width - margin)):
            lines.append(((role if number == 0 else "").ljust(margin) + chips).rstrip())
            if marks.strip():
                lines.append((" " * margin + marks).rstrip())
    return "\n".join([*lines, "", "⟦ ⟧ from the template   ^ learned   ■ generation stops"])
