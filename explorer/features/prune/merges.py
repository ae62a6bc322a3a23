"""Which two tokens a BPE makes each token from."""

import math
from collections import defaultdict
from functools import cache
from itertools import pairwise

from explorer.core.encodings import Json
from explorer.formats.pipeline import affixes, merge_pairs


class Merges:
    """Wherever a token comes out, it was merged in the same steps as when it stands alone.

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
        """Empty if the merges do not lead to it."""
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
        """Those of the alphabet, with whatever marks they have in this token."""
        symbols, waiting = [], [token]
        while waiting:
            part = waiting.pop()
            if ways := self._ways.get(part):
                waiting += reversed(ways[0])
            else:
                symbols.append(part)
        return symbols
