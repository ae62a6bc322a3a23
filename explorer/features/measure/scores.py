"""The figures of one tokenizer on one corpus. Only a tokenizer that gives the text back can be best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_RENYI_ORDER = 2.5


@dataclass(frozen=True)
class Score:
    """A row of `Measurement.to_frame()`. What does not apply is NaN."""

    tokenizer: str
    corpus: str
    tokens: int
    bytes_per_token: float
    fertility: float
    unknown_rate: float
    round_trip_rate: float
    utilisation: float
    renyi_efficiency: float
    premium: float
    renyi_efficiency_whole: float
    lossless: bool
    documents: int
    bytes: int


def renyi_efficiency(counts: np.ndarray, vocab_size: int) -> float:
    """Returns the counts' Rényi entropy, as a share of what `vocab_size` equally frequent tokens would have.

    Two equally frequent tokens carry one bit, where four could carry two:

    >>> round(renyi_efficiency(np.array([5, 5]), vocab_size=4), 6)
    0.5
    """
    if vocab_size < 2 or len(counts) == 0:
        return math.nan
    shares = counts / counts.sum()
    entropy = math.log2((shares**_RENYI_ORDER).sum()) / (1 - _RENYI_ORDER)
    return entropy / math.log2(vocab_size)


def tokenizer_names(scores: Sequence[Score]) -> list[str]:
    return list(dict.fromkeys(score.tokenizer for score in scores))


def corpus_names(scores: Sequence[Score]) -> list[str]:
    return list(dict.fromkeys(score.corpus for score in scores))


def best(scores: Sequence[Score]) -> list[Score]:
    """Returns the lossless scores with the fewest tokens on each corpus. A tokenizer alone is never best."""
    if len(tokenizer_names(scores)) < 2:
        return []
    lossless = [score for score in scores if score.lossless]
    fewest: dict[str, int] = {}
    for score in lossless:
        fewest[score.corpus] = min(score.tokens, fewest.get(score.corpus, score.tokens))
    return [score for score in lossless if score.tokens == fewest[score.corpus]]


def percent(share: float) -> str:
    """Returns a share as a percentage, and never rounds a little to none, or nearly all to all.

    >>> [percent(share) for share in (0, 0.0001, 0.25, 0.9999, 1)]
    ['0%', '<0.1%', '25%', '>99.9%', '100%']
    """
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{100 * share:.3g}%"
