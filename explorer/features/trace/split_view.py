"""Why one word split as it did: BPE's merges as a tree, WordPiece's matches, or Unigram's scores."""

from typing import NamedTuple

from markupsafe import Markup

from explorer.core.display import as_html, as_text, visible
from explorer.core.encodings import is_whole_text, token_bytes
from explorer.core.wording import counted
from explorer.engines.protocol import ScoredPiece
from explorer.features.trace.result import Split
from explorer.render.chips import chip_markup
from explorer.render.markup import CODE, banner, folded, heading, join, muted, table, tag, text_table, tint, view

_MISSES_SHOWN = 4
_UNCONFIRMED = "Replaying the model's rules gave other pieces than the model did, as happens with dropout."


class _TreeNode(NamedTuple):
    level: int  # 0 for a symbol; a merge is one below the lower of the two nodes that it joins
    start: int  # in symbols
    width: int
    piece: str
    step: int = 0  # of the merge that made it, from 1
    rank: int = 0


@as_html.register
def split_html(split: Split) -> Markup:
    return view(split_part(split, raw=False))


@as_text.register
def split_text(split: Split) -> str:
    def spelled(piece: str) -> str:
        return _spelled(split, piece, raw=False)

    rows: list[list[object]] = []
    for step, merge in enumerate(split.merges, 1):
        joins = f"{spelled(merge.left)} + {spelled(merge.right)}"
        rows.append([step, joins, f"→ {spelled(merge.result)}", f"rank {merge.rank:,}"])
    for match in split.matches:
        taken = spelled(match.taken) if match.taken else "nothing"
        missing = " ".join(spelled(piece) if piece else "…" for piece in _first_and_last(match.missing))
        rows.append([taken, f"not in the vocabulary: {missing}" if match.missing else ""])
    for pieces in split.splits:
        rows.append([_total_score(pieces), " ".join(f"{spelled(each.piece)} ({each.score:.2f})" for each in pieces)])
    word = spelled(split.word) + ("…" if split.shortened else "")
    title = f"{word} → {' '.join(map(spelled, split.tokens))}"
    return "\n".join([title, _reason(split) if split.confirmed else _UNCONFIRMED, text_table(rows)]).rstrip()


def split_part(split: Split, *, raw: bool) -> Markup:
    opening = "Why the start of this word, " if split.shortened else "Why "
    tokens = join(_chip(split, token, raw) for token in split.tokens) or "nothing"
    parts = [
        heading(join([opening, _chip(split, split.word, raw), " becomes ", tokens])),
        muted(_reason(split)) if split.confirmed else banner("warning", _UNCONFIRMED),
    ]
    if split.merges:
        parts += [_merge_tree(split, raw), _merges_table(split, raw)]
    if split.matches:
        parts.append(_matches_table(split, raw))
    if split.splits:
        parts.append(_scores_table(split, raw))
    return join(parts)


def _reason(split: Split) -> str:
    if split.whole:
        return "The whole word is in the vocabulary, and with ignore_merges BPE takes it without merging."
    if split.too_long:
        return f"WordPiece gives up on any word of over {split.too_long} characters."
    if split.matches and split.matches[-1].taken is None:
        return "WordPiece found no piece to go on with, and so the whole word is unknown."
    if split.model == "BPE":
        ending = "It stops when no merge joins two neighbours." if split.merges else "Here none applies."
        return f"BPE starts from single symbols and always applies the merge that was learned first. {ending}"
    if split.model == "WordPiece":
        return "From the left, WordPiece takes the longest piece that is in the vocabulary."
    if split.model == "Unigram":
        return "Unigram takes the split whose scores (log-probabilities) have the highest sum."
    return "This model looks whole words up, and never splits one."


def _spelled(split: Split, piece: str, raw: bool) -> str:
    """The marks ## and </w> always stay, since they are part of why a piece matched."""
    if raw or piece == split.unknown or split.spelling in ("wordpiece", "suffix"):
        return visible(piece)
    return visible(token_bytes(piece, split.spelling).decode(errors="backslashreplace"))


def _chip(split: Split, piece: str, raw: bool, *, is_known: bool = True) -> Markup:
    if piece == split.unknown or not is_known:
        kind = "unknown"
    elif is_whole_text(token_bytes(piece, split.spelling)):
        kind = "plain"
    else:
        kind = "partial"
    return chip_markup(_spelled(split, piece, raw), kind=kind, title=visible(piece))


