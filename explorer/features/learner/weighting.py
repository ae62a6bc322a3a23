"""The word counts of several corpora as one, in which each corpus has its share whatever its size."""

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.features.learner.counting import WordCounter, Words

_LARGEST_TOTAL = 2**53  # up to here, floating point holds a count exactly


def weighted(corpora: list[Words], weights: list[float], capacity: int) -> Words:
    """A corpus's size is that of its words in bytes, each as often as it occurs.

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
