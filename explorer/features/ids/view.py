"""A row of ids as chips, with its padding and masked labels shaded, and its stream beside each id's own text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from markupsafe import Markup
from rich.cells import cell_len

from explorer.core.chips import Chip, chips_of
from explorer.core.display import as_html, as_summary, as_text, visible
from explorer.core.encodings import provenance
from explorer.core.rows import IGNORED
from explorer.core.wording import counted, indented, listed, truncated
from explorer.features.ids.faults import LEARNS_OTHERS, find_masked_stops
from explorer.features.ids.result import DecodedBatch, DecodedRow
from explorer.probing.view import finding_html, finding_text
from explorer.render.chips import chip, chip_html, chip_markup, chip_text, chips_html, legend_html
from explorer.render.layout import LABEL, Look, without_middle
from explorer.render.markup import (
    SIGNS,
    Tone,
    banner,
    card,
    code_block,
    folded,
    hatching,
    join,
    muted,
    table,
    tag,
    text_table,
    tint,
    view,
)

_MOST_CHIPS = 160  # of one stretch
_MOST_STRETCHES = 40
_MOST_ROWS = 8
_MOST_STEPS = 12
_MOST_CHARACTERS = 5000

Use = Literal["plain", "learned", "masked", "masked EOS", "learned prompt", "padding", "learned padding", "cut"]
_STYLES: dict[Use, str] = {
    "plain": "",
    "learned": f"border-bottom:3px solid {tint('good', 1)}",
    "masked": f"background:{tint('neutral', 0.3)};opacity:.7",
    "masked EOS": f"background:{tint('neutral', 0.3)};outline:2px solid {tint('bad', 1)}",
    "learned prompt": f"border-bottom:3px dotted {tint('bad', 1)}",
    "padding": f"{hatching('neutral', 0.5)};opacity:.7",
    "learned padding": f"{hatching('neutral', 0.5)};border-bottom:3px dotted {tint('bad', 1)}",
    "cut": f"border-top:2px dashed {tint('bad', 1)};opacity:.5",
}
_CLASS = f"border-top:3px solid {tint('good', 1)}"
_MEANINGS: dict[Use, str] = {"masked": f"label {IGNORED}", "cut": "past the limit"}


class _Stretch(NamedTuple):
    use: Use
    parts: list[Chip | str]  # a string says what is left out


def _uses(row: DecodedRow) -> Iterator[Use]:
    facts, ends = row.facts, set(find_masked_stops(row.facts).tolist())
    blames_prompt = any(finding.code == LEARNS_OTHERS for finding in row.findings)
    for at, token_id in enumerate(row.ids):
        if at in ends:
            yield "masked EOS"
        elif row.is_padding[at]:
            yield "learned padding" if facts.learned[at] else "padding"
        elif facts.cut[at]:
            yield "cut"
        elif row.is_masked[at] or token_id == IGNORED:
            yield "masked"
        elif blames_prompt and facts.of_others[at]:
            yield "learned prompt"
        else:
            yield "plain" if row.labels is None else "learned"


def _stretches(row: DecodedRow) -> list[_Stretch]:
    stretches = []
    for use, run in groupby(zip(_uses(row), row.pieces, strict=True), lambda pair: pair[0]):
        chips = chips_of(piece for _, piece in run)
        if len(chips) > 3 and len(set(chips)) == 1:
            stretches.append(_Stretch(use, [chips[0], f"×{len(chips):,}"]))
        else:
            stretches.append(_Stretch(use, without_middle(chips, _MOST_CHIPS)))
    if len(stretches) > _MOST_STRETCHES:
        stretches[_MOST_STRETCHES // 2 : -_MOST_STRETCHES // 2] = [_Stretch("plain", ["… the middle is not drawn …"])]
    return stretches


def _verdict(rows: Sequence[DecodedRow]) -> tuple[Tone, str]:
    noun = "labelled" if rows[0].facts.task == "classes" else "learned"
    counts = [] if rows[0].labels is None else [f"{sum(row.is_masked.count(False) for row in rows):,} {noun}"]
    if padding := sum(sum(row.is_padding) for row in rows):
        counts.append(f"{padding:,} of padding")
    sentence = ", with ".join(filter(None, [counted(sum(len(row.ids) for row in rows), "id"), listed(counts)]))
    faulty = sum(bool(row.findings) for row in rows)
    if len(rows) > 1:
        sentence = f"{counted(len(rows), 'row')}, together {sentence}" + (
            f". There are warnings for {faulty:,}" if faulty else ""
        )
    return "warning" if faulty else "neutral", f"{sentence}."


def _choose_rows(batch: DecodedBatch) -> tuple[list[tuple[int, DecodedRow]], str]:
    """Returns the rows to draw by their numbers, those with a warning before the others, and a note on the rest."""
    chosen = sorted(enumerate(batch.rows, 1), key=lambda pair: not pair[1].findings)[:_MOST_ROWS]
    rest = len(batch.rows) - len(chosen)
    return chosen, f"{counted(rest, 'other row')} not drawn." if rest else ""


def _stream_differences(row: DecodedRow) -> tuple[str, list[tuple[int, int, str, str]]]:
    """Returns a sentence, and the first steps at which decoding id by id differs from the stream."""
    steps = zip(range(len(row.ids)), row.ids, row.stream, row.id_by_id, strict=True)
    differing = [(at, token_id, streamed, alone) for at, token_id, streamed, alone in steps if streamed != alone]
    if not differing:
        return "Decoding id by id gives the same pieces as a stream.", []
    return f"Decoding id by id differs from a stream at {counted(len(differing), 'id')}.", differing[:_MOST_STEPS]


def _marked(drawn: Markup, use: Use) -> Markup:
    style = f"display:inline-block;vertical-align:top;margin-bottom:4px;{_STYLES[use]}"
    return tag("span", drawn, class_=use.replace(" ", "-"), style=style)


def _words_html(row: DecodedRow, look: Look) -> Iterator[Markup]:
    for word in without_middle(row.words, _MOST_CHIPS):
        if isinstance(word, str):
            yield tag("small", f" {word} ")
            continue
        label = tag(
            "div",
            word[1] or "\xa0",
            style=f"font-size:12px;font-weight:600;text-align:center;{_CLASS if word[1] else ''}",
        )
        chips = chips_html(chips_of(word[0]), raw=look.raw, ids=look.ids)
        yield tag(
            "span", chips, label, class_="word", style="display:inline-block;vertical-align:top;margin:0 4px 4px 0"
        )


def tokens_html(row: DecodedRow, look: Look = Look()) -> Markup:
    """Returns the row's chips and their key."""
    if row.facts.task == "classes":
        return tag("div", *_words_html(row, look), dir="ltr", style="margin:8px 0")
    stretches = _stretches(row)
    drawn = [
        tag("small", f" {part} ")
        if isinstance(part, str)
        else _marked(chip_html(part, raw=look.raw, ids=look.ids), use)
        for use, parts in stretches
        for part in parts
    ]
    used = {use for use, _ in stretches} - {"plain"}
    key = [_marked(chip_markup(_MEANINGS.get(use, use)), use) for use in _STYLES if use in used]
    legend = legend_html((part for _, parts in stretches for part in parts if isinstance(part, Chip)), *key)
    return join([tag("div", *drawn, dir="ltr", style="margin:8px 0"), legend])


