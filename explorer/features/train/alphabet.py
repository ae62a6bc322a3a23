"""The counted words as code points, and the characters that a vocabulary starts from."""

import string
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from tokenizers.pre_tokenizers import ByteLevel

from explorer.features.train.counting import Words
from explorer.features.train.patterns import END_POINT
from explorer.features.train.splitting import Splitter

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
_COVERAGE = 0.9995  # SentencePiece's default


class WordTable:
    """Words end to end in `points`, each followed by END_POINT. Word i takes `spans[i]` of them."""

    def __init__(self, words: Words, splitter: Splitter) -> None:
        self.points = splitter.code_points(words)
        self.counts, self.share_kept = words.counts, words.share_kept
        self.spans = np.diff(np.flatnonzero(self.points == END_POINT), prepend=-1).astype(np.int32)
        self._splitter = splitter

    def __iter__(self) -> Iterator[tuple[str, int]]:
        start = 0
        for span, count in zip(self.spans, self.counts, strict=True):
            yield "".join(map(chr, self.points[start : start + span - 1].tolist())), int(count)
            start += int(span)

    @cached_property
    def common_characters(self) -> list[str]:
        """The commonest first, until they cover nearly all of the text."""
        totals = np.bincount(self.points, np.repeat(self.counts.astype(float), self.spans))
        totals[[0, END_POINT]] = 0  # SentencePiece refuses a token for NUL
        ranked = np.argsort(-totals, kind="stable")
        needed = np.searchsorted(np.cumsum(totals[ranked]), _COVERAGE * totals.sum()) + 1
        return [chr(point) for point in ranked[:needed].tolist() if totals[point]]

    def alphabet(self, room: int, *, byte_fallback: bool) -> list[str]:
        """The characters that get a token, in a vocabulary with `room` for learned ones."""
        if self._splitter.byte_level:
            return sorted(ByteLevel.alphabet())
        seen = self._splitter.characters - {"\0"}
        keyboard = set("".join(self._splitter.split(" ".join(string.printable.split()))))
        if byte_fallback:  # rare characters can be spelled in bytes, but the mark for a space cannot
            wanted = dict.fromkeys([*(keyboard & {"▁"}), *self.common_characters, *sorted(seen & keyboard)])
            return sorted(list(wanted)[: len(wanted) if len(wanted) <= room else max(room * 3 // 4, 1)])
        return sorted(seen | keyboard if 3 * len(seen | keyboard) <= room else seen)

    def with_affixes(self, alphabet: list[str], prefix: str, suffix: str) -> list[str]:
        """`a` -> `##a` and `a</w>`, where the model marks the inside or the end of a word."""
        inner = []
        if prefix:
            continuing = np.zeros(0x110000, bool)
            continuing[self.points[1:][self.points[:-1] != END_POINT]] = True
            inner = [prefix + c for c in alphabet if continuing[ord(c)] or self._stays_in_words(c)]
        return inner + ([symbol + suffix for symbol in alphabet + inner] if suffix else [])

    def symbols(self, ids: dict[str, int], wall: int, prefix: str, suffix: str) -> np.ndarray:
        """A wall, then each character's id. Word ends and characters without an id become walls."""
        is_end = self.points == END_POINT
        symbols = np.full(len(self.points) + 1, wall, np.min_scalar_type(wall))
        forms: list[tuple[str, str, np.ndarray | slice]] = [("", "", slice(None))]
        if prefix or suffix:
            inside, last = ~np.roll(is_end, 1), np.roll(is_end, -1)
            forms += [(prefix, "", inside), ("", suffix, last & ~inside), (prefix, suffix, last & inside)]
        characters = [token for token in ids if len(token) == 1]
        for before, after, where in forms:
            table = np.full(0x110000, wall, symbols.dtype)
            table[list(map(ord, characters))] = [ids.get(before + c + after, wall) for c in characters]
            symbols[1:][where] = table[self.points[where]]
        return symbols

    def _stays_in_words(self, character: str) -> bool:
        return any(character * 2 in word for word in self._splitter.split(character * 2))
