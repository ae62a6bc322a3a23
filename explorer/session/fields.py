"""The fields of the page and the widget: what messages call them, and how what is typed in them is read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.wording import labelled
from explorer.engines.pool import workload

_FIELDS = {
    "column": "Text column",
    "encoding": "Encoding",
    "document": "A document is a",
    "errors": "Damaged bytes",
    "header": "Header row",
    "quotes": "Quotes",
    "separator": "Separator",
    "sheet": "Sheet",
    "subset": "Subset",
    "split": "Split",
    "pattern": "Split pattern",
    "style": "Style",
    "like": "Retrain",
    "vocab_size": "Vocabulary size",
    "new_tokens": "New tokens",
    "sizes": "Sizes to compare",
    "special_tokens": "More special tokens",
    "min_frequency": "Min. frequency",
    "max_token_length": "Longest token",
    "max_memory": "Memory budget",
    "digits": "Digits in a token",
    "lowercase": "Letter case",
    "normalizer": "Normalizer",
    "split_regex": "Split regex",
    "weights": "Weights",
    "with_token": "Add a token",
    "reference": "The files are translations of",
    "max_length": "Max. length",
    "chats": "Data",
    "variables": "Template variables",
    "fit": "Fit the model",
    "engine": "Python with PyTorch",
    "join_marks": "Join marks",
    "held_out": "Held-out files",
    "baselines": "Baselines",
    "pair": "Second text",
    "limit": "Length limit",
    "overwrite": "Overwrite a tokenizer that is there",
}
PAGE_LABELS = {name: f"“{label}”" for name, label in _FIELDS.items()}
# A text box can hold one, such as half of an emoji, and neither an engine nor a reply can.
_SURROGATE = re.compile("[\ud800-\udfff]")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}\b)")
Number = TypeVar("Number", int, float)


@contextmanager
def answering() -> Iterator[None]:
    """Runs work that someone awaits on screen: errors name fields, no install is awaited, and nothing is printed."""
    with labelled(PAGE_LABELS), workload("typing"), progress.watched_by(lambda _: None):
        yield


def read_numbers(typed: str, field: str, kind: type[Number]) -> list[Number]:
    """Returns the numbers that were typed in a field. A comma before three digits groups thousands.

    >>> read_numbers("1,500 300, 1000,2000", "Sizes", int), read_numbers("0.7, 0.3", "Weights", float)
    ([1500, 300, 1000, 2000], [0.7, 0.3])
    """
    try:
        return [kind(word) for word in re.findall(r"[^\s,;]+", _THOUSANDS_COMMA.sub("", typed))]
    except ValueError:
        wanted = "whole numbers, such as 2000 or 2,000" if kind is int else "numbers, such as 0.7"
        raise ExplorerError(f"{typed.strip()!r} in {field} cannot be read. Use {wanted}.") from None


def read_number(typed: str, field: str) -> int | None:
    """Returns the one whole number that was typed in a field, or None if the field is empty."""
    numbers = read_numbers(typed, field, int)
    if len(numbers) > 1:
        raise ExplorerError(f"{field} takes one number, not {typed.strip()!r}.")
    return numbers[0] if numbers else None


def refuse_surrogates(value: object, field: str) -> None:
    """Raises if the text, or one of a list of texts, has a lone surrogate. `field` is the label of its box."""
    for text in value if isinstance(value, list) else [value]:
        if isinstance(text, str) and (found := _SURROGATE.search(text)):
            raise ExplorerError(
                f"Character {found.start() + 1} of “{field}” is a lone surrogate (U+{ord(found[0]):04X}), "
                "such as half of an emoji, which is not text. Remove it."
            )


def without_surrogates(value: Any) -> Any:
    r"""Returns a value for the screen, with the replacement character in the place of each lone surrogate.

    >>> without_surrogates({"value": ["cut \ud83d", 1]})
    {'value': ['cut �', 1]}
    """
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {key: without_surrogates(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(without_surrogates, value))
    return value
