"""The kinds of difference that engines show on an input. Two inputs that share one most likely share its cause."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, compress, groupby
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Levenshtein

from explorer.core.aspects import COMPARED, DECODED, IDS, OFFSETS, TYPE_IDS, Aspect
from explorer.core.encodings import Encoding, Spelling, token_bytes
from explorer.core.errors import NotApplicable
from explorer.core.inputs import Input
from explorer.engines.client import Answer, Client
from explorer.engines.parallel import on_each
from explorer.features.compare.shrink import Kinds, Observe

Reply = TypeVar("Reply")

# Where tokens are spelled out byte by byte, one that is no ordinary entry is a letter that no byte is.
_TOKEN_LETTERS = {"added": "Ā", "special": "ā", "unknown": "Ă"}
_SKIPPED = NotApplicable("This engine was not given this kind of input.")


class DifferenceKind(NamedTuple):
    aspect: str
    engines: tuple[int, int]  # their positions
    how: Hashable


@dataclass(frozen=True)
class Comparer:
    """Compares many inputs at once. The clients may differ in their engine, their tokenizer or both."""

    clients: Sequence[Client]
    by_pieces: bool = False  # judge the ids by their tokens' spelling
    skipped: Collection[tuple[int, str]] = ()  # a client's position, and a feature of inputs that it is not given

    def answers(self, inputs: list[Input], aspects: Sequence[Aspect] = COMPARED) -> list[tuple[Answer, ...]]:
        """For each input, what each client gives. Raises if one cannot run at all."""

        def ask(position: int) -> list[Answer]:
            features = {feature for own, feature in self.skipped if own == position}
            is_taken = [given.is_plain or features.isdisjoint(given.features) for given in inputs]
            encoded = iter(self.clients[position].encode_each(compress(inputs, is_taken), aspects))
            return [next(encoded) if taken else _SKIPPED for taken in is_taken]

        return self._ask_each(ask)

    def ids(self, texts: list[str], add_special_tokens: bool) -> list[tuple[list[int] | None, ...]]:
        """As `answers`, but quicker: only the ids of plain texts, with None where the library raises."""
        return self._ask_each(lambda position: self.clients[position].ids(texts, add_special_tokens))

    def _ask_each(self, ask: Callable[[int], list[Reply]]) -> list[tuple[Reply, ...]]:
        """`ask` gets a client's position and gives a list. Those lists are zipped."""
        replies, failures = on_each(range(len(self.clients)), ask)
        if failures:
            raise next(iter(failures.values()))
        return list(zip(*replies.values(), strict=True))

    def observer(self, aspect: Aspect) -> Observe:
        """For `shrink_inputs`."""

        def observe(inputs: list[Input]) -> list[Kinds]:
            return [self.kinds(answers, aspect) for answers in self.answers(inputs, [aspect])]

        return observe

    def kinds(self, answers: Sequence[Answer], aspect: Aspect) -> frozenset[DifferenceKind]:
        """Where only one of two engines raises, that counts as a difference in the ids."""
        found = set()
        for (left, first), (right, second) in combinations(enumerate(answers), 2):
            hows: Iterable[Hashable] = ()
            if isinstance(first, Encoding) and isinstance(second, Encoding):
                if not (self.by_pieces and aspect is IDS and first.tokens == second.tokens):
                    hows = how_they_differ(first, second, aspect)
            elif aspect is IDS and isinstance(first, Encoding) and has_raised(second):
                hows = ["the second raises"]
            elif aspect is IDS and isinstance(second, Encoding) and has_raised(first):
                hows = ["the first raises"]
            for how in hows:
                found.add(DifferenceKind(aspect.name, (left, right), how))
        return frozenset(found)


def has_raised(answer: Answer) -> bool:
    return not isinstance(answer, Encoding | NotApplicable)


def how_they_differ(first: Encoding, second: Encoding, aspect: Aspect) -> set[Hashable]:
    """Empty if they do not, or if it only follows from their different ids."""
    values = aspect.comparable(first, second)
    if values is None or values[0] == values[1]:
        return set()
    if aspect is IDS:
        if first.tokens == second.tokens:
            return {"numbered otherwise"}
        letters = _token_letters(second) | _token_letters(first)  # engines may give one token different roles
        ours, theirs = (_spelled(each, first.spelling, letters) for each in (first, second))
        return set(_changes(ours, theirs)) or {"split otherwise"}
    if aspect is TYPE_IDS and None in (first.type_ids, second.type_ids):
        return {"left out"}
    if first.ids != second.ids:
        return set()
    if aspect is DECODED:
        return set(_changes(first.decoded, second.decoded))
    if aspect is OFFSETS and first.offsets and second.offsets:
        spans = zip(first.offsets, second.offsets, strict=True)
        return {(_sign(ours[0] - theirs[0]), _sign(ours[1] - theirs[1])) for ours, theirs in spans if ours != theirs}
    return {"other values"}


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


def _token_letters(encoding: Encoding) -> dict[str, str]:
    raws = dict(zip(encoding.ids, encoding.tokens, strict=True))
    return {raws[token_id]: _TOKEN_LETTERS[kind] for token_id, kind in encoding.registered.items()}


def _spelled(encoding: Encoding, spelling: Spelling, letters: dict[str, str]) -> str:
    return "".join([letters.get(raw) or _letters(raw, spelling) for raw in encoding.tokens])


@lru_cache(maxsize=16384)
def _letters(raw: str, spelling: Spelling) -> str:
    return token_bytes(raw, spelling).decode("latin-1")


def _changes(first: str, second: str) -> Iterator[tuple[str, str]]:
    """For each stretch that differs, the classes of what each side has there: " " for spaces and "a" for other text.

    >>> list(_changes("one two, three", "onetwo. three"))
    [(' ', ''), ('a', 'a')]
    """
    steps = Levenshtein.opcodes(first, second, score_hint=8).as_list()
    for is_equal, run in groupby(steps, lambda step: step[0] == "equal"):
        if not is_equal:
            stretch = list(run)
            (_, start, _, other_start, _), (_, _, end, _, other_end) = stretch[0], stretch[-1]
            yield _classes(first[start:end]), _classes(second[other_start:other_end])


def _classes(letters: str) -> str:
    kept = (" ", *_TOKEN_LETTERS.values())
    return "".join(sorted({letter if letter in kept else "a" for letter in letters}))
