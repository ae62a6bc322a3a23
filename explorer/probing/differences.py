"""The kinds of difference that engines show on an input. Two inputs that share one most likely share its cause."""

import threading
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, compress, groupby
from typing import Any, NamedTuple, Protocol

from rapidfuzz.distance import Levenshtein

from explorer.core.aspects import COMPARED, DECODED, IDS, OFFSETS, TYPE_IDS, Aspect
from explorer.core.encodings import Encoding, Spelling, token_bytes
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Input
from explorer.engines.client import Answer, Client
from explorer.engines.parallel import on_each
from explorer.probing.shrink import Kinds, Observe

# Where tokens are spelled out byte by byte, one that is no ordinary entry is a letter that no byte is.
_TOKEN_LETTERS = {"added": "Ā", "special": "ā", "unknown": "Ă"}
_SKIPPED = NotApplicable("This engine was not given this kind of input.")


class DifferenceKind(NamedTuple):
    aspect: str
    engines: tuple[int, int]  # their positions
    how: Hashable


class Encoder(Protocol):
    """A tokenizer in an engine. A `Client` is one."""

    def encode_each(self, inputs: Iterable[Input], aspects: Iterable[Aspect]) -> list[Answer]: ...


class CachingEncoder:
    """Encodes each input only once, for an encoder that several others are held against."""

    def __init__(self, encoder: Encoder, aspects: Sequence[Aspect] = COMPARED) -> None:
        self._encoder, self._aspects = encoder, aspects
        self._known: dict[Input, Answer] = {}
        self._lock = threading.Lock()  # or each engine's thread would ask for the same encodings

    def encode_each(self, inputs: Iterable[Input], aspects: Iterable[Aspect] = ()) -> list[Answer]:
        """Returns the aspects that it was made for, whichever are asked."""
        wanted = list(inputs)
        with self._lock:
            if new := [given for given in dict.fromkeys(wanted) if given not in self._known]:
                self._known.update(zip(new, self._encoder.encode_each(new, self._aspects), strict=True))
        return [self._known[given] for given in wanted]


@dataclass(frozen=True)
class Comparer:
    """Compares many inputs at once. The encoders may differ in their engine, their tokenizer or both."""

    encoders: Sequence[Encoder]
    by_pieces: bool = False  # judge the ids by their tokens' spelling
    skipped: Collection[tuple[int, str]] = ()  # an encoder's position, and a feature of inputs that it is not given

    def answers(self, inputs: list[Input], aspects: Sequence[Aspect] = COMPARED) -> list[tuple[Answer, ...]]:
        """Returns what each encoder gives for each input. Raises if one cannot run at all."""

        def ask(position: int) -> list[Answer]:
            features = {feature for own, feature in self.skipped if own == position}
            is_taken = [given.is_plain or features.isdisjoint(given.features) for given in inputs]
            encoded = iter(self.encoders[position].encode_each(compress(inputs, is_taken), aspects))
            return [next(encoded) if taken else _SKIPPED for taken in is_taken]

        return _ask_each(len(self.encoders), ask)

    def observer(self, aspect: Aspect) -> Observe:
        """Returns the function by which `shrink_inputs` sees how inputs differ in this aspect."""

        def observe(inputs: list[Input]) -> list[Kinds]:
            return [self.kinds(answers, aspect) for answers in self.answers(inputs, [aspect])]

        return observe

    def kinds(self, answers: Sequence[Answer], aspect: Aspect) -> frozenset[DifferenceKind]:
        """Returns how each two of the answers differ. If only one of two raises, that is a difference in the ids."""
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


def find_other_ids(first: Client, second: Client, texts: list[str], add_special_tokens: bool = True) -> list[str]:
    """Returns the texts whose ids differ. It asks for nothing else, and so is several times quicker than a survey."""
    clients = (first, second)
    ids = _ask_each(2, lambda position: clients[position].ids(texts, add_special_tokens))
    return [text for text, (ours, theirs) in zip(texts, ids, strict=True) if ours != theirs]


def _ask_each(count: int, ask: Callable[[int], list[Any]]) -> list[tuple[Any, ...]]:
    """Calls `ask` with each position at once, and zips the lists that it gives."""
    replies, failures = on_each(range(count), ask)
    if failures:
        raise next(iter(failures.values()))
    return list(zip(*replies.values(), strict=True))


def any_broke(failures: Mapping[str, ExplorerError]) -> bool:
    """Says whether an engine failed. One that has nothing to run for this tokenizer did not."""
    return any(not isinstance(error, NotApplicable) for error in failures.values())


def has_raised(answer: Answer) -> bool:
    return not isinstance(answer, Encoding | NotApplicable)


def how_they_differ(first: Encoding, second: Encoding, aspect: Aspect) -> set[Hashable]:
    """Returns the kinds of difference in one aspect. One that only follows from different ids does not count."""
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
    """Yields what each side has in each stretch that differs: " " for spaces and "a" for other text.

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
