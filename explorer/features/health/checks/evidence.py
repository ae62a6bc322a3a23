"""Tokens and encodings as they stand in a finding's sentences."""

from collections.abc import Iterable

from explorer.core.encodings import Encoding
from explorer.core.wording import quoted
from explorer.engines.client import Answer


def some(tokens: Iterable[str], most: int = 6) -> str:
    """Returns the first few tokens in quotes, and how many others there are.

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


def pieces_of(answer: Answer, most: int = 10) -> str:
    return some((piece.text for piece in answer.pieces), most) if isinstance(answer, Encoding) else "an exception"


def gives(encoding: Encoding) -> str:
    return f"{quoted(encoding.text)} gives {pieces_of(encoding)}."


def comes_back(encoding: Encoding) -> str:
    return f"{quoted(encoding.text, 60)} comes back as {quoted(encoding.decoded, 60)}."
