"""Binary search over candidates of which some cannot be judged."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

Candidate = TypeVar("Candidate")


class Boundary(NamedTuple):
    """Positions. Any that lie between the two could not be judged."""

    last_good: int
    first_bad: int


def find_boundary(candidates: Sequence[Candidate], is_good: Callable[[Candidate], bool | None]) -> Boundary:
    """The first candidate is known to be good, and the last to be bad. None from `is_good` steps over one.

    >>> find_boundary("ggg?bb", {"g": True, "b": False}.get)
    Boundary(last_good=2, first_bad=4)
    """
    good, bad = 0, len(candidates) - 1
    skipped: list[int] = []
    while remaining := [at for at in range(good + 1, bad) if at not in skipped]:
        # Releases that cannot run come in runs, so the next one is taken far from those.
        middle = max(remaining, key=lambda at: min(abs(at - other) for other in (good, bad, *skipped)))
        verdict = is_good(candidates[middle])
        if verdict is None:
            skipped.append(middle)
        elif verdict:
            good = middle
        else:
            bad = middle
    return Boundary(good, bad)
