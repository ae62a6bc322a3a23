"""The counted words as code points, and the characters that a vocabulary starts from."""

import string
import sys
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from tokenizers.pre_tokenizers import ByteLevel

from explorer.features.learner.counting import Words
from explorer.features.learner.messages import TrainingRequest
from explorer.features.learner.patterns import END_POINT, text_of
from explorer.features.learner.splitting import Splitter

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
_COVERAGE = 0.9995  # SentencePiece's default
_CODE_POINTS = sys.maxunicode + 1


class WordTable:
    """Words end to end in `points`, each followed by END_POINT. Word i takes `spans[i]` of them.

    >>> table = _example({"abb": 1, "c": 5})
    >>> table.spans.tolist(), list(table)
    ([4, 2], [('abb', 1), ('c', 5)])
    """

    def __init__(self, words: Words, splitter: Splitter) -> None:
        self.points = splitter.code_points(words)
        self.counts, self.share_kept = words.counts, words.share_kept
        self.spans = np.diff(np.flatnonzero(self.points == END_POINT), prepend=-1).astype(np.int32)
        self.is_byte_level, self._splitter = splitter.byte_level, splitter

    def __iter__(self) -> Iterator[tuple[str, int]]:
        text, start = text_of(self.points), 0
        for span, count in zip(map(int, self.spans), map(int, self.counts), strict=True):
            yield text[start : start + span - 1], count
            start += span

    @property
    def characters(self) -> list[str]:
        """Returns every character of the corpus but NUL, for which SentencePiece refuses a token."""
        return sorted(self._splitter.characters - {"\0"})

    @cached_property
    def common_characters(self) -> list[str]:
        """Returns the commonest characters in order, until they cover nearly all of the text.

        >>> _example({"abb": 1, "c": 5}).common_characters
        ['c', 'b', 'a']
        """
        totals = np.bincount(self.points, np.repeat(self.counts.astype(float), self.spans))
        totals[[0, END_POINT]] = 0
        ranked = np.argsort(-totals, kind="stable")
        needed = np.searchsorted(np.cumsum(totals[ranked]), _COVERAGE * totals.sum()) + 1
        return [chr(point) for point in ranked[:needed].tolist() if totals[point]]

    def alphabet(self, free_ids: int, *, byte_fallback: bool) -> list[str]:
        """Returns the characters that get a token, when `free_ids` must hold both them and the learned tokens."""
        if self.is_byte_level:
            return sorted(ByteLevel.alphabet())
        seen = set(self.characters)
        # Visible ASCII, as the normalizer and the pre-tokenizer spell it.
        keyboard = set("".join(self._splitter.words(" ".join(string.printable.split()))))
        if byte_fallback:  # rare characters can be spelled in bytes, but the mark for a space cannot
            space_mark = keyboard & {"▁"}
            wanted = list(dict.fromkeys([*space_mark, *self.common_characters, *sorted(seen & keyboard)]))
            if len(wanted) > free_ids:
                wanted = wanted[: max(free_ids * 3 // 4, 1)]
            return sorted(wanted)
        if 3 * len(seen | keyboard) <= free_ids:
            return sorted(seen | keyboard)
        return sorted(seen)

    def with_affixes(self, alphabet: list[str], prefix: str, suffix: str) -> list[str]:
        """Returns the further tokens that a model needs if it marks the inside or the end of a word.

        >>> _example({"ab": 1}).with_affixes(["a", "b"], prefix="##", suffix="")
        ['##a', '##b']
        >>> _example({"ab": 1}).with_affixes(["a", "b"], prefix="", suffix="</w>")
        ['a</w>', 'b</w>']
        """
        tokens = []
        if prefix:
            seen_inside = np.zeros(_CODE_POINTS, bool)
            seen_inside[self.points[1:][self.points[:-1] != END_POINT]] = True
            tokens += [prefix + c for c in alphabet if seen_inside[ord(c)] or self._can_continue_a_word(c)]
        if suffix:
            tokens += [token + suffix for token in alphabet + tokens]
        return tokens

    def symbols(self, ids: dict[str, int], boundary: int, prefix: str, suffix: str) -> np.ndarray:
        """Returns `boundary`, then each character's id. Word ends and characters with no id become `boundary`.

        >>> table = _example({"abb": 1, "ba": 1})
        >>> table.symbols({"a": 0, "b": 1, "##b": 2}, boundary=9, prefix="##", suffix="").tolist()
        [9, 0, 2, 2, 9, 1, 9, 9]
        """
        symbols = np.full(len(self.points) + 1, boundary, np.min_scalar_type(boundary))
        characters = [token for token in ids if len(token) == 1]

        def write(where: np.ndarray | slice, before: str = "", after: str = "") -> None:
            id_of_point = np.full(_CODE_POINTS, boundary, symbols.dtype)
            id_of_point[list(map(ord, characters))] = [ids.get(before + c + after, boundary) for c in characters]
            symbols[1:][where] = id_of_point[self.points[where]]

        write(slice(None))
        if prefix or suffix:
            is_end = self.points == END_POINT
            continues_word, ends_word = ~np.roll(is_end, 1), np.roll(is_end, -1)
            write(continues_word, before=prefix)
            write(ends_word & ~continues_word, after=suffix)
            write(ends_word & continues_word, before=prefix, after=suffix)
        return symbols

    def _can_continue_a_word(self, character: str) -> bool:
        doubled = character * 2
        return any(doubled in word for word in self._splitter.words(doubled))


def _example(counts: dict[str, int]) -> WordTable:
    """Returns a table of these words, for the examples in this file."""
    return WordTable(
        Words.of(counts), Splitter(TrainingRequest(None, None, {"type": "BPE"}, [10], memory=0, capacity=0))
    )
