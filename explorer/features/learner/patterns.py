"""The GPT-2 and Llama 3 split patterns as array operations, some twenty times faster than a regex.

Each function takes the code points of documents that lie between END marks, and says where a word starts.
It begins with a word for each run of one kind of character, and then moves the starts that the regex puts elsewhere.
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from tokenizers import Regex, normalizers

from explorer.features.learner.messages import END, END_CHARACTER
from explorer.formats.styles import GPT2_PATTERN, LLAMA3_PATTERN, digits_of, digits_pattern, with_digits

END_POINT = ord(END_CHARACTER)

# PUNCTUATION is whatever is no letter, number or whitespace. The order matters: the visible kinds come first.
UNSEEN, LETTER, NUMBER, PUNCTUATION, WHITESPACE, NEWLINE, BOUNDARY = range(7)
_KINDS = np.full(sys.maxunicode + 1, UNSEEN, np.uint8)  # by code point, filled in as characters are seen
_KINDS[[ord("\r"), ord("\n"), END_POINT]] = NEWLINE, NEWLINE, BOUNDARY
_CONTRACTIONS = {1: list(map(ord, "stmd")), 2: [ord(a) << 32 | ord(b) for a, b in ("re", "ve", "ll")]}  # by length


def code_points(text: bytes) -> np.ndarray:
    """Returns the text's code points. END is not valid UTF-8, so it gets one that no text has.

    >>> code_points("aé".encode() + END).tolist() == [ord("a"), ord("é"), END_POINT]
    True
    """
    return np.array([text.decode(errors="surrogateescape")]).view(np.uint32)


def text_of(points: np.ndarray) -> str:
    """Returns the code points as text, with END_CHARACTER for END_POINT. NULs at the end are dropped."""
    return points.astype(np.uint32, copy=False).view(f"U{len(points)}").item()


def gpt2_starts(points: np.ndarray, digits: int | None = None) -> np.ndarray:
    """Returns where GPT-2's words start. With `digits`, an earlier step took out numbers in groups of that many.

    >>> _example(gpt2_starts, "It's  12345 (ok)")
    ['It', "'s", ' ', ' 12345', ' (', 'ok', ')']
    """
    kinds = _kinds_of(points)
    kinds -= kinds == NEWLINE  # NEWLINE - 1 is WHITESPACE, and this pattern treats them alike
    visible = kinds <= PUNCTUATION
    starts = _run_starts(kinds)
    if digits:
        visible &= kinds != NUMBER
        cut_numbers(kinds == NUMBER, starts, digits)
    # The last whitespace before a visible character leaves its run. If it is a space, it joins what follows.
    starts[:-1] |= (kinds[:-1] == WHITESPACE) & visible[1:]
    starts[1:] &= ~((points[:-1] == ord(" ")) & visible[1:])
    _cut_contractions(points, starts, fold_case=False)
    return starts


def llama3_starts(points: np.ndarray, digits: int = 3) -> np.ndarray:
    """Returns where Llama 3's words start.

    >>> _example(llama3_starts, "IT'S  12345(ok) !")
    ['IT', "'S", ' ', ' ', '123', '45', '(ok', ')', ' !']
    """
    kinds = _kinds_of(points)
    starts = _run_starts(kinds)
    before, after = kinds[:-1], kinds[1:]
    _join_newlines(kinds, starts)
    cut_numbers(kinds == NUMBER, starts, digits)
    # The last whitespace before a visible character leaves its run.
    starts[:-1] |= (before == WHITESPACE) & (after <= PUNCTUATION)
    # A space joins the punctuation after it.
    starts[1:] &= ~((points[:-1] == ord(" ")) & (after == PUNCTUATION))
    # One character of whitespace or punctuation joins the letters after it, as in " a" and "(a".
    starts[1:] &= ~(starts[:-1] & ((before == WHITESPACE) | (before == PUNCTUATION)) & (after == LETTER))
    _cut_contractions(points, starts, fold_case=True)
    return starts


def starts_for(regexes: list[str]) -> Callable[[np.ndarray], np.ndarray] | None:
    """Returns the function that does what these regexes do one after the other, if there is one."""
    if regexes == [GPT2_PATTERN]:
        return gpt2_starts
    if regexes and (digits := digits_of(regexes[0])):
        if regexes == [digits_pattern(digits), GPT2_PATTERN]:
            return partial(gpt2_starts, digits=digits)
        if regexes == [with_digits(LLAMA3_PATTERN, digits)]:
            return partial(llama3_starts, digits=digits)
    return None


def _example(find_starts: Callable[[np.ndarray], np.ndarray], text: str) -> list[str]:
    """Returns the words of one text, for the examples in this file."""
    starts = find_starts(code_points(END + text.encode() + END))
    return [text[start:end] for start, end in pairwise(np.flatnonzero(starts[1:]))]


def _run_starts(kinds: np.ndarray) -> np.ndarray:
    """Returns where each run of one kind of character starts.

    >>> _run_starts(np.array([LETTER, LETTER, NUMBER])).tolist()
    [True, False, True]
    """
    return np.r_[True, kinds[1:] != kinds[:-1]]


def _kinds_of(points: np.ndarray) -> np.ndarray:
    """Returns the kind of each character.

    >>> _kinds_of(code_points("é½? ".encode())).tolist() == [LETTER, NUMBER, PUNCTUATION, WHITESPACE]
    True
    """
    kinds = _KINDS.take(points)
    if kinds.min() != UNSEEN:
        return kinds
    # Ask the library's own regex engine: Python's tables are of another Unicode version.
    places = np.flatnonzero(kinds == UNSEEN)
    unseen = np.unique(points[places])
    characters = "".join(map(chr, unseen.tolist()))
    _KINDS[unseen] = PUNCTUATION
    for kind, outside in ((LETTER, r"\P{L}"), (NUMBER, r"\P{N}"), (WHITESPACE, r"\S")):
        members = normalizers.Replace(Regex(outside), "").normalize_str(characters)
        _KINDS[list(map(ord, members))] = kind
    kinds[places] = _KINDS.take(points[places])
    return kinds


def _cut_contractions(points: np.ndarray, starts: np.ndarray, *, fold_case: bool) -> None:
    """Gives an apostrophe that starts a word an ending such as `s`, and nothing more.

    >>> _example(gpt2_starts, "it'sok o'clock")
    ['it', "'s", 'ok', ' o', "'", 'clock']
    """
    apostrophes = np.flatnonzero((points == ord("'")) & starts)
    following = [points.take(apostrophes + step, mode="clip") for step in (1, 2)]
    if fold_case:  # the bit 0x20 makes an ASCII letter lower case, and the regex also takes "ſ" for "s"
        following = [np.where(letters == ord("ſ"), ord("s"), letters | 0x20) for letters in following]
    first, second = (letters.astype(np.int64) for letters in following)
    for length, endings in ((1, first), (2, first << 32 | second)):
        found = apostrophes[(endings[:, None] == _CONTRACTIONS[length]).any(axis=1)]
        starts[found + 1] = False
        starts[found + 1 + length] = True


def _join_newlines(kinds: np.ndarray, starts: np.ndarray) -> None:
    r"""Joins newlines to the punctuation before them, and makes other whitespace one word up to its last newline.

    >>> _example(llama3_starts, "a.\n\nb \n \nc")
    ['a', '.\n\n', 'b', ' \n \n', 'c']
    """
    if not (kinds == NEWLINE).any():
        return
    runs = np.flatnonzero(starts)
    run_kinds = kinds[runs]
    newlines = np.flatnonzero(run_kinds == NEWLINE)  # indices into `runs`
    after_punctuation = run_kinds[newlines - 1] == PUNCTUATION
    after_whitespace = run_kinds[newlines - 1] == WHITESPACE
    starts[runs[newlines[after_punctuation | after_whitespace]]] = False
    others = newlines[~after_punctuation]
    blank_line_follows = (run_kinds[others + 1] == WHITESPACE) & (run_kinds.take(others + 2, mode="clip") == NEWLINE)
    starts[runs[others[blank_line_follows] + 1]] = False


def cut_numbers(is_digit: np.ndarray, starts: np.ndarray, group: int) -> None:
    """Starts a word after each `group` digits of a number, whose first digit starts one already.

    >>> _example(llama3_starts, "1234567x89")
    ['123', '456', '7', 'x', '89']
    """
    digits = np.flatnonzero(is_digit)
    first_digit = np.maximum.accumulate(np.where(starts[digits], digits, 0))
    starts[digits[(digits - first_digit) % group == 0]] = True
