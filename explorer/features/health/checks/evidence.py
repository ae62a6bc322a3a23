"""Tokens and encodings as they stand in a finding's sentences."""

from collections.abc import Iterable

from explorer.core.encodings import Encoding
from explorer.core.wording import quoted


def some(tokens: Iterable[str], most: int = 6) -> str:
    """
    >>> some(["a", "b", "c"], 2), some([])
    ('`a` `b` and 1 more', 'nothing')
    """
    everything = list(tokens)
    if not everything:
        return "nothing"
    shown = " ".join(quoted(token) for token in everything[:most])
    if len(everything) > most:
        return f"{shown} and {len(everything) - most:,} more"
    return shown


def gives(encoding: Encoding) -> str:
    return f"{quoted(encoding.text)} gives {some((piece.text for piece in encoding.pieces), 10)}."


def comes_back(encoding: Encoding) -> str:
    return f"{quoted(encoding.text, 60)} comes back as {quoted(encoding.decoded, 60)}."
