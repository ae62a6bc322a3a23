"""The GPT-2 and Llama 3 split patterns as array operations, some twenty times faster than a regex.

Each function takes the code points of documents that stand between END marks, and says where a word starts.
"""

from collections.abc import Callable, Sequence

import numpy as np
from tokenizers import Regex, normalizers

from explorer.features.train.messages import END
from explorer.formats.styles import GPT2_PATTERN, LLAMA3_PATTERN

END_POINT = ord(END.decode(errors="surrogateescape"))

UNSEEN, LETTER, NUMBER, SIGN, BLANK, NEWLINE, EDGE = range(7)
_KINDS = np.zeros(0x110000, np.uint8)
_KINDS[[ord("\r"), ord("\n"), END_POINT]] = NEWLINE, NEWLINE, EDGE
_CONTRACTIONS = ("s", "t", "re", "ve", "m", "ll", "d")


def code_points(text: bytes) -> np.ndarray:
    return np.array([text.decode(errors="surrogateescape")]).view(np.uint32)


def gpt2_starts(points: np.ndarray) -> np.ndarray:
    kinds = _kinds_of(points)
    kinds -= kinds == NEWLINE  # a newline is a blank like any other
    visible = kinds <= SIGN
    starts = np.r_[True, kinds[1:] != kinds[:-1]]
    starts[:-1] |= (kinds[:-1] == BLANK) & visible[1:]  # the last blank leaves its run,
    starts[1:] &= ~((points[:-1] == ord(" ")) & visible[1:])  # and if it is a space it joins what follows
    _cut_contractions(points, starts, fold_case=False)
    return starts


def llama3_starts(points: np.ndarray) -> np.ndarray:
    kinds = _kinds_of(points)
    starts = np.r_[True, kinds[1:] != kinds[:-1]]
    before, after = kinds[:-1], kinds[1:]
    _join_newlines(kinds, starts)
    _cut_numbers(kinds, starts)
    starts[:-1] |= (before == BLANK) & (after <= SIGN)  # the last blank leaves its run
    starts[1:] &= ~((points[:-1] == ord(" ")) & (after == SIGN))  # a space joins signs
    starts[1:] &= ~(starts[:-1] & ((before == BLANK) | (before == SIGN)) & (after == LETTER))  # "(a", " a"
    _cut_contractions(points, starts, fold_case=True)
    return starts


STARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {GPT2_PATTERN: gpt2_starts, LLAMA3_PATTERN: llama3_starts}


def _kinds_of(points: np.ndarray) -> np.ndarray:
    kinds = _KINDS.take(points)
    if kinds.min() != UNSEEN:
        return kinds
    # Ask the library's own regex engine: Python's tables are of another Unicode version.
    unseen = np.unique(points[kinds == UNSEEN])
    characters = "".join(map(chr, unseen.tolist()))
    _KINDS[unseen] = SIGN
    for kind, outside in ((LETTER, r"\P{L}"), (NUMBER, r"\P{N}"), (BLANK, r"\S")):
        members = normalizers.Replace(Regex(outside), "").normalize_str(characters)
        _KINDS[list(map(ord, members))] = kind
    return _KINDS.take(points)


def _cut_contractions(points: np.ndarray, starts: np.ndarray, *, fold_case: bool) -> None:
    """`it` `'` `sok` -> `it` `'s` `ok`"""
    quotes = np.flatnonzero((points == ord("'")) & starts)
    following: Sequence[np.ndarray] = [points.take(quotes + step, mode="clip") for step in (1, 2)]
    if fold_case:
        following = [np.where(letters == ord("ſ"), ord("s"), letters | 0x20) for letters in following]
    for ending in _CONTRACTIONS:
        found = quotes[np.all([following[i] == ord(letter) for i, letter in enumerate(ending)], axis=0)]
        starts[found + 1] = False
        starts[found + 1 + len(ending)] = True


def _join_newlines(kinds: np.ndarray, starts: np.ndarray) -> None:
    """Newlines join the signs before them. Other whitespace is one word up to its last newline."""
    if not (kinds == NEWLINE).any():
        return
    runs = np.flatnonzero(starts)
    run_kinds = kinds[runs]
    newlines = np.flatnonzero(run_kinds == NEWLINE)
    after_signs = run_kinds[newlines - 1] == SIGN
    starts[runs[newlines[after_signs | (run_kinds[newlines - 1] == BLANK)]]] = False
    free = newlines[~after_signs]
    blank_line_follows = (run_kinds[free + 1] == BLANK) & (run_kinds.take(free + 2, mode="clip") == NEWLINE)
    starts[runs[free[blank_line_follows] + 1]] = False


def _cut_numbers(kinds: np.ndarray, starts: np.ndarray) -> None:
    """`12345` -> `123` `45`"""
    digits = np.flatnonzero(kinds == NUMBER)
    first_digit = np.maximum.accumulate(np.where(starts[digits], digits, 0))
    starts[digits[(digits - first_digit) % 3 == 0]] = True
