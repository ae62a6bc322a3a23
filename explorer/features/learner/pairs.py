"""The pairs of neighbouring tokens in all words, as NumPy arrays that stay right while pairs are merged.

All words lie end to end in one array, between boundaries (|). Every pair has a number, a count, and a list of the
positions where its right token was seen to start. For "abc" three times and "ab" twice:

    position    0   1   2   3   4   5   6   7        pair      count   positions
    symbols     |   a   b   c   |   a   b   |        0: a b    5       2, 6
    weight      3   3   3   3   2   2   2   2        1: b c    3       3

Nothing moves in a merge. The new token is written on the first and the last position that it covers, so its
neighbours always find it beside them. After merging `a b` into X:

    position    0   1   2   3   4   5   6   7        pair      count   positions
    symbols     |   X   X   c   |   X   X   |        0: a b    0       2, 6
    weight      3   3   3   3   2   2   2   2        1: b c    0       3
                                                     2: X c    3       3

The lists are never updated, so `symbols` says whether a pair is still there. Every `X c` was a `b c`, so the count
of the one is taken from the other.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from explorer.features.learner.ranking import Ranking
from explorer.features.learner.threads import on_both_cores

_LEAST_FOR_A_THREAD = 16_000  # positions
_SLICE_SIZE = 1 << 17  # positions handled at once, which bounds the temporary arrays


class Merge(NamedTuple):
    pair: int
    left: int
    right: int
    token: int


class _Lists(NamedTuple):
    """Distinct pairs, each with a label that sorts as its key does, and with their lists of positions end to end."""

    labels: np.ndarray
    counts: np.ndarray
    starts: np.ndarray
    positions: np.ndarray


class _Round(NamedTuple):
    """Merges, field by field."""

    pairs: np.ndarray
    lefts: np.ndarray
    rights: np.ndarray
    tokens: np.ndarray


class _Joined(NamedTuple):
    """New tokens: the index of each one's merge, where it starts, and where the token after it starts."""

    which: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


class _NewPairs(NamedTuple):
    lists: _Lists
    lefts: np.ndarray
    rights: np.ndarray
    broken: np.ndarray  # the number of the pair whose place each has taken


