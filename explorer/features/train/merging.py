"""Byte-pair merging in NumPy, with the same result as the trainer of `tokenizers`.

All words lie end to end in one array, with a wall after each. A token stays where its first symbol was,
and is also written on its last cell, so that both its neighbours are one step away. Every pair of
neighbours has a number, a count, and a list of the places where it was once seen.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

_SLICE = 1 << 16  # places handled at once, which bounds the temporary arrays
_SHORTLIST = 2048
_ROUND = 96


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
        """The id of the two tokens joined, or None if that spelling is taken."""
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
    """`symbols` begins with `wall`, a number above every id. Word i takes `spans[i]` cells with its wall."""

    def __init__(
        self,
        symbols: np.ndarray,
        spans: np.ndarray,
        counts: np.ndarray,
        *,
        wall: int,
        lengths: np.ndarray | None = None,
        max_length: int | None = None,
    ) -> None:
        self._symbols, self._wall, self._max_length = symbols, wall, max_length
        self._token_bits = wall.bit_length()
        self._cells = np.ones(wall + 1, np.int64)  # how many cells each token covers
        self._lengths = np.ones(wall + 1, np.int64)  # and how long it is, for `max_length`
        if lengths is not None:
            self._lengths[: len(lengths)] = lengths
        # Few counts are distinct, so each cell holds a small index rather than its word's count.
        self._word_counts, index = np.unique(counts, return_inverse=True)
        small_index = np.r_[0, index].astype(np.min_scalar_type(len(self._word_counts)))
        self._count_index = np.repeat(small_index, np.r_[1, spans])

        # Each merged place lists at most two new pairs. Untouched room takes no memory.
        room = 3 * len(symbols)
        self._pair_at = np.zeros(len(symbols), np.int32)  # 0: no pair starts here
        self._places = np.empty(room, np.int32)  # every pair's list, end to end
        self._list_start = np.zeros(room + 2, np.int32)
        self._key = np.zeros(room, np.min_scalar_type(4**self._token_bits - 1))  # left id, then right id
        self._count = np.zeros(room, np.int64)
        self._known = 1

        self._shortlist = np.zeros(0, np.int64)  # every pair that ranks at or above the bar
        self._bar = (0, 0)
        is_token = symbols != wall
        self._list_new_pairs(np.arange(len(symbols) - 1, dtype=np.int32)[is_token[:-1] & is_token[1:]])

    def best(self, min_count: int) -> Iterator[tuple[int, int, int, int]]:
        """Pair, left id, right id and number of places: highest count first, then lowest ids."""
        counts, keys = self._count[self._shortlist], self._key[self._shortlist]
        bar_count, bar_key = self._bar
        self._shortlist = self._shortlist[(counts > bar_count) | ((counts == bar_count) & (keys <= bar_key))]
        if not len(self._shortlist):
            self._set_shortlist(self._best_of_all(min_count))
        elif len(self._shortlist) > 4 * _SHORTLIST:
            self._set_shortlist(self._top(self._shortlist, _SHORTLIST))
        pairs = self._top(self._shortlist, _ROUND)
        lefts, rights = np.divmod(self._key[pairs], 1 << self._token_bits)
        places = self._list_start[pairs + 1] - self._list_start[pairs]
        return zip(pairs.tolist(), lefts.tolist(), rights.tolist(), places.tolist(), strict=True)

    def forbid(self, pair: int) -> None:
        self._count[pair] = 0

    def merge(self, merges: list[Merge]) -> None:
        pairs, lefts, rights, tokens = np.array(merges).T
        self._cells[tokens] = self._cells[lefts] + self._cells[rights]
        self._lengths[tokens] = self._lengths[lefts] + self._lengths[rights]
        changed = [
            self._join(places, tokens[which], self._cells[lefts][which])
            for places, which in self._occurrences(pairs, lefts, rights)
        ]
        self._count[pairs] = 0
        first_new = self._known
        self._list_new_pairs(np.concatenate([self._pairs_around(places) for places in changed]))
        self._shortlist = np.concatenate([self._shortlist, np.arange(first_new, self._known)])

    def _occurrences(
        self, pairs: np.ndarray, lefts: np.ndarray, rights: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Slices of the places where these pairs still stand, and which of them stands at each."""
        firsts, lasts = self._list_start[pairs], self._list_start[pairs + 1]
        listed = np.concatenate([self._places[a:b] for a, b in zip(firsts.tolist(), lasts.tolist(), strict=True)])
        owners = np.repeat(np.arange(len(pairs), dtype=np.uint8), lasts - firsts)
        for part in _slices(len(listed)):
            places, which = listed[part].astype(np.int64), owners[part].astype(np.int64)
            standing = np.flatnonzero(self._pair_at[places] == pairs[which])
            places, which = places[standing], which[standing]
            if lefts[-1] == rights[-1]:  # only the last of a round can overlap itself
                last = np.searchsorted(which, len(pairs) - 1)
                keep = np.r_[np.ones(last, bool), _every_other(places[last:], self._cells[lefts[-1]])]
                places, which = places[keep], which[keep]
            yield places, which

    def _join(self, places: np.ndarray, tokens: np.ndarray, left_cells: np.ndarray) -> np.ndarray:
        """Write the new tokens, and take back the counts of the pairs that they break."""
        weights = self._weights(places)
        self._pair_at[places] = 0
        for broken in (places + left_cells, self._token_before(places)):
            np.subtract.at(self._count, self._pair_at[broken], weights)
            self._pair_at[broken] = 0
        self._symbols[places] = self._symbols[places + self._cells[tokens] - 1] = tokens
        return places.astype(np.int32)

    def _pairs_around(self, places: np.ndarray) -> np.ndarray:
        """Where the pairs start that hold the new tokens at `places`, each place once."""
        places = places.astype(np.int64)
        after = places + self._cells.take(self._symbols[places])
        starts = []
        for start, neighbour in ((places, after), (self._token_before(places), places - 1)):
            # Two new tokens side by side share a pair: the mark keeps it from being listed twice.
            fresh = start[(self._symbols[neighbour] != self._wall) & (self._pair_at[start] == 0)]
            self._pair_at[fresh] = -1
            starts.append(fresh)
        return np.concatenate(starts, dtype=np.int32)

    def _list_new_pairs(self, places: np.ndarray) -> None:
        """Number, count and list the pairs that start at `places`. None of them was seen before."""
        keys = np.empty(len(places), np.int64)
        for part in _slices(len(places)):
            here = places[part].astype(np.int64)
            lefts = self._symbols[here].astype(np.int64)
            keys[part] = lefts << self._token_bits | self._symbols[here + self._cells[lefts]]
        _sort_together(keys, places, 2 * self._token_bits, len(self._symbols).bit_length())

        first_new, used = self._known, int(self._list_start[self._known])
        self._places[used : used + len(places)] = places
        is_first = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
        for part in _slices(len(places)):
            here, firsts = places[part].astype(np.int64), np.flatnonzero(is_first[part])
            pairs = np.cumsum(is_first[part]) + (self._known - 1)
            new = slice(self._known, self._known + len(firsts))
            self._key[new], self._list_start[new] = keys[part][firsts], firsts + (used + part.start)
            self._pair_at[here] = pairs
            np.add.at(self._count, pairs, self._weights(here))
            self._known = new.stop
        self._list_start[self._known] = used + len(places)

        if self._max_length:
            lefts, rights = np.divmod(self._key[first_new : self._known], 1 << self._token_bits)
            too_long = self._lengths[lefts] + self._lengths[rights] > self._max_length
            self._count[first_new : self._known][too_long] = 0

    def _best_of_all(self, min_count: int) -> np.ndarray:
        best = np.zeros(0, np.int64)
        for part in _slices(self._known):
            needed = self._count[best[-1]] if len(best) == _SHORTLIST else min_count
            best = self._top(np.r_[best, part.start + np.flatnonzero(self._count[part] >= needed)], _SHORTLIST)
        return best

    def _set_shortlist(self, best: np.ndarray) -> None:
        self._shortlist = best
        if len(best):
            self._bar = (self._count[best[-1]], self._key[best[-1]])

    def _top(self, pairs: np.ndarray, how_many: int) -> np.ndarray:
        counts = self._count[pairs]
        if len(pairs) > how_many:
            cutoff = np.partition(counts, -how_many)[-how_many]
            above, tied = pairs[counts > cutoff], pairs[counts == cutoff]
            wanted = how_many - len(above)
            pairs = np.concatenate([above, tied[np.argpartition(self._key[tied], wanted - 1)[:wanted]]])
        return pairs[np.lexsort((self._key[pairs], -self._count[pairs]))]

    def _token_before(self, places: np.ndarray) -> np.ndarray:
        return places - self._cells.take(self._symbols[places - 1])

    def _weights(self, places: np.ndarray) -> np.ndarray:
        return self._word_counts.take(self._count_index[places])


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
    """The best pairs, for as long as none can touch an earlier one. None when no pair is left.

    Merging these at once equals merging one at a time: a new pair never outranks the old pair that it
    came from, and that old pair would have ended the round.
    """
    chosen: list[Merge] = []
    lefts, rights, places_so_far = set(), set(), 0
    for pair, left, right, places in pairs.best(min_frequency):
        places_so_far += places
        if left in rights or right in lefts or (chosen and places_so_far > _SLICE):
            break
        next_id = len(vocabulary.tokens)
        token = vocabulary.add_joined(left, right)
        if token is None:
            pairs.forbid(pair)
            continue
        chosen.append(Merge(pair, left, right, token))
        lefts.add(left)
        rights.add(right)
        # A pair of twins touches itself, and a token with an old id can outrank what it came from.
        if left == right or token < next_id or token + 1 == size:
            break
    return chosen if places_so_far else None


def _every_other(places: np.ndarray, step: int) -> np.ndarray:
    """In `aaaaa` the pair stands at 0, 1, 2 and 3, and is merged at 0 and 2."""
    index = np.arange(len(places))
    run_start = np.maximum.accumulate(np.where(np.diff(places, prepend=-step) != step, index, 0))
    return (index - run_start) % 2 == 0


def _sort_together(keys: np.ndarray, places: np.ndarray, key_bits: int, place_bits: int) -> None:
    """Sort both in place, by key and then by place."""
    if key_bits + place_bits > 63:
        order = np.lexsort((places, keys))
        keys[:], places[:] = keys[order], places[order]
        return
    keys <<= place_bits
    keys |= places
    keys.sort()
    np.bitwise_and(keys, (1 << place_bits) - 1, out=places, casting="unsafe")
    keys >>= place_bits


def _slices(total: int) -> Iterator[slice]:
    return (slice(start, min(start + _SLICE, total)) for start in range(0, total, _SLICE))
