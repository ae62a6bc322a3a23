"""Word counts in NumPy arrays, exact while they fit and an unbiased sample after that.

Words of about the same length share a shelf, each padded to the shelf's width, so that they can be
hashed, sorted and compared as rows of 64-bit integers.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from explorer.features.train.messages import END

_TIDY_AT_LEAST = 8_000_000  # bytes of words; tidying more often than this only costs time
_SKETCH = 16_384  # hashes, which give the number of distinct words to about 1%


@dataclass(frozen=True)
class Words:
    """Distinct words in UTF-8, each followed by END, and how often each occurred."""

    text: bytes
    counts: np.ndarray
    share_kept: float  # of all distinct words; below 1 it is an estimate

    def __iter__(self) -> Iterator[tuple[str, int]]:
        start = 0
        for count in self.counts:
            end = self.text.index(END, start)
            yield self.text[start:end].decode(), int(count)
            start = end + 1


class _Shelf(NamedTuple):
    rows: np.ndarray
    counts: np.ndarray

    @property
    def letters(self) -> np.ndarray:
        return self.rows.view(np.uint8)

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.letters != END[0])) + len(self.rows)


class WordCounter:
    """`capacity` is the most that `finish` returns, in bytes of distinct words with their END."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = 0
        self._shelves: dict[int, list[_Shelf]] = defaultdict(list)
        self._tidy_size = 0
        self._lowest_hashes = np.zeros(0, np.uint64)  # of all words so far, once any were dropped
        self._random = np.random.default_rng(0)

    def add(self, text: bytes, starts: np.ndarray, ends: np.ndarray, counts: np.ndarray | None = None) -> None:
        """Count the words `text[start:end]`, once each unless `counts` says otherwise."""
        lengths, width = ends - starts, 8
        padded = text + bytes(2 * int(lengths.max(initial=width)))
        while len(starts):
            fits = lengths <= width
            here, later = np.flatnonzero(fits), np.flatnonzero(~fits)
            if len(here):
                rows = _rows(padded, starts[here], lengths[here], width)
                shelf = _distinct(rows, None if counts is None else counts[here])
                self._shelves[width].append(shelf)
                self.size += shelf.size
            starts, lengths, width = starts[later], lengths[later], 2 * width
            counts = None if counts is None else counts[later]
        # A counted word takes far less memory than one being trained on, so the table may run ahead.
        if self.size > min(2.5 * self.capacity, max(3 * self._tidy_size, _TIDY_AT_LEAST)):
            self._tidy(int(1.5 * self.capacity))

    def update(self, counts: Mapping[str, int]) -> None:
        if counts:
            text = END.join(map(str.encode, counts)) + END
            ends = np.flatnonzero(np.frombuffer(text, np.uint8) == END[0])
            self.add(text, np.r_[0, ends[:-1] + 1], ends, np.fromiter(counts.values(), np.int64))

    def finish(self) -> Words:
        """Hand over the words, and start again with none."""
        self._tidy(self.capacity)
        shelves = [shelf for _, (shelf,) in sorted(self._shelves.items())]
        self._shelves.clear()
        self.size = self._tidy_size = 0
        counts = np.concatenate([np.zeros(0, np.int64), *(shelf.counts for shelf in shelves)])
        return Words(b"".join(_unpadded(shelf.letters) for shelf in shelves), counts, self._share_kept(len(counts)))

    def _tidy(self, room: int) -> None:
        """Add up the counts of equal words, then sample if more than `room` is left."""
        for parts in self._shelves.values():
            rows, counts = map(np.concatenate, zip(*parts, strict=True))
            parts.clear()
            parts.append(_distinct(rows, counts))
        self.size = sum(shelf.size for (shelf,) in self._shelves.values())
        if self.size > room or len(self._lowest_hashes):
            self._note_hashes()
        if self.size > room:
            self._sample(room)
        self._tidy_size = self.size

    def _sample(self, room: int) -> None:
        """Priority sampling: keep the highest count / random, and raise kept counts to the threshold.

        Frequent words keep their exact counts, and each rare survivor stands for those that were dropped.
        """
        shelves = [shelf for (shelf,) in self._shelves.values()]
        priorities = [shelf.counts / (1 - self._random.random(len(shelf.counts))) for shelf in shelves]
        sizes = [(shelf.letters != END[0]).sum(axis=1, dtype=np.int32) + 1 for shelf in shelves]

        def size_above(threshold: float) -> int:
            return sum(int(size.sum(where=p > threshold)) for size, p in zip(sizes, priorities, strict=True))

        low, threshold = 1.0, 2.0**62
        for _ in range(16):
            middle = (low * threshold) ** 0.5
            low, threshold = (middle, threshold) if size_above(middle) > room else (low, middle)

        for parts, priority in zip(self._shelves.values(), priorities, strict=True):
            rows, counts = (column[priority > threshold] for column in parts.pop())
            rounded = (threshold + self._random.random(len(counts))).astype(np.int64)
            parts.append(_Shelf(rows, np.where(counts < threshold, rounded, counts)))
        self.size = size_above(threshold)

    def _note_hashes(self) -> None:
        for (shelf,) in self._shelves.values():
            hashes = _hashes(shelf.rows)
            hashes ^= hashes >> 32
            hashes *= _multipliers(1)
            hashes.sort()
            self._lowest_hashes = np.union1d(self._lowest_hashes, hashes[:_SKETCH])[:_SKETCH]

    def _share_kept(self, kept: int) -> float:
        """The more distinct words there were, the closer together their lowest hashes lie."""
        lowest = self._lowest_hashes
        if not len(lowest):
            return 1.0
        distinct = len(lowest) if len(lowest) < _SKETCH else _SKETCH * 2.0**64 / float(lowest[-1])
        return min(kept / distinct, 0.99)


