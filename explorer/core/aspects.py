"""The parts of an encoding that can be compared, in one table."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from rapidfuzz.distance import Levenshtein

from explorer.core.encodings import Encoding

Values = Sequence[Hashable]


@dataclass(frozen=True)
class Aspect:
    name: str  # the attribute of an Encoding that holds it
    title: str
    difference: str  # what two engines do that differ in it

    @property
    def noun(self) -> str:
        return self.title.lower()

    def of(self, encoding: Encoding) -> Values | None:
        """None where the engine gives none, as a slow one gives no offsets."""
        return getattr(encoding, self.name)

    def comparable(self, first: Encoding, second: Encoding) -> tuple[Values, Values] | None:
        """Returns the two values, or None if they cannot be compared.

        One that an engine chose to leave out is empty.
        """
        ours, theirs = self.of(first), self.of(second)
        if ours is not None and theirs is not None:
            return ours, theirs
        if self.name in first.optional and self.name in second.optional:
            return ours or (), theirs or ()
        return None

    def differs(self, encodings: Iterable[Encoding]) -> bool:
        held = list(encodings)
        own = [getattr(encoding, self.name) for encoding in held]
        if not own or own.count(own[0]) == len(own):  # as it nearly always is, in a search of thousands of inputs
            return False
        pairs = (self.comparable(first, second) for first, second in combinations(held, 2))
        return any(values[0] != values[1] for values in pairs if values)

    def distance(self, first: Encoding, second: Encoding) -> int:
        """Returns how many insertions, deletions and replacements lie between the two values."""
        values = self.comparable(first, second)
        if values is None:
            return 0
        return Levenshtein.distance(*values, score_hint=8)  # the hint makes it linear for near-equal values


IDS = Aspect("ids", "Ids", "give different ids")
DECODED = Aspect("decoded", "Decoded text", "decode the same ids differently")
TYPE_IDS = Aspect("type_ids", "Type ids", "give different type ids")
OFFSETS = Aspect("offsets", "Offsets", "give different offsets")
WORD_IDS = Aspect("word_ids", "Word ids", "give different word ids")

COMPARED = (IDS, DECODED, TYPE_IDS, OFFSETS, WORD_IDS)
ASPECTS = {aspect.name: aspect for aspect in COMPARED}


def given_by(encoding: Encoding) -> list[Aspect]:
    return [aspect for aspect in COMPARED if aspect.of(encoding) is not None]


def differing_aspects(encodings: Iterable[Encoding]) -> list[Aspect]:
    held = list(encodings)
    return [aspect for aspect in COMPARED if aspect.differs(held)]
