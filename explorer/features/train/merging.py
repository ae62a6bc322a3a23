"""Byte-pair merging in NumPy, with the same result as the trainer of `tokenizers`.

All words lie end to end in one array, between boundaries (|). Every pair of neighbours has a number, a
count, and a list of the positions where it was seen. For "abc" three times and "ab" twice:

    position    0   1   2   3   4   5   6   7        pair      count   positions
    symbols     |   a   b   c   |   a   b   |        1: a b    5       1, 5
    pair_at     0   1   2   0   0   1   0   0        2: b c    3       2
    weight          3   3   3   3   2   2   2

Nothing moves in a merge. The new token is written on the first and the last position that it covers,
so a step of its width leads to its neighbour on either side. After merging `a b` into X, of width 2:

    position    0   1   2   3   4   5   6   7        pair      count   positions
    symbols     |   X   X   c   |   X   X   |        1: a b    0       1, 5
    pair_at     0   3   0   0   0   0   0   0        2: b c    0       2
    weight          3   3   3   3   2   2   2        3: X c    3       1

The lists of positions are never updated, so `pair_at` says whether a pair is still there.

>>> vocabulary = GrowingVocabulary(["a", "b", "c"])
>>> symbols = np.array([9, 0, 1, 2, 9, 0, 1, 9])
>>> pairs = Pairs(symbols, spans=np.array([4, 3]), counts=np.array([3, 2]), boundary=9)
>>> learn_merges(pairs, vocabulary, size=5, min_frequency=1, advance=lambda done: None)
[Merge(pair=1, left=0, right=1, token=3), Merge(pair=3, left=3, right=2, token=4)]
>>> vocabulary.tokens
['a', 'b', 'c', 'ab', 'abc']
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

_SLICE_SIZE = 1 << 16  # positions handled at once, which bounds the temporary arrays
_SHORTLIST_SIZE = 2048  # the best pairs, kept apart so that a round need not search them all
_ROUND_SIZE = 96  # the most pairs merged at once


class Merge(NamedTuple):
    pair: int
    left: int
    right: int
    token: int


class GrowingVocabulary:
    """Tokens by id. `unused` are those, such as special tokens, that a merge may still come to spell."""

    def __init__(self, tokens: list[str], *, unused: int = 0, prefix: str = "") -> None:
        self.tokens = tokens
        self.ids = {token: number for number, token in enumerate(tokens)}
        self._unused = set(tokens[:unused])
        self._prefix = prefix

    def add_joined(self, left: int, right: int) -> int | None:
        """The id of the two tokens joined, or None if that spelling is taken.

        >>> vocabulary = GrowingVocabulary(["a", "##b"], prefix="##")
        >>> vocabulary.add_joined(0, 1), vocabulary.tokens
        (2, ['a', '##b', 'ab'])
        """
        token = self.tokens[left] + self.tokens[right].removeprefix(self._prefix)
        if token not in self.ids:
            self.ids[token] = len(self.tokens)
            self.tokens.append(token)
        elif token in self._unused:
            self._unused.remove(token)
        else:
            return None
        return self.ids[token]


class Pairs:
    """The pairs of neighbouring tokens in all words, with their counts and positions.

    `symbols` begins with `boundary`, a number above every id. Word i occurs `counts[i]` times, and takes
    `spans[i]` positions with the boundary after it.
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
        self._token_bits = boundary.bit_length()
        self._widths = np.ones(boundary + 1, np.int64)  # how many positions each token covers
        self._lengths = np.ones(boundary + 1, np.int64)  # and how long it is, for `max_length`
        if lengths is not None:
            self._lengths[: len(lengths)] = lengths
        # Few counts are distinct, so each position holds a small index rather than its word's count.
        self._word_counts, index = np.unique(counts, return_inverse=True)
        small_index = np.r_[0, index].astype(np.min_scalar_type(len(self._word_counts)))
        self._count_index = np.repeat(small_index, np.r_[1, spans])

        # Merging one occurrence lists at most two new pairs. The unused part of an array takes no memory.
        capacity = 3 * len(symbols)
        self._pair_at = np.zeros(len(symbols), np.int32)  # 0: no pair starts starts
        self._positions = np.empty(capacity, np.int32)  # every pair's list, end to end
        self._list_start = np.zeros(capacity + 2, np.int32)
        self._key = np.zeros(capacity, np.min_scalar_type(4**self._token_bits - 1))  # left id, then right id
        self._count = np.zeros(capacity, np.int64)
        self._next_pair = 1  # the number that the next new pair gets

        self._shortlist = np.zeros(0, np.int64)  # every pair that ranks at or above the threshold
        self._threshold = (0, 0)  # a count and a key
        is_token = symbols != boundary
        self._index_new_pairs(np.arange(len(symbols) - 1, dtype=np.int32)[is_token[:-1] & is_token[1:]])

    def best(self, min_count: int) -> Iterator[tuple[int, int, int, int]]:
        """Pair, left id, right id and number of listed positions: highest count first, then lowest ids.

        With the words of the module's example, `a b` comes before `b c`:

        >>> pairs = Pairs(np.array([9, 0, 1, 2, 9, 0, 1, 9]), np.array([4, 3]), np.array([3, 2]), boundary=9)
        >>> list(pairs.best(min_count=1))
        [(1, 0, 1, 2), (2, 1, 2, 1)]
        """
        counts, keys = self._count[self._shortlist], self._key[self._shortlist]
        lowest_count, last_key = self._threshold
        self._shortlist = self._shortlist[(counts > lowest_count) | ((counts == lowest_count) & (keys <= last_key))]
        if not len(self._shortlist):
            self._set_shortlist(self._best_of_all(min_count))
        elif len(self._shortlist) > 4 * _SHORTLIST_SIZE:
            self._set_shortlist(self._top(self._shortlist, _SHORTLIST_SIZE))
        pairs = self._top(self._shortlist, _ROUND_SIZE)
        lefts, rights = self._ids(self._key[pairs])
        listed = self._list_start[pairs + 1] - self._list_start[pairs]
        return zip(pairs.tolist(), lefts.tolist(), rights.tolist(), listed.tolist(), strict=True)

    def forbid(self, pair: int) -> None:
        self._count[pair] = 0

    def merge(self, merges: list[Merge]) -> None:
        """Apply merges that cannot overlap each other.

        Merging `a b` into token 3 leaves one pair, of that token and `c`:

        >>> symbols = np.array([9, 0, 1, 2, 9, 0, 1, 9])
        >>> pairs = Pairs(symbols, np.array([4, 3]), np.array([3, 2]), boundary=9)
        >>> pairs.merge([Merge(pair=1, left=0, right=1, token=3)])
        >>> symbols.tolist()
        [9, 3, 3, 2, 9, 3, 3, 9]
        >>> next(pairs.best(min_count=1))
        (3, 3, 2, 1)
        """
        pairs, lefts, rights, tokens = np.array(merges).T
        self._widths[tokens] = self._widths[lefts] + self._widths[rights]
        self._lengths[tokens] = self._lengths[lefts] + self._lengths[rights]
        changed = [
            self._join(positions, tokens[which], self._widths[lefts][which])
            for positions, which in self._occurrences(pairs, lefts, rights)
        ]
        self._count[pairs] = 0
        first_new = self._next_pair
        self._index_new_pairs(np.concatenate([self._pairs_around(positions) for positions in changed]))
        self._shortlist = np.concatenate([self._shortlist, np.arange(first_new, self._next_pair)])

    def _occurrences(
        self, pairs: np.ndarray, lefts: np.ndarray, rights: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Slices of the positions where these pairs still occur, and for each position an index into `pairs`."""
        starts, ends = self._list_start[pairs], self._list_start[pairs + 1]
        listed = np.concatenate([self._positions[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)])
        owners = np.repeat(np.arange(len(pairs), dtype=np.uint8), ends - starts)
        for part in _slices(len(listed)):
            positions, which = listed[part].astype(np.int64), owners[part].astype(np.int64)
            remaining = np.flatnonzero(self._pair_at[positions] == pairs[which])
            positions, which = positions[remaining], which[remaining]
            if lefts[-1] == rights[-1]:  # only the last pair of a round can overlap itself
                last = np.searchsorted(which, len(pairs) - 1)
                keep = np.r_[np.ones(last, bool), _every_other(positions[last:], self._widths[lefts[-1]])]
                positions, which = positions[keep], which[keep]
            yield positions, which

    def _join(self, positions: np.ndarray, tokens: np.ndarray, left_widths: np.ndarray) -> np.ndarray:
        """Write the new tokens, and subtract the counts of the pairs that they break."""
        weights = self._weights(positions)
        self._pair_at[positions] = 0
        for broken in (positions + left_widths, self._token_before(positions)):
            np.subtract.at(self._count, self._pair_at[broken], weights)
            self._pair_at[broken] = 0
        self._symbols[positions] = tokens
        self._symbols[positions + self._widths[tokens] - 1] = tokens
        return positions.astype(np.int32)

    def _pairs_around(self, positions: np.ndarray) -> np.ndarray:
        """The start of each pair that holds one of the new tokens at `positions`."""
        positions = positions.astype(np.int64)
        after = positions + self._widths.take(self._symbols[positions])
        starts = []
        for start, neighbour in ((positions, after), (self._token_before(positions), positions - 1)):
            # Two new tokens side by side share a pair. Marking it with -1 keeps it from being listed twice.
            unlisted = start[(self._symbols[neighbour] != self._boundary) & (self._pair_at[start] == 0)]
            self._pair_at[unlisted] = -1
            starts.append(unlisted)
        return np.concatenate(starts, dtype=np.int32)

    def _index_new_pairs(self, positions: np.ndarray) -> None:
        """Number, count and list the pairs that start at `positions`. None of them was seen before."""
        keys = np.empty(len(positions), np.int64)
        for part in _slices(len(positions)):
            starts = positions[part].astype(np.int64)
            lefts = self._symbols[starts].astype(np.int64)
            keys[part] = lefts << self._token_bits | self._symbols[starts + self._widths[lefts]]
        _sort_together(keys, positions, 2 * self._token_bits, len(self._symbols).bit_length())

        # After the sort, each run of equal keys is one new pair with its list of positions.
        first_new, used = self._next_pair, int(self._list_start[self._next_pair])
        self._positions[used : used + len(positions)] = positions
        is_first = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
        for part in _slices(len(positions)):
            starts = positions[part].astype(np.int64)
            firsts = np.flatnonzero(is_first[part])
            pairs = np.cumsum(is_first[part]) + (self._next_pair - 1)
            new = slice(self._next_pair, self._next_pair + len(firsts))
            self._key[new] = keys[part][firsts]
            self._list_start[new] = firsts + (used + part.start)
            self._pair_at[starts] = pairs
            np.add.at(self._count, pairs, self._weights(starts))
            self._next_pair = new.stop
        self._list_start[self._next_pair] = used + len(positions)

        if self._max_length:
            lefts, rights = self._ids(self._key[first_new : self._next_pair])
            too_long = self._lengths[lefts] + self._lengths[rights] > self._max_length
            self._count[first_new : self._next_pair][too_long] = 0

    def _best_of_all(self, min_count: int) -> np.ndarray:
        best = np.zeros(0, np.int64)
        for part in _slices(self._next_pair):
            needed = self._count[best[-1]] if len(best) == _SHORTLIST_SIZE else min_count
            frequent = part.start + np.flatnonzero(self._count[part] >= needed)
            best = self._top(np.r_[best, frequent], _SHORTLIST_SIZE)
        return best

    def _set_shortlist(self, best: np.ndarray) -> None:
        self._shortlist = best
        if len(best):
            self._threshold = (self._count[best[-1]], self._key[best[-1]])

    def _top(self, pairs: np.ndarray, how_many: int) -> np.ndarray:
        """The best of these pairs in order, without sorting the others."""
        counts = self._count[pairs]
        if len(pairs) > how_many:
            cutoff = np.partition(counts, -how_many)[-how_many]
            above, tied = pairs[counts > cutoff], pairs[counts == cutoff]
            wanted = how_many - len(above)
            pairs = np.concatenate([above, tied[np.argpartition(self._key[tied], wanted - 1)[:wanted]]])
        return pairs[np.lexsort((self._key[pairs], -self._count[pairs]))]

    def _ids(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The left and the right id in each key."""
        return np.divmod(keys, 1 << self._token_bits)

    def _token_before(self, positions: np.ndarray) -> np.ndarray:
        return positions - self._widths.take(self._symbols[positions - 1])

    def _weights(self, positions: np.ndarray) -> np.ndarray:
        """The count of the word that each position is in."""
        return self._word_counts.take(self._count_index[positions])


def learn_merges(
    pairs: Pairs, vocabulary: GrowingVocabulary, size: int, *, min_frequency: int, advance: Callable[[float], None]
) -> list[Merge]:
    """Merge until the vocabulary has `size` tokens, or no pair is frequent enough."""
    merges: list[Merge] = []
    while len(vocabulary.tokens) < size:
        chosen = _choose_round(pairs, vocabulary, size, min_frequency)
        if chosen is None:
            break
        if chosen:
            pairs.merge(chosen)
            merges += chosen
        advance(len(vocabulary.tokens))
    return merges


def _choose_round(pairs: Pairs, vocabulary: GrowingVocabulary, size: int, min_frequency: int) -> list[Merge] | None:
    """The best pairs, up to the first that could overlap an earlier one. None when no pair is left.

    Merging these at once equals merging one at a time: a new pair never outranks the old pair that it
    came from, and that old pair would have ended the round.

    In the words "ab", "cd" and "bc", `b c` could overlap the two better pairs, so it has to wait:

    >>> symbols = np.array([9, 0, 1, 9, 2, 3, 9, 1, 2, 9])
    >>> pairs = Pairs(symbols, spans=np.array([3, 3, 3]), counts=np.array([7, 6, 5]), boundary=9)
    >>> vocabulary = GrowingVocabulary(["a", "b", "c", "d"])
    >>> [vocabulary.tokens[merge.token] for merge in _choose_round(pairs, vocabulary, size=9, min_frequency=1)]
    ['ab', 'cd']
    """
    chosen: list[Merge] = []
    lefts, rights = set(), set()
    occurrences = 0
    for pair, left, right, listed in pairs.best(min_frequency):
        occurrences += listed
        if left in rights or right in lefts or (chosen and occurrences > _SLICE_SIZE):
            break
        next_id = len(vocabulary.tokens)
        token = vocabulary.add_joined(left, right)
        if token is None:
            pairs.forbid(pair)
            continue
        chosen.append(Merge(pair, left, right, token))
        lefts.add(left)
        rights.add(right)
        # A pair such as `a a` overlaps itself, and a token with an old id can outrank what it came from.
        if left == right or token < next_id or token + 1 == size:
            break
    return chosen if occurrences else None


def _every_other(positions: np.ndarray, step: int) -> np.ndarray:
    """Which occurrences of a pair such as `a a` are merged: the first of each run, the third, and so on.

    `step` is the width of the token. In "aaaa aaa" the pair is at 0, 1, 2, 5 and 6:

    >>> positions = np.array([0, 1, 2, 5, 6])
    >>> positions[_every_other(positions, step=1)].tolist()
    [0, 2, 5]
    """
    index = np.arange(len(positions))
    starts_run = np.diff(positions, prepend=-step) != step
    run_start = np.maximum.accumulate(np.where(starts_run, index, 0))
    return (index - run_start) % 2 == 0


def _sort_together(keys: np.ndarray, positions: np.ndarray, key_bits: int, position_bits: int) -> None:
    """Sort both in place, by key and then by position.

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


def _slices(total: int) -> Iterator[slice]:
    return (slice(start, min(start + _SLICE_SIZE, total)) for start in range(0, total, _SLICE_SIZE))
