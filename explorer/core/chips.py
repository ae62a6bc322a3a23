"""Tokens grouped for drawing: a chip is one token, or the several that make up a character."""

from collections.abc import Iterable
from dataclasses import dataclass

from explorer.core.encodings import Token, is_whole_text


@dataclass(frozen=True)
class Chip:
    """One token, or the several that make up a character; with none, swallowed whitespace."""

    tokens: tuple[Token, ...]
    text: str
    kind: str
    invented: frozenset[int] = frozenset()  # positions in `text`


def chips_of(tokens: Iterable[Token]) -> list[Chip]:
    """Join the tokens that split a character, so that it reads as one."""
    chips: list[Chip] = []
    pending: list[Token] = []
    whole: dict[int, Chip] = {}  # a repeated token is one object, and needs but one chip
    for token in tokens:
        if token.kind == "partial":
            pending.append(token)
        if pending and (token.kind != "partial" or is_whole_text(b"".join(t.data for t in pending))):
            chips.append(_joined(pending))
            pending = []
        if token.kind != "partial":
            chips.append(whole.get(id(token)) or whole.setdefault(id(token), Chip((token,), token.text, token.kind)))
    return [*chips, _joined(pending)] if pending else chips


def _joined(tokens: list[Token]) -> Chip:
    return Chip(tuple(tokens), b"".join(token.data for token in tokens).decode(errors="backslashreplace"), "partial")
