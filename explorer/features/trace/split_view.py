"""Why one word split as it did: BPE's merges as a tree, WordPiece's matches, or Unigram's scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from explorer.core.encodings import Spelling, is_whole_text, token_bytes
from explorer.core.visible import visible
from explorer.core.wording import counted
from explorer.render.chips import chip_markup
from explorer.render.markup import CODE, banner, folded, heading, join, muted, table, tag, text_table, tint, view

_MISSES_SHOWN = 4
_UNCONFIRMED = "Replaying the model's rules gave other pieces than the model did, as happens with dropout."


@dataclass(frozen=True, repr=False)
class Split:
    """All pieces are in the vocabulary's own spelling. Only the fields of this kind of model are filled."""

    model: str
    word: str
    tokens: list[str]
    ids: list[int]
    confirmed: bool  # the steps below end in the pieces that the model itself gave
    spelling: Spelling
    unknown: str | None
    shortened: bool  # only the start of a long word is explained
    symbols: Sequence[str] = ()  # BPE: before any merge
    merges: Sequence[tuple[int, str, str, str, int]] = ()  # position, left, right, result, rank from 1
    whole: bool = False  # BPE with ignore_merges
    matches: Sequence[tuple[list[str], str | None]] = ()  # WordPiece: those missing, then the one taken
    too_long: int | None = None
    splits: Sequence[list[tuple[str, float, bool]]] = ()  # Unigram, best first: piece, score, is it known

    def __repr__(self) -> str:
        return split_text(self)

    def _repr_html_(self) -> str:
        return view(split_html(self, raw=False))


def _reason(split: Split) -> str:
    if split.whole:
        return "The whole word is in the vocabulary, and with ignore_merges BPE takes it without merging."
    if split.too_long:
        return f"WordPiece gives up on any word of over {split.too_long} characters."
    if split.matches and split.matches[-1][1] is None:
        return "WordPiece found no piece to go on with, and so the whole word is unknown."
    return {
        "BPE": "BPE starts from single symbols and always applies the merge that was learned first. "
        + ("It stops when no merge joins two neighbours." if split.merges else "Here none applies."),
        "WordPiece": "From the left, WordPiece takes the longest piece that is in the vocabulary.",
        "Unigram": "Unigram takes the split whose scores (log-probabilities) have the highest sum.",
    }.get(split.model, "This model looks whole words up, and never splits one.")


@dataclass(frozen=True)
class _Speller:
    split: Split
    raw: bool

    def text(self, piece: str) -> str:
        if self.raw or piece == self.split.unknown or self.split.spelling in ("wordpiece", "suffix"):
            return visible(piece)
        return visible(token_bytes(piece, self.split.spelling).decode(errors="backslashreplace"))

    def chip(self, piece: str, is_known: bool = True) -> Markup:
        is_whole = is_whole_text(token_bytes(piece, self.split.spelling))
        kind = "unknown" if piece == self.split.unknown or not is_known else "plain" if is_whole else "partial"
        return chip_markup(self.text(piece), kind=kind, title=visible(piece))


def split_html(split: Split, *, raw: bool) -> Markup:
    speller = _Speller(split, raw)
    title = ["Why ", "the start of this word, " * split.shortened, speller.chip(split.word), " becomes "]
    parts = [heading(join([*title, *(map(speller.chip, split.tokens) if split.tokens else ["nothing"])]))]
    parts.append(muted(_reason(split)) if split.confirmed else banner("warning", _UNCONFIRMED))
    if split.merges:
        steps = (
            [step, join([speller.chip(left), " + ", speller.chip(right)]), speller.chip(result), rank]
            for step, (_, left, right, result, rank) in enumerate(split.merges, 1)
        )
        listing = table(["Step", "Joins", "Into", "Rank of the merge"], steps)
        parts += [_tree(speller), folded(f"The {counted(len(split.merges), 'merge')} in order", listing)]
    if split.matches:
        rows = (
            [step, _misses(missing, speller), speller.chip(taken) if taken else "nothing"]
            for step, (missing, taken) in enumerate(split.matches, 1)
        )
        parts.append(table(["Step", "Not in the vocabulary", "Taken"], rows))
    if split.splits:
        parts.append(table(["", "Sum", "Split, with each piece's score"], _scored(speller)))
    return join(parts)


