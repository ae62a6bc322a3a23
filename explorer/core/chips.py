"""Tokens grouped for drawing: a chip is one token, or the several that make up a character."""

from collections.abc import Iterable
from dataclasses import dataclass

from explorer.core.encodings import Token, is_whole_text


@dataclass(frozen=True)
class Chip:
    """One token, or the several that make up a character; with none, swallowed whitespace or what was cut."""

    tokens: tuple[Token, ...]
    text: str
    kind: str
    invented: frozenset[int] = frozenset()  # positions in `text`


def chips_of(tokens: Iterable[Token]) -> list[Chip]:
    """Join the tokens that split a character, so that it reads as one."""
    chips: list[Chip] = []
    pending: list[Token] = []
    cached: dict[int, Chip] = {}  # a repeated token is one object, and needs only one chip
    for token in tokens:
        if token.kind == "partial":
            pending.append(token)
            if is_whole_text(b"".join(part.data for part in pending)):
                chips.append(_joined(pending))
                pending = []
            continue
        if pending:
            chips.append(_joined(pending))
            pending = []
        if id(token) not in cached:
            cached[id(token)] = Chip((token,), token.text, token.kind)
        chips.append(cached[id(token)])
    if pending:
        chips.append(_joined(pending))
    return chips


def _joined(tokens: list[Token]) -> Chip:
    return Chip(tuple(tokens), b"".join(token.data for token in tokens).decode(errors="backslashreplace"), "partial")
