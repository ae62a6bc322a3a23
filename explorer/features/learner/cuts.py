"""Where words are cut further for learning: at the marks for spaces, between scripts, and round digits.

Each function takes the code points of words that are each followed by END_POINT, and says before which of them to cut.
"""

import numpy as np

from explorer.features.learner.messages import INHERITED, Rules, script_of
from explorer.features.learner.patterns import END_POINT, cut_numbers

_MARK = ord("▁")


def cuts(points: np.ndarray, rules: Rules, *, at_marks: bool) -> np.ndarray:
    """Returns the positions before which the words are cut.

    >>> from explorer.features.learner.patterns import code_points
    >>> text = "▁it's▁▁▁1984г."
    >>> at = cuts(code_points(text.encode() + b"\\xff"), Rules(scripts_apart=True, digits=3), at_marks=True).tolist()
    >>> [text[start:end] for start, end in zip([0, *at], [*at, None])]
    ['▁it', "'", 's', '▁▁', '▁', '198', '4', 'г', '.']
    """
    is_cut = np.zeros(len(points), bool)
    if at_marks:
        is_cut |= _at_marks(points)
    if rules.scripts_apart:
        is_cut |= _between_scripts(points)
    if rules.digits:
        is_cut |= _round_digits(points, rules.digits)
    is_end = points == END_POINT
    return np.flatnonzero(is_cut & ~is_end & ~np.roll(is_end, 1))


def _at_marks(points: np.ndarray) -> np.ndarray:
    """Cuts before each run of marks, and before its last one, which goes with what follows."""
    is_mark = points == _MARK
    is_followed = np.roll(~is_mark & (points != END_POINT), -1)
    return is_mark & (~np.roll(is_mark, 1) | is_followed)


def _between_scripts(points: np.ndarray) -> np.ndarray:
    inherited, any_script = 0, 1
    numbers = {INHERITED: inherited, "": any_script}
    table = np.zeros(int(points.max()) + 1, np.uint8)
    for point in _distinct(points):
        script = "" if point in (_MARK, END_POINT) else script_of(chr(point))
        table[point] = numbers.setdefault(script, len(numbers))
    scripts = table.take(points)
    own = np.flatnonzero(scripts != inherited)
    before, after = scripts[own[:-1]], scripts[own[1:]]
    is_cut = np.zeros(len(points), bool)
    is_cut[own[1:]] = (before != after) & (before != any_script)
    return is_cut & (points != _MARK)


def _round_digits(points: np.ndarray, most: int) -> np.ndarray:
    is_digit = np.isin(points, [point for point in _distinct(points) if chr(point).isdecimal()])
    is_cut = is_digit != np.roll(is_digit, 1)
    cut_numbers(is_digit, is_cut, most)
    return is_cut


def _distinct(points: np.ndarray) -> list[int]:
    return np.flatnonzero(np.bincount(points)).tolist()
