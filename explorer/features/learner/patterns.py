"""The GPT-2, Llama 3 and o200k split patterns as array operations, some twenty times faster than a regex.

Each function takes the code points of documents that lie between END marks, and says where a word starts.
It begins with a word for each run of one kind of character, and then moves the starts that the regex puts elsewhere.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from tokenizers import Regex, normalizers

from explorer.features.learner.messages import END, END_CHARACTER
from explorer.formats.styles import (
    GPT2_PATTERN,
    LLAMA3_PATTERN,
    O200K_PATTERN,
    digits_of,
    digits_pattern,
    with_digits,
    with_marks,
)

END_POINT = ord(END_CHARACTER)

# PUNCTUATION is whatever is no letter, number or whitespace. The order matters: the visible kinds come first.
UNSEEN, LETTER, NUMBER, PUNCTUATION, WHITESPACE, NEWLINE, BOUNDARY = range(7)
NO_LETTER, LOWER, UPPER, CASELESS, MARK = range(1, 6)
_CONTRACTIONS = {1: list(map(ord, "stmd")), 2: [ord(a) << 32 | ord(b) for a, b in ("re", "ve", "ll")]}  # by length


class _Classes:
    """Sorts characters into classes by the library's own regex engine, as Python's tables are of another Unicode."""

    def __init__(self, members: dict[int, str], rest: int, at_end: int) -> None:
        self._removers = {each: normalizers.Replace(Regex(f"[^{regex}]"), "") for each, regex in members.items()}
        self._table = np.full(sys.maxunicode + 1, UNSEEN, np.uint8)  # filled in as characters are seen
        self._table[END_POINT], self._rest = at_end, rest

    def __call__(self, points: np.ndarray) -> np.ndarray:
        classes = self._table.take(points)
        if classes.min() != UNSEEN:
            return classes
        places = np.flatnonzero(classes == UNSEEN)
        unseen = np.unique(points[places])
        characters = "".join(map(chr, unseen.tolist()))
        self._table[unseen] = self._rest
        for each, remover in self._removers.items():
            self._table[list(map(ord, remover.normalize_str(characters)))] = each
        classes[places] = self._table.take(points[places])
        return classes


_kinds_of = _Classes({LETTER: r"\p{L}", NUMBER: r"\p{N}", WHITESPACE: r"\s", NEWLINE: r"\r\n"}, PUNCTUATION, BOUNDARY)
_cases_of = _Classes(
    {LOWER: r"\p{Ll}", UPPER: r"\p{Lu}\p{Lt}", CASELESS: r"\p{Lm}\p{Lo}", MARK: r"\p{M}"}, NO_LETTER, NO_LETTER
)


def code_points(text: bytes) -> np.ndarray:
    """Returns the text's code points. END is not valid UTF-8, so it gets one that no text has.

    >>> code_points("aé".encode() + END).tolist() == [ord("a"), ord("é"), END_POINT]
    True
    """
    return np.array([text.decode(errors="surrogateescape")]).view(np.uint32)


def text_of(points: np.ndarray) -> str:
    """Returns the code points as text, with END_CHARACTER for END_POINT. NULs at the end are dropped."""
    return points.astype(np.uint32, copy=False).view(f"U{len(points)}").item()


def gpt2_starts(points: np.ndarray, digits: int | None = None, *, join_marks: bool = False) -> np.ndarray:
    """Returns where GPT-2's words start. With `digits`, an earlier step took out numbers in groups of that many.

    >>> _example(gpt2_starts, "It's  12345 (ok)")
    ['It', "'s", ' ', ' 12345', ' (', 'ok', ')']
    """
    kinds = _kinds_with_marks(points) if join_marks else _kinds_of(points)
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


def llama3_starts(points: np.ndarray, digits: int = 3, *, join_marks: bool = False) -> np.ndarray:
    """Returns where Llama 3's words start.

    >>> _example(llama3_starts, "IT'S  12345(ok) !")
    ['IT', "'S", ' ', ' ', '123', '45', '(ok', ')', ' !']
    """
    starts = _prefixed_starts(points, _kinds_with_marks(points) if join_marks else _kinds_of(points), digits)
    _cut_contractions(points, starts, fold_case=True)
    return starts


def o200k_starts(points: np.ndarray, digits: int = 3) -> np.ndarray:
    """Returns where o200k's words start. The few places where that depends on more than the neighbours get the regex.

    >>> _example(o200k_starts, "It's camelCase, O'Reilly")
    ["It's", ' camel', 'Case', ',', " O'Re", 'illy']
    """
    cases, kinds = _cases_of(points), _kinds_of(points)
    kinds[cases == MARK] = LETTER
    starts = _prefixed_starts(points, kinds, digits)
    is_upper = cases[1:] == UPPER
    starts[1:] |= (cases[:-1] == LOWER) & is_upper
    is_intricate = (cases[:-1] >= CASELESS) & is_upper
    is_intricate |= (kinds[:-1] == PUNCTUATION) & (cases[1:] == MARK)
    is_intricate |= (kinds[:-1] == NEWLINE) & (points[1:] == ord("/"))
    for apostrophes, length in _find_contractions(points, starts, fold_case=True):
        found = apostrophes[kinds[apostrophes - 1] == LETTER]
        starts[found] = starts[found + length] = False
        is_intricate[found] |= (kinds[found + length + 1] == LETTER) | (points[found + length + 1] == ord("'"))
    if is_intricate.any():
        _split_by_regex(with_digits(O200K_PATTERN, digits), np.flatnonzero(is_intricate), points, kinds, cases, starts)
    return starts


def _prefixed_starts(points: np.ndarray, kinds: np.ndarray, digits: int) -> np.ndarray:
    """Returns the starts that Llama 3 and o200k share, which are all but those of contractions and capitals."""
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
    return starts


def starts_for(regexes: list[str]) -> Callable[[np.ndarray], np.ndarray] | None:
    """Returns the function that does what these regexes do one after the other, if there is one."""
    digits = digits_of(regexes[0]) if regexes else None
    if digits and regexes == [with_digits(O200K_PATTERN, digits)]:
        return partial(o200k_starts, digits=digits)
    for join_marks, written in ((False, str), (True, with_marks)):
        if regexes == [*([digits_pattern(digits)] if digits else []), written(GPT2_PATTERN)]:
            return partial(gpt2_starts, digits=digits, join_marks=join_marks)
        if digits and regexes == [with_digits(written(LLAMA3_PATTERN), digits)]:
            return partial(llama3_starts, digits=digits, join_marks=join_marks)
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


def _kinds_with_marks(points: np.ndarray) -> np.ndarray:
    return np.where(_cases_of(points) == MARK, np.uint8(LETTER), _kinds_of(points))


def _find_contractions(points: np.ndarray, starts: np.ndarray, *, fold_case: bool) -> Iterator[tuple[np.ndarray, int]]:
    """Yields the apostrophes that start a word and have an ending such as `s`, with that ending's length."""
    apostrophes = np.flatnonzero((points == ord("'")) & starts)
    following = [points.take(apostrophes + step, mode="clip") for step in (1, 2)]
    if fold_case:  # the bit 0x20 makes an ASCII letter lower case, and the regex also takes "ſ" for "s"
        following = [np.where(letters == ord("ſ"), ord("s"), letters | 0x20) for letters in following]
    first, second = (letters.astype(np.int64) for letters in following)
    for length, endings in ((1, first), (2, first << 32 | second)):
        yield apostrophes[(endings[:, None] == _CONTRACTIONS[length]).any(axis=1)], length


