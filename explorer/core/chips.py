"""Tokens grouped for drawing, and lined up with the text and with each other.

A chip is one token, or the several that make up a character. Lining up finds lost and invented spaces. Slow
tokenizers give no offsets, so it is done on the tokens alone, alike for every engine.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix

from explorer.core.encodings import Encoding, Spelling, Token, is_whole_text

_MOST_CUT = 8  # chips of what truncation cut from a text


@dataclass(frozen=True)
class Chip:
    """One token, or the several that make up a character. With none, it is swallowed whitespace or cut text."""

    tokens: tuple[Token, ...]
    text: str
    kind: str
    invented: frozenset[int] = frozenset()  # positions in `text`


def chips_of(tokens: Iterable[Token]) -> list[Chip]:
    """Joins the tokens that split a character, so that it reads as one."""
    chips: list[Chip] = []
    pending: list[Token] = []
    cached: dict[int, Chip] = {}  # a repeated token is one object, and needs only one chip
    for token in tokens:
        if token.kind == "partial":
            pending.append(token)
            if is_whole_text(b"".join(part.data for part in pending)):
                chips.append(_join(pending))
                pending = []
            continue
        if pending:
            chips.append(_join(pending))
            pending = []
        if id(token) not in cached:
            cached[id(token)] = Chip((token,), token.text, token.kind)
        chips.append(cached[id(token)])
    if pending:
        chips.append(_join(pending))
    return chips


def _join(tokens: list[Token]) -> Chip:
    return Chip(tuple(tokens), b"".join(token.data for token in tokens).decode(errors="backslashreplace"), "partial")


class Column(NamedTuple):
    cells: list[list[Chip]]  # one for each row
    same: bool


class _Gap(NamedTuple):
    """The whitespace between two visible characters: its span in what the tokens spell, and what was typed there."""

    start: int
    end: int
    typed: str


def marked_chips(encoding: Encoding) -> list[Chip]:
    """Returns the chips with invented whitespace marked, and more for swallowed whitespace and cut tokens."""
    pieces, whole = encoding.pieces, encoding.whole or encoding
    chips: list[Chip] = []
    position = 0
    for text, span, whole_span in zip(encoding.texts, encoding.spans, whole.spans, strict=True):
        chips += chips_of(pieces[position : span.start])
        position = span.start + len(span)
        kept = pieces[span.start : position]
        if len(whole_span) > len(span):
            chips += _mark_with_cut(kept, whole.pieces[whole_span.start : whole_span.stop], text, encoding)
        else:
            chips += _mark(chips_of(kept), text, encoding.spelling)
    return chips + chips_of(pieces[position:])


def _mark_with_cut(kept: list[Token], whole: list[Token], text: str, encoding: Encoding) -> list[Chip]:
    """Marks a truncated text's chips. The cut tokens are lined up too, or their spaces would seem swallowed."""
    cuts_left = encoding.truncation_side == "left"
    if cuts_left:
        chips = _mark(chips_of(whole[: len(whole) - len(kept)]) + chips_of(kept), text, encoding.spelling)
        chips.reverse()
    else:
        chips = _mark(chips_of(kept) + chips_of(whole[len(kept) :]), text, encoding.spelling)
    count = tokens = 0
    while tokens < len(kept):
        tokens += len(chips[count].tokens)
        count += 1
    cut = [chip.text for chip in chips[count:] if chip.tokens]
    if len(cut) > _MOST_CUT:
        cut = [*cut[: _MOST_CUT - 1], "…"]
    shown = chips[:count] + [Chip((), each, "cut") for each in cut]
    return shown[::-1] if cuts_left else shown


def _mark(chips: list[Chip], text: str, spelling: Spelling) -> list[Chip]:
    """Returns the chips of one text, with its invented and swallowed whitespace marked."""
    if "".join([chip.text for chip in chips]) == text:
        return chips
    spelled, origins = _spell(chips, text)
    swallowed: dict[int, str] = {}  # by the index of the chip that follows
    for start, end, typed in _align_gaps(spelled, _replace_unknowns(text, spelled)):
        kept = spelled[start:end]
        if spelling in ("wordpiece", "suffix") and not kept and 0 < start < len(spelled):
            typed = typed.removesuffix(" ")  # in those vocabularies a word's edge stands for one space
        if kept == typed:
            continue
        common_suffix = Postfix.similarity(kept, typed)
        for index, offset in origins[start : end - common_suffix]:
            chips[index] = replace(chips[index], invented=chips[index].invented | {offset})
        if lost := typed[: len(typed) - common_suffix]:
            index = len(chips)
            if start < len(spelled):
                index, _ = origins[start]
            swallowed[index] = swallowed.get(index, "") + lost
    for index in sorted(swallowed, reverse=True):
        chips.insert(index, Chip((), swallowed[index], "swallowed"))
    return chips