class Pairs:
    """The pairs in `symbols`, which begins with `boundary`, a number above every id, and is changed in place.

    Word i occurs `counts[i]` times, and takes `spans[i]` positions with the boundary after it.

    A pair is found by its key, with a binary search. For that, each token gets a *row* for its pairs with a token on
    its right, and a later one for those with a token on its left. A pair belongs to the later of its two rows, and
    its key is that row and then the other token. So new pairs have higher keys than all before them.
    """

    def __init__(
        self,
        symbols: np.ndarray,
        spans: np.ndarray,
        counts: np.ndarray,
        *,
        boundary: int,
        lengths: np.ndarray | None = None,
        max_length: int | None = None,
    ) -> None:
        self._symbols, self._boundary, self._max_length = symbols, boundary, max_length
        self._base = boundary + 1
        self._widths = np.ones(self._base, np.int64)  # how many positions each token covers
        self._lengths = np.ones(self._base, np.int64)  # and how long it is, for `max_length`
        if lengths is not None:
            self._lengths[: len(lengths)] = lengths
        # Few counts are distinct, so each position holds a small index rather than its word's count.
        self._word_counts, index = np.unique(counts, return_inverse=True)
        self._count_index = np.repeat(
            np.r_[0, index].astype(np.min_scalar_type(len(self._word_counts))), np.r_[1, spans]
        )

        # Where the keys of each token's rows start. The first tokens need only one row, which is their id.
        self._row_as_left = np.arange(self._base) * self._base
        self._row_as_right = np.zeros(self._base, np.int64)
        self._next_row = self._base

        # Merging one occurrence lists at most two new pairs. The unused part of an array takes no memory.
        capacity = 3 * len(symbols)
        self._positions = np.empty(capacity, np.int32)  # every pair's list, end to end
        self._list_start = np.zeros(capacity + 1, np.int32)
        self._key = np.zeros(capacity, np.min_scalar_type(3 * self._base**2))
        self._ids = np.zeros(capacity, np.min_scalar_type(self._base**2))  # the left one, then the right one
        self._count = np.zeros(capacity, np.int64)
        self._known = 0  # pairs
        self.times_made = np.zeros(self._base, np.int64)  # by id, how often the words have had its merge applied
        self._ranking = Ranking(self._count, self._ids)
        for lists in on_both_cores(self._first_pairs, _halves(symbols, boundary)):
            self._add(lists, *np.divmod(lists.labels, self._base))

    def best(self, how_many: int, min_count: int) -> Iterator[tuple[int, int, int, int]]:
        """Returns each pair's number, ids and number of listed positions: highest count first, then lowest ids.

        With the words of the module's example, `a b` comes before `b c`:

        >>> pairs = Pairs(np.array([9, 0, 1, 2, 9, 0, 1, 9]), np.array([4, 3]), np.array([3, 2]), boundary=9)
        >>> list(pairs.best(5, min_count=1))
        [(0, 0, 1, 2), (1, 1, 2, 1)]
        """
        pairs = self._ranking.best(how_many, known=self._known, min_count=min_count)
        lefts, rights = np.divmod(self._ids.take(pairs), self._base)
        listed = self._list_start.take(pairs + 1) - self._list_start.take(pairs)
        return zip(pairs.tolist(), lefts.tolist(), rights.tolist(), listed.tolist(), strict=True)

    def forbid(self, pair: int) -> None:
        self._count[pair] = 0

    def merge(self, merges: list[Merge]) -> None:
        """Applies up to 256 merges that cannot overlap each other.

        Merging `a b` into token 3 leaves one pair, of that token and `c`:

        >>> pairs = Pairs(np.array([9, 0, 1, 2, 9, 0, 1, 9]), np.array([4, 3]), np.array([3, 2]), boundary=9)
        >>> pairs.merge([Merge(pair=0, left=0, right=1, token=3)])
        >>> list(pairs.best(5, min_count=1))
        [(2, 3, 2, 1)]
        """
        chosen = _Round(*map(np.array, zip(*merges, strict=True)))
        self._widths[chosen.tokens] = self._widths.take(chosen.lefts) + self._widths.take(chosen.rights)
        self._lengths[chosen.tokens] = self._lengths.take(chosen.lefts) + self._lengths.take(chosen.rights)
        rows = np.arange(self._next_row, self._next_row + 2 * len(merges)).reshape(2, -1)
        self._row_as_left[chosen.tokens], self._row_as_right[chosen.tokens] = rows * self._base

        listed, owners = self._listed(chosen)
        self.times_made[chosen.tokens] = self._count.take(chosen.pairs)
        if merges[-1].left == merges[-1].right:  # its count includes the occurrences that overlap
            own = self._count_index.take(listed[owners == len(merges) - 1])
            self.times_made[merges[-1].token] = np.bincount(own, minlength=len(self._word_counts)) @ self._word_counts
        parts = _slices(len(listed))
        each = on_both_cores if len(parts) > 1 else map
        # Every token is written before any neighbour is read.
        joined = list(each(lambda part: self._join(chosen, listed[part], owners[part]), parts))
        sides = list(each(lambda side: side(chosen, joined), [self._with_right, self._with_left]))
        for side in sides:
            np.subtract.at(self._count, side.broken, side.lists.counts)
            self._add(side.lists, side.lefts, side.rights)
        self._count[chosen.pairs] = 0
        self._next_row += rows.size

    def _join(self, chosen: _Round, middles: np.ndarray, which: np.ndarray) -> _Joined:
        """Writes the new tokens. `middles` are listed positions, and `which` says of which merge."""
        middles, which = middles.astype(np.intp), which.astype(np.intp)
        has_left = self._symbols.take(middles - 1) == chosen.lefts.take(which)
        remaining = np.flatnonzero(has_left & (self._symbols.take(middles) == chosen.rights.take(which)))
        middles, which = middles.take(remaining), which.take(remaining)
        starts = middles - self._widths.take(chosen.lefts).take(which)
        ends = middles + self._widths.take(chosen.rights).take(which)
        self._symbols[middles] = self._boundary
        self._symbols[starts] = self._symbols[ends - 1] = chosen.tokens.astype(self._symbols.dtype).take(which)
        return _Joined(which.astype(np.uint8), starts, ends)

    def _with_right(self, chosen: _Round, joined: list[_Joined]) -> _NewPairs:
        """Returns the pairs of the new tokens with older ones on their right."""
        is_older = np.ones(self._base, bool)
        is_older[chosen.tokens] = is_older[self._boundary] = False

        def occurrences(part: _Joined) -> tuple[np.ndarray, np.ndarray]:
            after = self._symbols.take(part.ends)
            found = np.flatnonzero(is_older.take(after))
            return self._in_one(part.which.take(found), after.take(found)), part.ends.take(found)

        lists = self._lists(map(occurrences, joined), most=sum(len(part.which) for part in joined))
        merge, after = np.divmod(lists.labels, self._base)
        return _NewPairs(lists, chosen.tokens.take(merge), after, self._numbers(chosen.rights.take(merge), after))

    def _with_left(self, chosen: _Round, joined: list[_Joined]) -> _NewPairs:
        """Returns the pairs of the new tokens with those on their left, which may be new as well."""

        def occurrences(part: _Joined) -> tuple[np.ndarray, np.ndarray]:
            before = self._symbols.take(part.starts - 1)
            found = np.flatnonzero(before != self._boundary)
            return self._in_one(part.which.take(found), before.take(found)), part.starts.take(found)

        lists = self._lists(map(occurrences, joined), most=sum(len(part.which) for part in joined))
        merge, before = np.divmod(lists.labels, self._base)
        its_merge = self._row_as_left.take(before) // self._base - self._next_row  # negative for an older token
        was_before = np.where(its_merge < 0, before, chosen.rights.take(its_merge, mode="clip"))
        return _NewPairs(lists, before, chosen.tokens.take(merge), self._numbers(was_before, chosen.lefts.take(merge)))

    def _listed(self, chosen: _Round) -> tuple[np.ndarray, np.ndarray]:
        """Returns the positions where these pairs were seen, and for each the index of its merge."""
        starts, ends = self._list_start.take(chosen.pairs), self._list_start.take(chosen.pairs + 1)
        lists = [self._positions[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        token = chosen.lefts[-1]
        if token == chosen.rights[-1]:  # only the last pair of a round can overlap itself
            remaining = lists[-1][(self._symbols[lists[-1]] == token) & (self._symbols[lists[-1] - 1] == token)]
            lists[-1] = remaining[_every_other(remaining, step=self._widths[token])]
        return np.concatenate(lists), np.arange(len(lists), dtype=np.uint8).repeat(list(map(len, lists)))

    def _first_pairs(self, left_ids: range) -> _Lists:
        def occurrences(part: slice) -> tuple[np.ndarray, np.ndarray]:
            lefts, rights = self._symbols[:-1][part], self._symbols[1:][part]
            found = np.flatnonzero((lefts >= left_ids.start) & (lefts < left_ids.stop) & (rights != self._boundary))
            return self._in_one(lefts.take(found), rights.take(found)), found + (part.start + 1)

        return self._lists(map(occurrences, _slices(len(self._symbols) - 1)), most=len(self._symbols))

    def _lists(self, occurrences: Iterable[tuple[np.ndarray, np.ndarray]], most: int) -> _Lists:
        """Returns the distinct pairs' lists, from the label and the position of each occurrence, some at a time."""
        labels, positions, used = np.empty(most, np.int64), np.empty(most, np.int32), 0
        for more in occurrences:
            free = slice(used, used + len(more[0]))
            labels[free], positions[free] = more
            used = free.stop
        labels, positions = labels[:used], positions[:used]
        _sort_together(labels, positions, int(labels.max(initial=0)).bit_length(), len(self._symbols).bit_length())

        is_first = np.ones(used, bool)
        np.not_equal(labels[1:], labels[:-1], out=is_first[1:])
        starts = np.flatnonzero(is_first)
        distinct, weights = labels.take(starts), labels  # their memory is used again
        for part in _slices(used):
            weights[part] = self._word_counts.take(self._count_index.take(positions[part]))
        return _Lists(distinct, np.add.reduceat(weights, starts), starts, positions)

    def _add(self, lists: _Lists, lefts: np.ndarray, rights: np.ndarray) -> None:
        new, used = slice(self._known, self._known + len(lists.labels)), int(self._list_start[self._known])
        self._known = new.stop
        self._key[new], self._ids[new] = self._keys(lefts, rights), self._in_one(lefts, rights)
        self._count[new] = lists.counts
        self._positions[used : used + len(lists.positions)] = lists.positions
        self._list_start[new] = lists.starts + used
        self._list_start[new.stop] = used + len(lists.positions)
        if self._max_length:
            self._count[new][self._lengths.take(lefts) + self._lengths.take(rights) > self._max_length] = 0

    def _numbers(self, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
        """Returns the numbers of these pairs, which must be known."""
        return self._key[: self._known].searchsorted(self._keys(lefts, rights))

    def _keys(self, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
        keys = np.maximum(self._row_as_left.take(lefts) + rights, self._row_as_right.take(rights) + lefts)
        return keys.astype(self._key.dtype)

    def _in_one(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Returns two numbers as one, which sorts by the first and then by the second."""
        return np.multiply(first, self._base, dtype=np.int64) + second


def _halves(symbols: np.ndarray, boundary: int) -> list[range]:
    """Returns the lower ids and the higher ones, which occur about equally often."""
    sample = symbols[:: len(symbols) // 10_000 + 1]
    middle = int(np.median(np.r_[0, sample[sample != boundary]]))
    return [range(middle), range(middle, boundary)]


def _slices(total: int) -> list[slice]:
    """Returns slices that cover `total` positions: two at least, where that is worth a second thread."""
    size = min(_SLICE_SIZE, max(_LEAST_FOR_A_THREAD, math.ceil(total / 2)))
    return [slice(start, start + size) for start in range(0, total, size)]


def _every_other(positions: np.ndarray, step: int) -> np.ndarray:
    """Returns which occurrences of a pair such as `a a` are merged: the first of each run, the third, and so on.

    `step` is the width of the token. In "aaaa aaa" the pair is at 0, 1, 2, 5 and 6:

    >>> positions = np.array([0, 1, 2, 5, 6])
    >>> positions[_every_other(positions, step=1)].tolist()
    [0, 2, 5]
    """
    index = np.arange(len(positions), dtype=np.int32)
    run_start = index.copy()
    run_start[1:] *= np.diff(positions) != step
    index -= np.maximum.accumulate(run_start, out=run_start)
    return index & 1 == 0


def _sort_together(keys: np.ndarray, positions: np.ndarray, key_bits: int, position_bits: int) -> None:
    """Sorts both in place, by key and then by position.

    >>> keys, positions = np.array([7, 2, 7, 2]), np.array([3, 6, 1, 5])
    >>> _sort_together(keys, positions, key_bits=3, position_bits=3)
    >>> keys.tolist(), positions.tolist()
    ([2, 2, 7, 7], [5, 6, 1, 3])
    """
    if key_bits + position_bits > 63:
        order = np.lexsort((positions, keys))
        keys[:], positions[:] = keys[order], positions[order]
        return
    # Packed into one integer, they are sorted with no array of indices.
    keys <<= position_bits
    keys |= positions
    keys.sort()
    np.bitwise_and(keys, (1 << position_bits) - 1, out=positions, casting="unsafe")
    keys >>= position_bits
