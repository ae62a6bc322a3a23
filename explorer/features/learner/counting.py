"""Word counts in NumPy arrays, exact while they fit and an unbiased sample after that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.features.learner.buckets import Bucket, deduplicated, padded_rows, uniform_hashes, unpadded
from explorer.features.learner.messages import END, END_CHARACTER
from explorer.features.learner.threads import on_both_cores

UNLIMITED = 2**62  # a capacity at which nothing is sampled
_LEAST_TO_COMPACT = 8_000_000  # bytes of words; compacting more often than this only costs time
_SKETCH_SIZE = 16_384  # hashes, which give the number of distinct words to about 1%
_LARGEST_TOTAL = 2**53  # up to here, floating point holds a count exactly


@dataclass(frozen=True)
class Words:
    """Distinct words in UTF-8, each followed by END, and how often each occurred."""

    text: bytes
    counts: np.ndarray
    share_kept: float = 1  # of all distinct words; below 1 it is an estimate

    def __iter__(self) -> Iterator[tuple[str, int]]:
        words = self.text.decode(errors="surrogateescape").split(END_CHARACTER)
        return zip(words, self.counts.tolist(), strict=False)

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> "Words":
        return cls(b"".join(word.encode() + END for word in counts), np.fromiter(counts.values(), np.int64))

    @property
    def ends(self) -> np.ndarray:
        return np.flatnonzero(np.frombuffer(self.text, np.uint8) == END[0])


class WordCounter:
    """Counts words. `finish` returns no more than `capacity` bytes of distinct ones, each with its END.

    >>> counter = WordCounter(capacity=100)
    >>> counter.add(b"to be to", starts=np.array([0, 3, 6]), ends=np.array([2, 5, 8]))
    >>> counter.update(Words.of({"be": 10, "tokenizers": 1}))
    >>> sorted(counter.finish())
    [('be', 11), ('to', 2), ('tokenizers', 1)]
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = 0
        # Each `add` appends a bucket for each width, and compacting joins those of one width.
        self._buckets: dict[int, list[Bucket]] = defaultdict(list)
        self._compacted_size = 0
        self._sampled = False
        self._sketch = _DistinctSketch(_SKETCH_SIZE)  # needed only once words are dropped
        self._random = np.random.default_rng(0)

    def add(self, text: bytes, starts: np.ndarray, ends: np.ndarray, counts: np.ndarray | None = None) -> None:
        """Counts the words `text[start:end]` that are not empty, once each unless `counts` says otherwise."""
        lengths = ends - starts
        width = 8
        padded = text + bytes(2 * int(lengths.max(initial=width)))
        while len(starts):
            fits = lengths <= width
            fitting, longer = np.flatnonzero(fits), np.flatnonzero(~fits)
            if len(fitting):
                rows = padded_rows(padded, starts.take(fitting), lengths.take(fitting), width)
                bucket = deduplicated(rows, None if counts is None else counts[fitting]).without_empty()
                self._buckets[width].append(bucket)
                self.size += bucket.size
            starts, lengths = starts.take(longer), lengths.take(longer)
            if counts is not None:
                counts = counts[longer]
            width *= 2
        # A counted word takes far less memory than one being trained on, so counting may exceed the capacity.
        has_tripled = self.size > max(3 * self._compacted_size, _LEAST_TO_COMPACT)
        if has_tripled or self.size > 2.5 * self.capacity:
            self._compact(int(1.5 * self.capacity))

    def update(self, words: Words) -> None:
        ends = words.ends
        self.add(words.text, np.r_[0, ends + 1][:-1], ends, words.counts)

    def finish(self, *, by_count: bool = False) -> Words:
        """Hands over the words, and starts again with none. `by_count` sorts those of about one length."""
        self._compact(self.capacity)
        buckets = [bucket for _, (bucket,) in sorted(self._buckets.items())]
        self._buckets.clear()
        if by_count:
            buckets = [bucket.by_count() for bucket in buckets]
        self.size = self._compacted_size = 0
        counts = np.concatenate([np.zeros(0, np.int64), *(bucket.counts for bucket in buckets)])
        text = b"".join(on_both_cores(unpadded, [bucket.rows for bucket in buckets]))
        # Only an exact count may claim every word, whatever the estimate says.
        share_kept = min(len(counts) / self._sketch.estimate(), 0.99) if self._sampled else 1.0
        return Words(text, counts, share_kept)

    def _compact(self, max_size: int) -> None:
        """Adds up the counts of equal words, and then samples if more than `max_size` bytes are left."""
        list(on_both_cores(_join, self._buckets.values()))
        self.size = sum(bucket.size for (bucket,) in self._buckets.values())
        if self.size > max_size or self._sampled:
            self._update_sketch()
        if self.size > max_size:
            self._sample(max_size)
        self._compacted_size = self.size

    def _update_sketch(self) -> None:
        for (bucket,) in self._buckets.values():
            self._sketch.add(uniform_hashes(bucket.rows))

    def _sample(self, max_size: int) -> None:
        """Samples the words by priority, which is a word's count divided by a random number in (0, 1].

        The words whose priority is above a threshold are kept. Frequent words keep their exact counts.
        Rare survivors have theirs raised to the threshold, to make up for the words that were dropped.
        """
        compacted = [bucket for (bucket,) in self._buckets.values()]
        priorities = [bucket.counts / (1 - self._random.random(len(bucket.counts))) for bucket in compacted]
        sizes = [bucket.word_sizes for bucket in compacted]
        threshold = _lowest_threshold(priorities, sizes, max_size)
        for buckets, priority in zip(self._buckets.values(), priorities, strict=True):
            rows, counts = buckets.pop()
            kept = priority > threshold
            buckets.append(Bucket(rows[kept], _raised_to(threshold, counts[kept], self._random)))
        self.size = _size_above(threshold, priorities, sizes)
        self._sampled = True


