"""Numbers as people type them, and as the page prints them."""

import re

from explorer.core.errors import ExplorerError

_WITH_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_LARGEST_LEADING_GROUP = 99  # 500,600 and 128,256 may each be two numbers or one


def whole_numbers(typed: str, field: str) -> list[int]:
    """
    >>> whole_numbers("1,500 4,096; 300, 4k 1000,2000 128,000", "Sizes")
    [1500, 4096, 300, 4000, 1000, 2000, 128000]
    >>> whole_numbers("500,600", "Sizes")
    Traceback (most recent call last):
    explorer.core.errors.ExplorerError: '500,600' in Sizes can be read in two ways. Write 500600, or 500 600.
    """
    numbers = []
    for word in re.split(r"[\s;]+", typed):
        parts = [part for part in word.split(",") if part]
        if _WITH_THOUSANDS.fullmatch(word.strip(",")):
            if int(parts[0]) > _LARGEST_LEADING_GROUP and not any(part.startswith("0") for part in parts):
                ways = f"{''.join(parts)}, or {' '.join(parts)}"
                raise ExplorerError(f"{word!r} in {field} can be read in two ways. Write {ways}.")
            parts = ["".join(parts)]
        numbers += [_one(part, field) for part in parts]
    return numbers


def whole_number(typed: str, field: str) -> int | None:
    """None if nothing was typed."""
    numbers = whole_numbers(typed, field)
    if len(numbers) > 1:
        raise ExplorerError(f"{field} takes one number, not {typed.strip()!r}.")
    return numbers[0] if numbers else None


def _one(word: str, field: str) -> int:
    match = re.fullmatch(r"(0|[1-9]\d{0,10})(k?)", word.lower())
    if not match:
        raise ExplorerError(f"{word!r} in {field} is not a whole number such as 2000, 2,000 or 2k.")
    return int(match[1]) * (1000 if match[2] else 1)


def weights(typed: str, field: str) -> list[float]:
    """
    >>> weights("0.7, 0.3", "Weights"), weights("0,7 0,3", "Weights"), weights("70%,30%", "Weights")
    ([0.7, 0.3], [0.7, 0.3], [70.0, 30.0])
    """
    words = [word.strip(",") for word in re.split(r"[\s;:]+", typed) if word.strip(",")]
    if len(words) == 1:
        words = words[0].split(",")
    if bad := [word for word in words if not re.fullmatch(r"(\d*[.,])?\d+%?", word)]:
        raise ExplorerError(f"{bad[0]!r} in {field} is not a number. Write one for each corpus, as in 0.7 0.3.")
    return [float(word.removesuffix("%").replace(",", ".")) for word in words]