def _rows(text: bytes, starts: np.ndarray, lengths: np.ndarray, width: int) -> np.ndarray:
    """Each word as a row of `width` bytes, filled up with END and seen as 64-bit integers."""

    def windows(buffer: bytes, at: np.ndarray) -> np.ndarray:
        every_window: np.ndarray = np.ndarray(len(buffer) - width + 1, f"V{width}", buffer, strides=(1,))
        return every_window[at].view(np.uint64).reshape(len(at), -1)

    return windows(text, starts) | windows(bytes(width) + END * width, width - lengths)


def _unpadded(letters: np.ndarray) -> bytes:
    """Rows `ab␄␄`, `cdef` -> `ab␄cdef␄`"""
    ended = np.pad(letters, ((0, 0), (0, 1)), constant_values=END[0])
    return ended[np.pad(letters != END[0], ((0, 0), (1, 0)), constant_values=True)].tobytes()


def _distinct(rows: np.ndarray, counts: np.ndarray | None) -> _Shelf:
    """Sort by hash and join equal neighbours. A collision can only list a word twice, which is harmless."""
    if counts is None and rows.shape[1] == 1:
        values, counts = np.unique(rows, return_counts=True)
        return _Shelf(values[:, None], counts)
    order = _order_by_hash(rows)
    rows = rows.take(order, axis=0)
    differs = rows[1:] != rows[:-1]
    firsts = np.flatnonzero(np.r_[len(rows) > 0, differs @ np.ones(rows.shape[1], bool)])
    totals = np.diff(np.r_[firsts, len(rows)]) if counts is None else np.add.reduceat(counts[order], firsts)
    return _Shelf(rows.take(firsts, axis=0), totals)


def _order_by_hash(rows: np.ndarray) -> np.ndarray:
    # A plain sort with the row number in the low bits is several times faster than argsort.
    number_bits = np.uint64(2 ** len(rows).bit_length() - 1)
    hashes = _hashes(rows)
    hashes &= ~number_bits
    hashes |= np.arange(len(rows), dtype=np.uint64)
    hashes.sort()
    hashes &= number_bits
    return hashes.view(np.int64)


def _hashes(rows: np.ndarray) -> np.ndarray:
    return (rows ^ (rows >> 29)) @ _multipliers(rows.shape[1])


@cache
def _multipliers(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64) | np.uint64(1)
