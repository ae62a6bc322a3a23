"""Lone surrogates, such as half of an emoji. A text box can hold one, and neither an engine nor a reply can."""

import re
from typing import Any

from explorer.core.errors import ExplorerError

_SURROGATE = re.compile("[\ud800-\udfff]")


def refuse_surrogates(value: object, field: str) -> None:
    """Raise if the text, or one of a list of texts, has one. `field` is the label of the box that holds it."""
    for text in value if isinstance(value, list) else [value]:
        if isinstance(text, str) and (found := _SURROGATE.search(text)):
            raise ExplorerError(
                f"Character {found.start() + 1} of “{field}” is a lone surrogate (U+{ord(found[0]):04X}), "
                "such as half of an emoji, which is not text. Remove it."
            )


def without_surrogates(value: Any) -> Any:
    r"""Return a value for the screen, with the replacement character in the place of each.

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
