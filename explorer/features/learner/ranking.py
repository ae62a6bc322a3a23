"""Which pairs are the best: those with the highest count, and then those with the lowest ids."""

import numpy as np

_SHORTLIST_SIZE = 2048  # the best pairs, kept apart so that a round need not search them all
_SLICE_SIZE = 1 << 17  # pairs searched at once, which bounds the temporary arrays


class Ranking:
    """Finds the best pairs. Both arrays are by pair number, and the caller may lower a count at any time.

    >>> ranking = Ranking(counts=np.array([3, 5, 5, 9]), ids=np.array([0, 7, 4, 1]))
    >>> ranking.best(2, known=3, min_count=1).tolist()
    [2, 1]
    """

    def __init__(self, counts: np.ndarray, ids: np.ndarray) -> None:
        self._counts, self._ids = counts, ids
        self._shortlist = np.zeros(0, np.int64)  # every pair that ranks at or above the threshold
        self._threshold = (np.inf, 0)  # a count and the ids
        self._known = 0

    def best(self, how_many: int, *, known: int, min_count: int) -> np.ndarray:
        """Returns the best of the first `known` pairs, in order."""
        lowest_count, last_ids = self._threshold
        newcomers = self._known + np.flatnonzero(self._counts[self._known : known] >= lowest_count)
        self._known, pairs = known, np.concatenate([self._shortlist, newcomers])
        counts, ids = self._counts.take(pairs), self._ids.take(pairs)
        self._shortlist = pairs[(counts > lowest_count) | ((counts == lowest_count) & (ids <= last_ids))]
        if not len(self._shortlist):
            self._set_shortlist(self._best_of_all(min_count))
        elif len(self._shortlist) > 4 * _SHORTLIST_SIZE:
            self._set_shortlist(self._top(self._shortlist, _SHORTLIST_SIZE))
        return self._top(self._shortlist, how_many)

    def _best_of_all(self, min_count: int) -> np.ndarray:
        best = np.zeros(0, np.int64)
        for start in range(0, self._known, _SLICE_SIZE):
            needed = self._counts[best[-1]] if len(best) == _SHORTLIST_SIZE else min_count
            frequent = start + np.flatnonzero(self._counts[start : min(start + _SLICE_SIZE, self._known)] >= needed)
            best = self._top(np.r_[best, frequent], _SHORTLIST_SIZE)
        return best

    def _set_shortlist(self, best: np.ndarray) -> None:
        self._shortlist = best
        if len(best):
            self._threshold = (self._counts[best[-1]], self._ids[best[-1]])

    def _top(self, pairs: np.ndarray, how_many: int) -> np.ndarray:
        """Returns the best of these pairs in order, without sorting the others."""
        if len(pairs) > how_many:
            counts = self._counts.take(pairs)
            cutoff = np.partition(counts, -how_many)[-how_many]
            above, tied = pairs[counts > cutoff], pairs[counts == cutoff]
            wanted = how_many - len(above)
            pairs = np.concatenate([above, tied[np.argpartition(self._ids[tied], wanted - 1)[:wanted]]])
        return pairs[np.lexsort((self._ids[pairs], -self._counts[pairs]))]