def _spell(chips: list[Chip], text: str) -> tuple[str, list[tuple[int, int]]]:
    """Returns what the chips spell, and for each character of that, its chip's index and its offset there."""
    characters = []
    origins = []
    for index, chip in enumerate(chips):
        replaces_text = chip.kind == "unknown" and chip.text not in text
        for offset, character in enumerate("�" if replaces_text else chip.text):
            characters.append(character)
            origins.append((index, offset))
    return "".join(characters), origins


def _replace_unknowns(text: str, spelled: str) -> str:
    """Returns the text with one replacement character for each run that an unknown token stands for.

    >>> _replace_unknowns("a 東京 b", spelled=" a � b")
    'a � b'
    """
    lost = {character for character in set(text) if not character.isspace()} - set(spelled + spelled.upper())
    if not lost or "�" not in spelled:
        return text
    return re.sub(f"[{re.escape(''.join(lost))}]+", "�", text)


def _align_gaps(spelled: str, typed: str) -> list[_Gap]:
    """Returns the gaps of `spelled`, each with the gap of `typed` between the same visible characters.

    Here the tokens invent a space before "a", and keep one of the two after it:

    >>> _align_gaps(spelled=" a b", typed="A  b")
    [_Gap(start=0, end=1, typed=''), _Gap(start=2, end=3, typed='  '), _Gap(start=4, end=4, typed='')]
    """
    spelled_edges, spelled_visible = _find_visible(spelled)
    typed_edges, typed_visible = _find_visible(typed)
    # From an index into `spelled_edges` to one into `typed_edges`. The texts' two ends always match.
    matches = {0: 0, len(spelled_edges) - 1: len(typed_edges) - 1}
    for left, right in _match_indices(spelled_visible, typed_visible, ("equal", "replace")).items():
        matches[left + 1] = right + 1
    gaps = []
    for left, right in sorted(matches.items()):
        # Beside a character that was dropped or expanded, it cannot be told which gaps belong together.
        if matches.get(left + 1) == right + 1:
            whitespace = typed[typed_edges[right] + 1 : typed_edges[right + 1]]
            gaps.append(_Gap(spelled_edges[left] + 1, spelled_edges[left + 1], whitespace))
    return gaps


def _find_visible(text: str) -> tuple[list[int], str]:
    """Returns the visible characters' positions, with one more at each end, and their lower-case text.

    >>> _find_visible("A b")
    ([-1, 0, 2, 3], 'ab')
    """
    positions = [position for position, character in enumerate(text) if not character.isspace()]
    lowered = "".join(text[position].lower()[0] for position in positions)  # "İ" lowers to two characters
    return [-1, *positions, len(text)], lowered


def columns(rows: list[list[Chip]]) -> list[Column]:
    """Returns a column for each chip that all rows share, and one for each stretch where they differ."""
    numbers: dict[Hashable, int] = {}

    def number_of(chip: Chip) -> int:
        ids = tuple(token.id for token in chip.tokens)
        return numbers.setdefault(ids or chip.text, len(numbers))

    numbered = [[number_of(chip) for chip in row] for row in rows]
    if all(row == numbered[0] for row in numbered):
        return [Column([[chip] for chip in chips], same=True) for chips in zip(*rows, strict=True)]
    matches = [_match_indices(numbered[0], row, ("equal",)) for row in numbered]
    shared = []  # for each chip that all rows share, its index in each row
    for index in matches[0]:
        if all(index in match for match in matches):
            shared.append([match[index] for match in matches])
    found = []
    starts = [0] * len(rows)
    row_ends = [len(row) for row in rows]
    for ends in [*shared, row_ends]:
        if ends != starts:
            cells = [row[start:end] for row, start, end in zip(rows, starts, ends, strict=True)]
            found.append(Column(cells, same=False))
        if ends != row_ends:
            found.append(Column([[row[end]] for row, end in zip(rows, ends, strict=True)], same=True))
        starts = [end + 1 for end in ends]
    return found


def _match_indices(left: Sequence[Hashable], right: Sequence[Hashable], operations: tuple[str, ...]) -> dict[int, int]:
    """Maps indices of `left` to those of `right`, where the shortest edit script has one of the operations.

    >>> _match_indices("cat", "scab", ("equal",))
    {0: 1, 1: 2}
    """
    matches: dict[int, int] = {}
    # The hint makes it linear for sequences that are nearly equal.
    for operation, start, end, right_start, right_end in Levenshtein.opcodes(left, right, score_hint=8).as_list():
        if operation in operations:
            matches.update(zip(range(start, end), range(right_start, right_end), strict=True))
    return matches
