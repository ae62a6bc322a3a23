"""How each kind of model spells a token with other tokens, in plain Python so that the vocabulary may change."""

import math
from collections import defaultdict
from collections.abc import Container, Mapping
from functools import cache
from itertools import pairwise

from explorer.core.encodings import Json
from explorer.formats.pipeline import affixes, merge_pairs


def best_split(token: str, scores: Mapping[str, float]) -> list[str]:
    """Returns the two or more pieces whose scores have the highest sum, or none if it cannot be spelled.

    >>> best_split("abc", {"a": -3, "b": -3, "c": -3, "ab": -5, "bc": -4, "abc": -1})
    ['a', 'bc']
    """
    best: list[tuple[float, list[str]]] = [(0, [])]
    for end in range(1, len(token) + 1):
        found: tuple[float, list[str]] = (-math.inf, [])
        for start in range(1 if end == len(token) else 0, end):
            piece = token[start:end]
            score, pieces = best[start]
            if piece in scores and score + scores[piece] > found[0]:
                found = score + scores[piece], [*pieces, piece]
        best.append(found)
    return best[-1][1]


def greedy_split(token: str, vocabulary: Container[str], prefix: str) -> list[str]:
    """Returns the two or more pieces from taking the longest each time, or none if it cannot be spelled.

    >>> greedy_split("##abc", {"##a", "##ab", "##bc", "##c", "##abc"}, prefix="##")
    ['##ab', '##c']
    """
    pieces: list[str] = []
    rest = token
    while True:
        shortest = len(prefix) + 1 if rest.startswith(prefix) and rest != prefix else 1
        longest = len(rest) if pieces else len(rest) - 1
        end = next((end for end in range(longest, shortest - 1, -1) if rest[:end] in vocabulary), None)
        if end is None:
            return []
        pieces.append(rest[:end])
        if end == len(rest):
            return pieces
        rest = prefix + rest[end:]


class Merges:
    """Finds which two tokens a BPE makes a token from. It is always merged in the same steps as when alone.

    So of several merges that spell it, only one ever makes it. Here `b c` comes first, and `ab c` is never used:

    >>> Merges({"merges": ["b c", "a b", "ab c", "a bc"]}).parts("abc")
    ('a', 'bc')
    """

    def __init__(self, model: Json) -> None:
        self._prefix, _ = affixes(model)
        self._ranks = {pair: rank for rank, pair in enumerate(merge_pairs(model))}
        self._ways: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for pair in self._ranks:
            self._ways[self.joined(*pair)].append(pair)
        self.parts = cache(self._parts)

    def joined(self, left: str, right: str) -> str:
        return left + right.removeprefix(self._prefix)

    def _parts(self, token: str) -> tuple[str, ...]:
        """Returns the two tokens that this one is made from, or none if the merges do not lead to it."""
        ways = self._ways.get(token, [])
        if len(ways) < 2:
            return ways[0] if ways else ()
        symbols = self._symbols(token)
        while len(symbols) > 2:
            rank, at = min((self._ranks.get(pair, math.inf), at) for at, pair in enumerate(pairwise(symbols)))
            if rank == math.inf:
                return ()
            symbols[at : at + 2] = [self.joined(symbols[at], symbols[at + 1])]
        return tuple(symbols) if tuple(symbols) in self._ranks else ()

    def _symbols(self, token: str) -> list[str]:
        """Returns the token's symbols of the alphabet, with whatever marks they have in it."""
        symbols, waiting = [], [token]
        while waiting:
            part = waiting.pop()
            if ways := self._ways.get(part):
                waiting += reversed(ways[0])
            else:
                symbols.append(part)
        return symbols
