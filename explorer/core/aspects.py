"""The parts of an encoding that can be compared, in one table."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from explorer.core.encodings import Encoding


@dataclass(frozen=True)
class Aspect:
    name: str  # the attribute of an Encoding that holds it
    title: str
    difference: str  # what two engines do that differ in it

    def of(self, encoding: Encoding) -> Sequence[Hashable] | None:
        """None where the engine gives none, as a slow one gives no offsets."""
        return getattr(encoding, self.name)

    def differs(self, encodings: Iterable[Encoding]) -> bool:
        """Whether those that give this aspect give different values."""
        given = [value for value in map(self.of, encodings) if value is not None]
        return any(value != given[0] for value in given)

    def distance(self, first: Encoding, second: Encoding) -> int:
        """How many insertions, deletions and replacements lie between the two values."""
        ours, theirs = self.of(first), self.of(second)
        if ours is None or theirs is None:
            return 0
        return Levenshtein.distance(ours, theirs, score_hint=8)  # the hint makes it linear for near-equal values


IDS = Aspect("ids", "Ids", "give different ids")
DECODED = Aspect("decoded", "Decoded text", "decode the same ids differently")
TYPE_IDS = Aspect("type_ids", "Type ids", "give different type ids")
OFFSETS = Aspect("offsets", "Offsets", "give different offsets")
WORD_IDS = Aspect("word_ids", "Word ids", "give different word ids")

ASPECTS = {aspect.name: aspect for aspect in (IDS, DECODED, TYPE_IDS, OFFSETS, WORD_IDS)}
COMPARED = (IDS, DECODED)  # those that a comparison asks for and explains
