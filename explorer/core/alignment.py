"""Line tokens up with the text, to find lost and invented spaces, and with each other.

Slow tokenizers give no offsets, so both are done on the tokens alone, alike for every engine.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix

from explorer.core.chips import Chip, chips_of
from explorer.core.encodings import Encoding


class Column(NamedTuple):
    cells: list[list[Chip]]  # one for each row
    same: bool


def _opcodes(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[tuple[str, int, int, int, int]]:
    # The hint makes it linear for sequences that are nearly equal.
    return Levenshtein.opcodes(left, right, score_hint=8).as_list()


def marked_chips(encoding: Encoding) -> list[Chip]:
    """The chips, with invented whitespace marked and swallowed whitespace put back as chips of its own."""
    chips = chips_of(encoding.pieces)
    before, after = encoding.automatic
    if "".join([drawn.text for drawn in chips[before : len(chips) - after]]) == encoding.text:
        return chips
    letters = [
        (index, offset, letter)
        for index, drawn in enumerate(chips)
        if not drawn.tokens[0].automatic
        for offset, letter in enumerate("�" if _is_stand_in(drawn, encoding.text) else drawn.text)
    ]
    spelled = "".join(letter for *_, letter in letters)
    after_text = len(chips) - after
    swallowed: dict[int, str] = {}
    for (start, end), typed in _facing_gaps(spelled, _with_stand_ins(encoding.text, spelled)):
        kept = spelled[start:end]
        if encoding.spelling in ("wordpiece", "suffix") and not kept and 0 < start < len(letters):
            typed = typed.removesuffix(" ")  # in those vocabularies a word's edge stands for one space
        if kept == typed:
            continue
        shared = Postfix.similarity(kept, typed)
        for index, offset, _ in letters[start : end - shared]:
            chips[index] = replace(chips[index], invented=chips[index].invented | {offset})
        if lost := typed[: len(typed) - shared]:
            index = letters[start][0] if start < len(letters) else after_text
            swallowed[index] = swallowed.get(index, "") + lost
    for index in sorted(swallowed, reverse=True):
        chips.insert(index, Chip((), swallowed[index], "swallowed"))
    return chips


def _is_stand_in(drawn: Chip, text: str) -> bool:
    return drawn.kind == "unknown" and drawn.text not in text


def _with_stand_ins(text: str, spelled: str) -> str:
    """One unknown token stands for a whole run of characters: 'a 東京 b', ' a � b' -> 'a � b'"""
    lost = {letter for letter in set(text) if not letter.isspace()} - set(spelled + spelled.upper())
    return re.sub(f"[{re.escape(''.join(lost))}]+", "�", text) if lost and "�" in spelled else text


def _facing_gaps(spelled: str, typed: str) -> list[tuple[tuple[int, int], str]]:
    """For each place between two visible characters: its span in `spelled`, and what `typed` has there."""
    ours, theirs = ([-1, *(i for i, c in enumerate(t) if not c.isspace()), len(t)] for t in (spelled, typed))
    visible_ours = "".join(spelled[i].lower()[0] for i in ours[1:-1])
    visible_theirs = "".join(typed[i].lower()[0] for i in theirs[1:-1])
    facing = {0: 0, len(ours) - 1: len(theirs) - 1}
    for change, start, end, other_start, _ in _opcodes(visible_ours, visible_theirs):
        if change in ("equal", "replace"):
            facing |= {at + 1: at - start + other_start + 1 for at in range(start, end)}
    # Beside a character that was dropped or expanded, it cannot be told which gap faces which.
    return [
        ((ours[at] + 1, ours[at + 1]), typed[theirs[other] + 1 : theirs[other + 1]])
        for at, other in sorted(facing.items())
        if facing.get(at + 1) == other + 1
    ]


def columns(rows: list[list[Chip]]) -> list[Column]:
    """A column for each chip that all rows share, and one for each stretch where they differ."""
    numbers: dict[Hashable, int] = {}
    keys = [
        [numbers.setdefault(tuple(t.id for t in drawn.tokens) or drawn.text, len(numbers)) for drawn in row]
        for row in rows
    ]
    if all(other == keys[0] for other in keys):
        return [Column([[drawn] for drawn in chips], same=True) for chips in zip(*rows, strict=True)]
    matches = [
        {
            at: at - start + other_start
            for change, start, end, other_start, _ in _opcodes(keys[0], other)
            if change == "equal"
            for at in range(start, end)
        }
        for other in keys
    ]
    shared = [[match[at] for match in matches] for at in matches[0] if all(at in match for match in matches)]
    found = []
    starts = [0] * len(rows)
    for ends in [*shared, [len(row) for row in rows]]:
        if ends != starts:
            found.append(Column([row[a:b] for row, a, b in zip(rows, starts, ends, strict=True)], same=False))
        if ends[0] < len(rows[0]):
            found.append(Column([[row[at]] for row, at in zip(rows, ends, strict=True)], same=True))
        starts = [at + 1 for at in ends]
    return found
