"""The size that a sweep recommends."""

import math
from itertools import pairwise, takewhile

from explorer.features.learner import RARE
from explorer.features.train.result import name_corpus
from explorer.features.train.sweep.points import Point, group_by_size

_MOST_RARE = 0.25  # a share of the learned tokens. Up to a tenth or so are steps to longer ones, in any corpus.
_LEAST_SAVING = 0.05  # of a corpus's tokens, for twice the size


def recommend(points: list[Point], held_out: bool) -> tuple[int | None, str]:
    """Returns a size, or None if the corpus cannot tell, and a sentence with the reason."""
    by_size = group_by_size(points)
    rare = {size: group[0].rare_share or 0.0 for size, group in by_size.items()}
    supported = list(takewhile(lambda size: rare[size] <= _MOST_RARE, by_size))
    too_large = next((size for size in by_size if size not in supported), None)
    too_rare = too_large and f"at {too_large:,}, {rare[too_large]:.0%} of the tokens occur fewer than {RARE} times"
    if not supported:
        return None, f"The corpus is too small to tell: even {too_rare}."
    if not held_out:
        return None, "The corpus is too small to tell: with nothing held out, a larger size always looks better."
    savings = {small: _find_best_saving(by_size[small], by_size[large]) for small, large in pairwise(supported)}
    for size, (saving, _) in savings.items():
        if saving < _LEAST_SAVING:
            return size, f"Take {size:,} tokens: twice as many save at most {max(saving, 0):.1%}."
    largest = supported[-1]
    if too_rare:
        return largest, f"Take {largest:,} tokens: {too_rare}, so the corpus is too small to tell if more would pay."
    if largest < by_size[largest][0].size:
        return largest, f"Take {largest:,} tokens: the corpus has no more to teach."
    if not savings:
        return (
            largest,
            f"{largest:,} tokens suit the corpus, as only {rare[largest]:.0%} are rare: try other sizes too.",
        )
    saving, corpus = savings[supported[-2]]
    return largest, (
        f"Take {largest:,} tokens, or try more: doubling still saves {saving:.0%}{name_corpus(corpus)}, "
        f"and only {rare[largest]:.0%} are rare."
    )


def _find_best_saving(smaller: list[Point], larger: list[Point]) -> tuple[float, str]:
    """Returns the most that any corpus saves between two sizes, for each doubling, and that corpus."""
    doublings = math.log2(larger[0].vocab_size / smaller[0].vocab_size)
    return max(
        (1 - (small.bytes_per_token / (large.bytes_per_token or 1)) ** (1 / doublings), small.corpus)
        for small, large in zip(smaller, larger, strict=True)
    )
