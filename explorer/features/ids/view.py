"""A row of ids as chips, with its padding and masked labels shaded, and its stream beside each id's own text."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from markupsafe import Markup

from explorer.core.chips import Chip, chips_of
from explorer.core.display import as_html, as_text, visible
from explorer.core.encodings import provenance
from explorer.core.rows import IGNORED
from explorer.core.wording import counted, indented, listed, truncated
from explorer.features.ids.faults import masked_ends
from explorer.features.ids.result import DecodedRow
from explorer.probing.view import finding_html, finding_text
from explorer.render.chips import chip, chip_html, chip_markup, chip_text, legend_html
from explorer.render.layout import Look, without_middle
from explorer.render.markup import (
    SIGNS,
    Tone,
    banner,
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
_MOST_STEPS = 12
_MOST_CHARACTERS = 5000

Use = Literal["plain", "learned", "masked", "masked EOS", "padding"]
_STYLES: dict[Use, str] = {
    "plain": "",
    "learned": f"border-bottom:3px solid {tint('good', 1)}",
    "masked": f"background:{tint('neutral', 0.3)};opacity:.7",
    "masked EOS": f"background:{tint('neutral', 0.3)};outline:2px solid {tint('bad', 1)}",
    "padding": f"{hatching('neutral', 0.5)};opacity:.7",
}
_MEANINGS: dict[Use, str] = {"masked": f"label {IGNORED}"}


class _Stretch(NamedTuple):
    use: Use
    parts: list[Chip | str]  # a string says what is left out


def _uses(row: DecodedRow) -> Iterator[Use]:
    ends = set(masked_ends(row))
    for at, token_id in enumerate(row.ids):
        if at in ends:
            yield "masked EOS"
        elif row.is_padding[at]:
            yield "padding"
        elif row.is_masked[at] or token_id == IGNORED:
            yield "masked"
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


def _verdict(row: DecodedRow) -> tuple[Tone, str]:
    counts = [] if row.labels is None else [f"{row.is_masked.count(False):,} learned"]
    if any(row.is_padding):
        counts.append(f"{sum(row.is_padding):,} of padding")
    sentence = ", with ".join(filter(None, [counted(len(row.ids), "id"), listed(counts)]))
    return "warning" if row.warnings else "neutral", f"{sentence}."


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


@as_html.register
def row_html(row: DecodedRow, look: Look = Look()) -> Markup:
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
    sentence, steps = _stream_differences(row)
    rows = [(at, str(each), *(chip(text) if text else "nothing" for text in texts)) for at, each, *texts in steps]
    texts = [("As a stream", row.stream), ("Id by id", row.id_by_id)]
    joined = [join([muted(name), code_block(truncated("".join(pieces), _MOST_CHARACTERS))]) for name, pieces in texts]
    description = row.table.description
    return view(
        banner(*_verdict(row)),
        tag("div", *drawn, dir="ltr", style="margin:8px 0"),
        legend_html((part for _, parts in stretches for part in parts if isinstance(part, Chip)), *key),
        *map(finding_html, row.findings),
        folded(
            "The decoded text",
            code_block(truncated(row.text, _MOST_CHARACTERS)),
            muted(provenance(description.implementation, description.versions)),
        ),
        folded(sentence, *joined, table(["Position", "Id", "Stream", "Id by id"], rows)) if steps else muted(sentence),
    )


@as_text.register
def row_text(row: DecodedRow, look: Look = Look()) -> str:
    tone, verdict = _verdict(row)
    lines = [f"{SIGNS[tone]} {verdict}", ""]
    stretches = _stretches(row)
    margin = max(len(use) + 2 if use != "plain" else 0 for use, _ in stretches)
    for use, parts in stretches:
        labels = " ".join(part if isinstance(part, str) else chip_text(part, raw=look.raw) for part in parts)
        lines.append(("" if use == "plain" else use).ljust(margin) + indented(labels, margin)[margin:])
    sentence, steps = _stream_differences(row)
    lines += ["", sentence]
    if steps:
        rows = [(at, str(each), *(visible(text) or "nothing" for text in texts)) for at, each, *texts in steps]
        lines.append(text_table([("position", "id", "stream", "id by id"), *rows]))
    for finding in row.findings:
        lines += ["", finding_text(finding)]
    return "\n".join(lines)
