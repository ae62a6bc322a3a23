"""Unigram scores, spelled so that every reader of tokenizer.json gets the same number.

The Rust reader rounds twice, so it can miss a long decimal by its last bit, where the classes of
transformers 5 read it exactly in Python. That bit decides between two splits with equal totals.
"""

from fractions import Fraction

_MOST_DECIMALS = 22  # up to here a power of ten is exact
_LARGEST_DIGITS = 2**64 - 1


def score_literal(score: float) -> str:
    """The score as Python writes it, or with more digits if Rust would misread those.

    >>> score_literal(-13.129000663757324)
    '-13.129000663757324'
    >>> score_literal(-13.100000381469727)  # Rust would read this as -13.100000381469728
    '-13.1000003814697266'
    """
    shortest = repr(score)
    whole, _, decimals = shortest.lstrip("-").partition(".")
    if not decimals.isdigit() or _as_rust_reads(int(whole + decimals), len(decimals)) == abs(score):
        return shortest
    for places in range(len(decimals), _MOST_DECIMALS + 1):
        nearest = round(Fraction(abs(score)) * 10**places)
        if nearest <= _LARGEST_DIGITS and _as_rust_reads(nearest, places) == abs(score):
            units, fraction = divmod(nearest, 10**places)
            sign = "-" if score < 0 else ""
            return f"{sign}{units}.{fraction:0{places}d}"
    return shortest


def _as_rust_reads(digits: int, places: int) -> float:
    return float(digits) / float(10**places)