def _tree(speller: _Speller) -> Markup:
    """A table that grows downwards: each merge's cell spans the symbols that it joins."""
    symbols = speller.split.symbols
    nodes = [(0, at, 1, symbol, "") for at, symbol in enumerate(symbols)]  # level, start, width, piece, note
    tops = list(nodes)
    for step, (at, _, _, result, rank) in enumerate(speller.split.merges, 1):
        left, right = tops[at : at + 2]
        nodes.append((max(left[0], right[0]) + 1, left[1], left[2] + right[2], result, f"{step}|{rank}"))
        tops[at : at + 2] = nodes[-1:]
    rows = []
    for level in range(max(node[0] for node in nodes) + 1):
        cells, at = [], 0
        for node in sorted(node for node in nodes if node[0] == level):
            _, start, width, piece, note = node
            cells += [tag("td", style="border:0;padding:0")] * (start - at)
            cells.append(_node(speller.text(piece), width, note, is_token=node in tops))
            at = start + width
        rows.append(tag("tr", *cells, style="border:0;background:none"))
    style = "border-collapse:separate;border-spacing:3px;border:0;margin:0;width:auto;table-layout:auto"
    tree = tag("div", tag("table", *rows, style=style), class_="tree", dir="ltr", style="overflow-x:auto")
    return join([tree, muted("Read downwards. Numbers give the order; bold boxes are the final tokens.")])


def _node(text: str, width: int, note: str, is_token: bool) -> Markup:
    step, _, rank = note.partition("|")
    edge = f"2px solid {tint('blue', 1)}" if is_token else f"1px solid {tint('neutral', 0.4)}"
    paint = tint("blue", 0.16) if is_token else tint("neutral", 0.08)
    label = tag("code", text, style=f"{CODE};background:none;padding:0;white-space:pre")
    return tag(
        "td",
        tag("b", label) if is_token else label,
        tag("sub", " ", step, style="font-size:10px;opacity:.8") if step else "",
        colspan=width,
        title=f"step {step}: merge of rank {rank}" if step else "",
        style=f"border:{edge};border-radius:5px;background:{paint};padding:2px 8px;text-align:center;"
        "white-space:nowrap",
    )


def _shortlist(missing: list[str]) -> list[str | None]:
    """The longest and the shortest few, with None for those between."""
    return [*missing] if len(missing) <= _MISSES_SHOWN else [*missing[:2], None, *missing[-2:]]


def _misses(missing: list[str], speller: _Speller) -> Markup:
    style = f"{CODE};background:none;opacity:.8"
    drawn = (tag("del", tag("code", speller.text(p), style=style)) if p else "…" for p in _shortlist(missing))
    return join(drawn, " &ensp;")


def _scored(speller: _Speller) -> list[list[object]]:
    def scored(piece: str, score: float, is_known: bool) -> Markup:
        number = tag("small", f"{score:.2f} ", style="opacity:.75")
        return tag("span", speller.chip(piece, is_known), number, style="display:inline-block;margin-right:6px")

    return [
        ["" if at else "✓ taken", f"{sum(s for _, s, _ in split):.2f}", join(scored(*e) for e in split)]
        for at, split in enumerate(speller.split.splits)
    ]


def split_text(split: Split) -> str:
    spell = _Speller(split, raw=False).text
    rows: list[list[object]] = [
        [step, f"{spell(left)} + {spell(right)}", f"→ {spell(result)}", f"rank {rank:,}"]
        for step, (_, left, right, result, rank) in enumerate(split.merges, 1)
    ]
    for missing, taken in split.matches:
        tried = " ".join(spell(piece) if piece else "…" for piece in _shortlist(missing))
        rows.append([spell(taken) if taken else "nothing", f"not in the vocabulary: {tried}" * bool(missing)])
    rows += [
        [f"{sum(s for _, s, _ in each):.2f}", " ".join(f"{spell(p)} ({s:.2f})" for p, s, _ in each)]
        for each in split.splits
    ]
    title = f"{spell(split.word)}{'…' * split.shortened} → {' '.join(map(spell, split.tokens))}"
    return "\n".join([title, _reason(split) if split.confirmed else _UNCONFIRMED, text_table(rows)]).rstrip()