def without(words: Words, withheld: Words) -> Words:
    """Returns the counts that are left when those of a part of the text are taken out.

    >>> list(without(Words.of({"to": 3, "be": 1}), Words.of({"to": 1, "be": 1})))
    [('to', 2)]
    """
    taken = withheld.counts
    if words.share_kept < 1:  # a rare word's count was raised, and all of it has to go
        taken = np.maximum(taken, words.counts.min() + 1)
    counter = WordCounter(UNLIMITED)
    counter.update(words)
    counter.update(Words(withheld.text, -taken))
    left = counter.finish()
    is_left = left.counts > 0
    text = np.frombuffer(left.text, np.uint8)[np.repeat(is_left, np.diff(left.ends, prepend=-1))]
    return Words(text.tobytes(), left.counts[is_left], words.share_kept)


def _join(buckets: list[Bucket]) -> None:
    """Joins the buckets into one, in place."""
    rows = np.concatenate([bucket.rows for bucket in buckets])
    counts = np.concatenate([bucket.counts for bucket in buckets])
    buckets.clear()  # frees their memory before the sort
    buckets.append(deduplicated(rows, counts))


def _size_above(threshold: float, priorities: list[np.ndarray], sizes: list[np.ndarray]) -> int:
    return sum(int(size.sum(where=priority > threshold)) for size, priority in zip(sizes, priorities, strict=True))


def _lowest_threshold(priorities: list[np.ndarray], sizes: list[np.ndarray], max_size: int) -> float:
    """Returns the priority above which the words fit `max_size`, by bisection. Each array is a bucket's.

    Of three words of 4 bytes, 8 bytes hold the two whose priority is above 3:

    >>> round(_lowest_threshold([np.array([90.0, 3.0, 7.0])], [np.array([4, 4, 4])], max_size=8), 1)
    3.0
    """
    low, high = 1.0, 2.0**62
    for _ in range(16):
        middle = (low * high) ** 0.5
        if _size_above(middle, priorities, sizes) > max_size:
            low = middle
        else:
            high = middle
    return high


def _raised_to(threshold: float, counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Raises the lower counts to the threshold, rounded up or down at random so that sums stay unbiased.

    >>> _raised_to(3.0, np.array([50, 1]), np.random.default_rng(0)).tolist()
    [50, 3]
    """
    rounded = (threshold + random.random(len(counts))).astype(np.int64)
    return np.where(counts < threshold, rounded, counts)


class _DistinctSketch:
    """Estimates the number of distinct words from their lowest 64-bit hashes (a k-minimum-values sketch).

    If the lowest quarter of the range holds 2 hashes, the whole range holds about 8:

    >>> sketch = _DistinctSketch(size=2)
    >>> sketch.add(np.array([2**63, 2**62, 2**61], np.uint64))
    >>> sketch.estimate()
    8.0
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._lowest = np.zeros(0, np.uint64)

    def add(self, hashes: np.ndarray) -> None:
        """Sorts `hashes` in place, to save a copy."""
        hashes.sort()
        self._lowest = np.union1d(self._lowest, hashes[: self._size])[: self._size]

    def estimate(self) -> float:
        if len(self._lowest) < self._size:
            return len(self._lowest)
        return self._size * 2.0**64 / float(self._lowest[-1])


def weighted(corpora: list[Words], weights: list[float], capacity: int) -> Words:
    """Returns the corpora's counts as one, in which each has its share by the bytes of all its words.

    Counts are only raised, so no rare word is rounded away. The corpus that needs it least stays as it is.

    >>> sorted(weighted([Words.of({"ab": 90, "cd": 10}), Words.of({"cd": 1})], [0.5, 0.5], capacity=100))
    [('ab', 90), ('cd', 110)]
    """
    if len(corpora) == 1:
        return corpora[0]
    sizes = np.array([words.counts @ (np.diff(words.ends, prepend=-1) - 1) for words in corpora], float)
    factors = np.array(weights) / sizes
    factors /= factors.min()
    if not factors @ sizes < _LARGEST_TOTAL:
        raise ExplorerError("The weights are too far apart to count with. Leave out the corpus with the smallest.")
    counter, random = WordCounter(capacity), np.random.default_rng(0)
    for words, factor in zip(corpora, factors.round(9), strict=True):
        # Rounded up or down at random, so that sums stay unbiased.
        counts = (words.counts * factor + random.random(len(words.counts))).astype(np.int64)
        counter.update(Words(words.text, counts))
    total = counter.finish()
    kept = sum(len(words.counts) for words in corpora)
    return Words(total.text, total.counts, kept / sum(len(words.counts) / words.share_kept for words in corpora))