def _merges_table(split: Split, raw: bool) -> Markup:
    rows = []
    for step, merge in enumerate(split.merges, 1):
        joins = join([_chip(split, merge.left, raw), " + ", _chip(split, merge.right, raw)])
        rows.append([step, joins, _chip(split, merge.result, raw), merge.rank])
    listing = table(["Step", "Joins", "Into", "Rank of the merge"], rows)
    return folded(f"The {counted(len(split.merges), 'merge')} in order", listing)


def _merge_tree(split: Split, raw: bool) -> Markup:
    """Returns a table that grows downwards: each merge's cell spans the symbols that it joins."""
    nodes = [_TreeNode(0, start, 1, symbol) for start, symbol in enumerate(split.symbols)]
    roots = list(nodes)  # the nodes that no merge has joined yet
    for step, merge in enumerate(split.merges, 1):
        pair = slice(merge.position, merge.position + 2)
        left, right = roots[pair]
        level = max(left.level, right.level) + 1
        merged = _TreeNode(level, left.start, left.width + right.width, merge.result, step, merge.rank)
        nodes.append(merged)
        roots[pair] = [merged]
    rows = []
    for level in range(max(node.level for node in nodes) + 1):
        cells = []
        column = 0
        for node in sorted(node for node in nodes if node.level == level):
            cells += [tag("td", style="border:0;padding:0")] * (node.start - column)
            cells.append(_node_html(node, _spelled(split, node.piece, raw), is_token=node in roots))
            column = node.start + node.width
        rows.append(tag("tr", *cells, style="border:0;background:none"))
    style = "border-collapse:separate;border-spacing:3px;border:0;margin:0;width:auto;table-layout:auto"
    tree = tag("div", tag("table", *rows, style=style), class_="tree", dir="ltr", style="overflow-x:auto")
    return join([tree, muted("Read downwards. Numbers give the order; bold boxes are the final tokens.")])


def _node_html(node: _TreeNode, text: str, *, is_token: bool) -> Markup:
    border = f"2px solid {tint('blue', 1)}" if is_token else f"1px solid {tint('neutral', 0.4)}"
    background = tint("blue", 0.16) if is_token else tint("neutral", 0.08)
    label = tag("code", text, style=f"{CODE};background:none;padding:0;white-space:pre")
    return tag(
        "td",
        tag("b", label) if is_token else label,
        tag("sub", " ", node.step, style="font-size:10px;opacity:.8") if node.step else "",
        colspan=node.width,
        title=f"step {node.step}: merge of rank {node.rank}" if node.step else "",
        style=f"border:{border};border-radius:5px;background:{background};padding:2px 8px;text-align:center;"
        "white-space:nowrap",
    )


def _matches_table(split: Split, raw: bool) -> Markup:
    def struck_out(piece: str) -> Markup:
        return tag("del", tag("code", _spelled(split, piece, raw), style=f"{CODE};background:none;opacity:.8"))

    rows = []
    for step, match in enumerate(split.matches, 1):
        missing = [struck_out(piece) if piece else "…" for piece in _first_and_last(match.missing)]
        taken = _chip(split, match.taken, raw) if match.taken else "nothing"
        rows.append([step, join(missing, " &ensp;"), taken])
    return table(["Step", "Not in the vocabulary", "Taken"], rows)


def _first_and_last(missing: list[str]) -> list[str | None]:
    """Returns the candidates to show, with the middle of a long list left out.

    >>> _first_and_last(["tokens", "token", "toke", "tok", "to"])
    ['tokens', 'token', None, 'tok', 'to']
    """
    if len(missing) <= _MISSES_SHOWN:
        return list(missing)
    return [*missing[:2], None, *missing[-2:]]


def _scores_table(split: Split, raw: bool) -> Markup:
    def piece_html(scored: ScoredPiece) -> Markup:
        chip = _chip(split, scored.piece, raw, is_known=scored.is_known)
        score = tag("small", f"{scored.score:.2f} ", style="opacity:.75")
        return tag("span", chip, score, style="display:inline-block;margin-right:6px")

    rows = [
        ["✓ taken" if number == 0 else "", _total_score(pieces), join(map(piece_html, pieces))]
        for number, pieces in enumerate(split.splits)
    ]
    return table(["", "Sum", "Split, with each piece's score"], rows)


def _total_score(pieces: list[ScoredPiece]) -> str:
    return f"{sum(piece.score for piece in pieces):.2f}"