def _cut_contractions(points: np.ndarray, starts: np.ndarray, *, fold_case: bool) -> None:
    """Gives an apostrophe that starts a word an ending such as `s`, and nothing more.

    >>> _example(gpt2_starts, "it'sok o'clock")
    ['it', "'s", 'ok', ' o', "'", 'clock']
    """
    for found, length in _find_contractions(points, starts, fold_case=fold_case):
        starts[found + 1] = False
        starts[found + 1 + length] = True


def _split_by_regex(
    pattern: str, places: np.ndarray, points: np.ndarray, kinds: np.ndarray, cases: np.ndarray, starts: np.ndarray
) -> None:
    """Has the o200k regex itself split the stretch round each place, between two points where a word surely ends."""
    import regex  # slow to import, and most trainings do without it

    is_end = kinds == BOUNDARY
    ends_word = (kinds[:-1] == LETTER) & (cases[:-1] != MARK) & (kinds[1:] != LETTER) & (points[1:] != ord("'"))
    edges = np.flatnonzero(is_end | np.r_[True, is_end[:-1] | ends_word])
    after = np.unique(edges.searchsorted(places, side="right"))
    lengths = edges[after] - edges[after - 1]
    ends = np.cumsum(lengths)  # of the stretches, laid end to end
    chosen = np.repeat(edges[after] - ends, lengths) + np.arange(ends[-1])
    # Other characters are replaced by one of their class, on which every version of Unicode agrees.
    letters, others = code_points("??xX字\u0301".encode()), code_points(b"??1!\t\n?")
    own, stand_ins = points[chosen], np.where(kinds[chosen] == LETTER, letters[cases[chosen]], others[kinds[chosen]])
    text = text_of(np.where(((own > 0) & (own < 128)) | (own == ord("ſ")), own, stand_ins))
    stretches = map(partial(regex.compile(pattern).finditer, text), (ends - lengths).tolist(), ends.tolist())
    starts[chosen] = False
    starts[chosen[[word.start() for words in stretches for word in words]]] = True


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