@as_html.register
def ids_html(result: DecodedRow | DecodedBatch, look: Look = Look()) -> Markup:
    if isinstance(result, DecodedRow):
        return _row_html(result, look)
    chosen, rest = _choose_rows(result)
    cards = (
        card(tag("div", f"Row {number}", style=LABEL), *map(finding_html, row.findings), tokens_html(row, look))
        for number, row in chosen
    )
    return view(banner(*_verdict(result.rows)), *cards, muted(rest))


def _row_html(row: DecodedRow, look: Look) -> Markup:
    sentence, steps = _stream_differences(row)
    rows = [(at, str(each), *(chip(text) if text else "nothing" for text in texts)) for at, each, *texts in steps]
    texts = [("As a stream", row.stream), ("Id by id", row.id_by_id)]
    joined = [join([muted(name), code_block(truncated("".join(pieces), _MOST_CHARACTERS))]) for name, pieces in texts]
    description = row.table.description
    return view(
        banner(*_verdict([row])),
        *map(finding_html, row.findings),
        tokens_html(row, look),
        folded(
            "The decoded text",
            code_block(truncated(row.text, _MOST_CHARACTERS)),
            muted(provenance(description.implementation, description.versions)),
        ),
        folded(sentence, *joined, table(["Position", "Id", "Stream", "Id by id"], rows)) if steps else muted(sentence),
    )


def _word_lines(row: DecodedRow, look: Look) -> Iterator[str]:
    """Yields each line of words, and under it the line of their classes."""
    words = classes = ""
    for word in without_middle(row.words, _MOST_CHIPS):
        pieces, label = ([], "") if isinstance(word, str) else word
        shown = " ".join(chip_text(each, raw=look.raw) for each in chips_of(pieces)) or str(word)
        width = max(cell_len(shown), cell_len(label)) + 2
        if words and cell_len(words) + width > look.width:
            yield from (words.rstrip(), classes.rstrip())
            words = classes = ""
        words += shown + " " * (width - cell_len(shown))
        classes += label + " " * (width - cell_len(label))
    yield from (words.rstrip(), classes.rstrip())


def _token_lines(row: DecodedRow, look: Look) -> Iterator[str]:
    if row.facts.task == "classes":
        yield from _word_lines(row, look)
        return
    stretches = _stretches(row)
    margin = max(len(use) + 2 if use != "plain" else 0 for use, _ in stretches)
    for use, parts in stretches:
        labels = " ".join(part if isinstance(part, str) else chip_text(part, raw=look.raw) for part in parts)
        yield ("" if use == "plain" else use).ljust(margin) + indented(labels, margin)[margin:]


@as_text.register
def _row_text(row: DecodedRow, look: Look = Look()) -> str:
    tone, verdict = _verdict([row])
    sentence, steps = _stream_differences(row)
    lines = [f"{SIGNS[tone]} {verdict}", "", *_token_lines(row, look), "", sentence]
    if steps:
        rows = [(at, str(each), *(visible(text) or "nothing" for text in texts)) for at, each, *texts in steps]
        lines.append(text_table([("position", "id", "stream", "id by id"), *rows]))
    for finding in row.findings:
        lines += ["", finding_text(finding)]
    return "\n".join(lines)


@as_summary.register
def _row_summary(row: DecodedRow) -> str:
    tone, verdict = _verdict([row])
    tokens = "\n".join(_token_lines(row, Look()))
    return "\n\n".join([f"{SIGNS[tone]} {verdict}", *map(finding_text, row.findings), tokens])


@as_text.register
def _batch_text(batch: DecodedBatch, look: Look = Look()) -> str:
    tone, verdict = _verdict(batch.rows)
    chosen, rest = _choose_rows(batch)
    lines = [f"{SIGNS[tone]} {verdict}"]
    for number, row in chosen:
        lines += ["", f"Row {number}", *_token_lines(row, look), *map(finding_text, row.findings)]
    return "\n".join([*lines, "", rest]).rstrip()
