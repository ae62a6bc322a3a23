"""Words of about the same length as the rows of one array.

Each word is padded with END (the byte 0xFF, which UTF-8 never uses) to a multiple of 8 bytes, so that
words can be hashed, sorted and compared as rows of 64-bit integers.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from explorer.features.learner.messages import END

# For each number of a word's bytes in one integer, END over whatever follows them.
_PADDING = np.frombuffer(b"".join(bytes(used) + END * (8 - used) for used in range(9)), np.uint64)


class Bucket(NamedTuple):
    """Words that are padded to one width, and the count of each."""

    rows: np.ndarray
    counts: np.ndarray

    @property
    def size(self) -> int:
        """Returns the bytes that the words take without padding, with one END after each."""
        return int(np.count_nonzero(self.rows.view(np.uint8) != END[0])) + len(self.rows)

    @property
    def word_sizes(self) -> np.ndarray:
        return (self.rows.view(np.uint8) != END[0]).sum(axis=1, dtype=np.int32) + 1

    def by_count(self) -> "Bucket":
        return self._take(np.argsort(self.counts, kind="stable"))

    def without_empty(self) -> "Bucket":
        return self._take(np.flatnonzero(self.rows.view(np.uint8)[:, 0] != END[0]))

    def _take(self, numbers: np.ndarray) -> "Bucket":
        return Bucket(self.rows.take(numbers, axis=0), self.counts.take(numbers))


def padded_rows(text: bytes, starts: np.ndarray, lengths: np.ndarray, width: int) -> np.ndarray:
    r"""Returns each word as a row of `width` bytes. The text must go on for that many bytes after each start.

    >>> rows = padded_rows(b"to sleep, or", starts=np.array([0, 3]), lengths=np.array([2, 5]), width=8)
    >>> [row.tobytes() for row in rows]
    [b'to\xff\xff\xff\xff\xff\xff', b'sleep\xff\xff\xff']
    """
    every_window: np.ndarray = np.ndarray(len(text) - width + 1, f"V{width}", text, strides=(1,))
    rows = every_window[starts].view(np.uint64).reshape(len(starts), -1)
    rows |= _PADDING.take(lengths[:, None] - np.arange(0, width, 8), mode="clip")
    return rows


def unpadded(rows: np.ndarray) -> bytes:
    r"""Returns the words end to end, with one END after each.

    >>> unpadded(np.frombuffer(b"to\xff\xff\xff\xff\xff\xff" b"tokenize", np.uint64).reshape(2, 1))
    b'to\xfftokenize\xff'
    """
    row_bytes = rows.view(np.uint8)
    ended = np.pad(row_bytes, ((0, 0), (0, 1)), constant_values=END[0])
    # Moved one column to the right, the mask of a word's bytes also covers the first END after them.
    keep = np.pad(row_bytes != END[0], ((0, 0), (1, 0)), constant_values=True)
    return ended[keep].tobytes()


def deduplicated(rows: np.ndarray, counts: np.ndarray | None) -> Bucket:
    """Sorts by hash and joins equal neighbours. A collision can only list a word twice, which is harmless.

    Without `counts`, each row counts once.

    >>> bucket = deduplicated(np.array([[1, 2], [3, 4], [1, 2]], np.uint64), np.array([10, 5, 1]))
    >>> sorted(zip(bucket.rows.tolist(), bucket.counts.tolist()))
    [([1, 2], 11), ([3, 4], 5)]
    """
    if counts is None and rows.shape[1] == 1:  # a row of one integer needs no hash
        values, counts = np.unique(rows, return_counts=True)
        return Bucket(values[:, None], counts)
    order = _order_by_hash(rows)
    rows = rows.take(order, axis=0)
    differs = (rows[1:] != rows[:-1]) @ np.ones(rows.shape[1], bool)  # a faster `any(axis=1)`
    run_starts = np.flatnonzero(np.r_[len(rows) > 0, differs])  # the first row, if there is one, starts a run
    if counts is None:
        run_lengths = np.diff(np.r_[run_starts, len(rows)])
        return Bucket(rows.take(run_starts, axis=0), run_lengths)
    totals = np.add.reduceat(counts[order], run_starts)
    return Bucket(rows.take(run_starts, axis=0), totals)


def uniform_hashes(rows: np.ndarray) -> np.ndarray:
    """Returns hashes that are mixed once more, so that they spread evenly over all 64-bit numbers."""
    hashes = _hashes(rows)
    hashes ^= hashes >> 32
    hashes *= _multipliers(1)
    return hashes


def _order_by_hash(rows: np.ndarray) -> np.ndarray:
    """Returns row numbers in an order that puts equal rows side by side.

    >>> _order_by_hash(np.array([[0], [7], [0]], np.uint64)).tolist()  # the hash of 0 is 0
    [0, 2, 1]
    """
    # A plain sort with the row number in the low bits is several times faster than argsort.
    number_mask = np.uint64(2 ** len(rows).bit_length() - 1)
    hashes = _hashes(rows)
    hashes &= ~number_mask
    hashes |= np.arange(len(rows), dtype=np.uint64)
    hashes.sort()
    hashes &= number_mask
    return hashes.view(np.int64)


def _hashes(rows: np.ndarray) -> np.ndarray:
    return (rows ^ (rows >> 29)) @ _multipliers(rows.shape[1])


@cache
def _multipliers(count: int) -> np.ndarray:
    """Returns random odd numbers, which are the same in every run."""
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64) | np.uint64(1)
