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

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np

_SLICE_SIZE = 1 << 17  # positions handled at once, which bounds the temporary arrays
_LEAST_FOR_A_THREAD = 16_000  # positions
_SECOND_THREAD = ThreadPoolExecutor(1)
Result = TypeVar("Result")
_SHORTLIST_SIZE = 2048  # the best pairs, kept apart so that a round need not search them all
_ROUND_SIZE = 96  # the most pairs merged at once


class Merge(NamedTuple):
    pair: int
    left: int
    right: int
    token: int


class _Change(NamedTuple):
    """Each new pair takes the place of a broken one."""

    keys: np.ndarray
    starts: np.ndarray
    broken: np.ndarray
    weights: np.ndarray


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
        self._boundary, self._max_length = boundary, max_length
        self._token_bits = boundary.bit_length()
        self._widths = np.ones(boundary + 1, np.int64)  # how many positions each token covers
        self._lengths = np.ones(boundary + 1, np.int64)  # and how long it is, for `max_length`
        if lengths is not None:
            self._lengths[: len(lengths)] = lengths
        # Few counts are distinct, so each position holds a small index rather than its word's count.
        self._word_counts, index = np.unique(counts, return_inverse=True)
        small_index = np.r_[0, index].astype(np.min_scalar_type(len(self._word_counts)))
        # Merging waits mostly for memory, so all that is known of a position lies in one record.
        layout = np.dtype([("pair", np.int32), ("symbol", symbols.dtype), ("count", small_index.dtype)], align=True)
        records = np.zeros(len(symbols), layout)
        self._pair_at, self._symbols, self._count_index = records["pair"], records["symbol"], records["count"]
        self._symbols[:] = symbols
        self._count_index[:] = np.repeat(small_index, np.r_[1, spans])

        # Merging one occurrence lists at most two new pairs. The unused part of an array takes no memory.
        capacity = 3 * len(symbols)
        self._positions = np.empty(capacity, np.int32)  # every pair's list, end to end
        self._list_start = np.zeros(capacity + 2, np.int32)
        self._key = np.zeros(capacity, np.min_scalar_type(4**self._token_bits - 1))  # left id, then right id
        self._count = np.zeros(capacity, np.int64)
        self._next_pair = 1  # the number that the next new pair gets

        self._shortlist = np.zeros(0, np.int64)  # every pair that ranks at or above the threshold
        self._threshold = (0, 0)  # a count and a key
        keys = np.empty(len(symbols), np.int64)
        found = 0
        for part in _slices(len(symbols) - 1):
            lefts, rights = symbols[:-1][part], symbols[1:][part]
            starts = np.flatnonzero((lefts != boundary) & (rights != boundary))
            keys[found : found + len(starts)] = self._keys(lefts.take(starts), rights.take(starts))
            self._positions[found : found + len(starts)] = starts + part.start
            found += len(starts)
        self._index_new_pairs(keys[:found])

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

        >>> pairs = Pairs(np.array([9, 0, 1, 2, 9, 0, 1, 9]), np.array([4, 3]), np.array([3, 2]), boundary=9)
        >>> pairs.merge([Merge(pair=1, left=0, right=1, token=3)])
        >>> next(pairs.best(min_count=1))
        (3, 3, 2, 1)
        """
        pairs, lefts, rights, tokens = np.array(merges).T
        self._widths[tokens] = self._widths[lefts] + self._widths[rights]
        self._lengths[tokens] = self._lengths[lefts] + self._lengths[rights]
        left_widths = self._widths[lefts]
        is_older = np.ones(self._boundary + 1, bool)
        is_older[tokens] = is_older[self._boundary] = False
        listed, owners = self._listed(pairs, overlaps_itself=lefts[-1] == rights[-1], step=left_widths[-1])

        def join(part: slice) -> tuple[np.ndarray, np.ndarray]:
            positions, which = listed[part].astype(np.int64), owners[part].astype(np.int64)
            remaining = np.flatnonzero(self._pair_at[positions] == pairs.take(which))
            positions, which = positions.take(remaining), which.take(remaining)
            written = tokens.take(which)
            self._symbols[positions] = self._symbols[positions + self._widths.take(written) - 1] = written
            return positions, positions + left_widths.take(which)

        # The list is complete, and so every token written, before any neighbour is read.
        joined = list(_on_both_cores(join, _slices(len(listed))))
        keys, used = [], int(self._list_start[self._next_pair])
        for change in _on_both_cores(lambda each: self._pairs_around(is_older, *each), joined):
            np.subtract.at(self._count, change.broken, change.weights)
            keys.append(change.keys)
            self._positions[used : used + len(change.starts)] = change.starts
            used += len(change.starts)
        self._count[pairs] = 0
        first_new = self._next_pair
        self._index_new_pairs(np.concatenate(keys))
        self._shortlist = np.concatenate([self._shortlist, np.arange(first_new, self._next_pair)])

    def _listed(self, pairs: np.ndarray, *, overlaps_itself: bool, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions where these pairs were seen, and for each an index into `pairs`.

        Only the last pair of a round can overlap itself, and `step` is the width of its left token.
        """
        bounds = zip(self._list_start[pairs].tolist(), self._list_start[pairs + 1].tolist(), strict=True)
        lists = [self._positions[start:end] for start, end in bounds]
        if overlaps_itself:
            remaining = lists[-1][self._pair_at[lists[-1]] == pairs[-1]]
            lists[-1] = remaining[_every_other(remaining, step)]
        return np.concatenate(lists), np.repeat(np.arange(len(pairs), dtype=np.uint8), list(map(len, lists)))

    def _pairs_around(self, is_older: np.ndarray, positions: np.ndarray, middles: np.ndarray) -> _Change:
        """Of the new tokens at `positions`, whose right halves start at `middles`.

        It writes only inside these tokens, and reads `pair_at` only there and in older ones, so two may run at once.
        """
        tokens, weights = self._symbols[positions], self._weights(positions)
        after, before = self._symbols[positions + self._widths.take(tokens)], self._symbols[positions - 1]
        # Two new tokens side by side share a pair, which the left one lists.
        right, left = np.flatnonzero(after != self._boundary), np.flatnonzero(is_older.take(before))
        before = before.take(left)
        left_starts = positions.take(left) - self._widths.take(before)
        change = _Change(
            keys=self._keys(
                np.concatenate([tokens.take(right), before]), np.concatenate([after.take(right), tokens.take(left)])
            ),
            starts=np.concatenate([positions.take(right), left_starts]),
            broken=self._pair_at[np.concatenate([middles.take(right), left_starts])],
            weights=np.concatenate([weights.take(right), weights.take(left)]),
        )
        self._pair_at[positions] = self._pair_at[middles] = 0
        return change

    def _index_new_pairs(self, keys: np.ndarray) -> None:
        """Number, count and list pairs that were not seen before. Their starts follow the last list of positions."""
        first_new, used = self._next_pair, int(self._list_start[self._next_pair])
        positions = self._positions[used : used + len(keys)]
        _sort_together(keys, positions, 2 * self._token_bits, len(self._symbols).bit_length())

        # After the sort, each run of equal keys is one new pair with its list of positions.
        is_first = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
        firsts = np.flatnonzero(is_first)
        self._next_pair += len(firsts)
        self._key[first_new : self._next_pair] = keys.take(firsts)
        self._list_start[first_new : self._next_pair] = firsts + used
        self._list_start[self._next_pair] = used + len(positions)

        def write(part: slice) -> tuple[np.ndarray, np.ndarray]:
            starts = positions[part].astype(np.int64)
            pairs = np.cumsum(is_first[part]) + (first_new - 1 + firsts.searchsorted(part.start))
            weights = self._weights(starts)
            self._pair_at[starts] = pairs
            return pairs, weights

        for pairs, weights in _on_both_cores(write, _slices(len(positions))):
            np.add.at(self._count, pairs, weights)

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

    def _keys(self, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
        keys = lefts.astype(np.int64)
        keys <<= self._token_bits
        keys |= rights
        return keys

    def _ids(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The left and the right id in each key."""
        return np.divmod(keys, 1 << self._token_bits)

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


def _slices(total: int) -> list[slice]:
    """Two at least, where that is worth a second thread."""
    size = min(_SLICE_SIZE, max(_LEAST_FOR_A_THREAD, math.ceil(total / 2)))
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def _on_both_cores(function: Callable[[Any], Result], items: list[Any]) -> Iterator[Result]:
    """NumPy lets two threads wait for memory at once. Only two results are held at a time."""
    for at in range(0, len(items), 2):
        other = _SECOND_THREAD.submit(function, items[at + 1]) if at + 1 < len(items) else None
        yield function(items[at])
        if other:
            yield other.result()
