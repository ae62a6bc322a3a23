"""From many inputs that show a difference to a few short ones, which most likely have different causes."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import regex

from explorer.core import progress
from explorer.core.inputs import Input

Run = TypeVar("Run", str, tuple[Any, ...])
Kinds = frozenset[Any]  # of difference, which an input shows
Observe = Callable[[list[Input]], list[Kinds]]

_SHORT = 14  # up to here every stretch is tried, so a difference that needs two cuts at once is found too
_MOST_AT_ONCE = 64
_ROUNDS = 10
_SHRUNK_PER_ROUND = 6


def shrink_inputs(inputs: list[Input], observe: Observe, keeping: Sequence[Kinds] = ()) -> list[Input]:
    """Returns each input as plain and short as it can be while it shows a kind of difference that it showed at first.

    `keeping` narrows those kinds, for each input. The inputs advance in step, so a round is one batch for the engines.

    >>> def marks(inputs):
    ...     return [frozenset("".join(given.parts)) & {",", "!"} for given in inputs]
    >>> shrink_inputs([Input("one", pair="two, three", max_length=9)], marks) == [Input(",")]
    True
    """
    seen = dict(zip(inputs, observe(inputs), strict=True)) if inputs else {}
    smallest = list(inputs)
    wanted = list(keeping) or [seen[given] for given in inputs]
    searches = {index: _smaller_inputs(given) for index, given in enumerate(inputs) if wanted[index]}
    while searches:
        batches = {}
        for index, search in list(searches.items()):
            if batch := next(filter(None, search), None):
                batches[index] = batch
            else:
                del searches[index]
        proposed = dict.fromkeys(chain.from_iterable(batches.values()))
        if untried := [given for given in proposed if given not in seen]:
            seen.update(zip(untried, observe(untried), strict=True))
        for index, batch in batches.items():
            if differing := [given for given in batch if seen[given] & wanted[index]]:
                smallest[index] = min(differing, key=size_of)
                wanted[index] &= seen[smallest[index]]
                searches[index] = _smaller_inputs(smallest[index])
    return smallest


def size_of(given: Input) -> int:
    return sum(map(len, given.parts))


def _smaller_inputs(given: Input) -> Iterator[list[Input]]:
    """Yields batches: first inputs of a plainer kind, then those with fewer parts, then those with shorter parts."""
    parts = given.parts
    if given.max_length is not None:
        yield [replace(given, max_length=None)]
    if given.kind != "text":
        plain = replace(given, pair=None, words=None, pair_words=None, messages=None)
        yield [replace(plain, text=text) for text in (" ".join(parts), *parts[:_MOST_AT_ONCE]) if text]
    if given.words is not None:
        for some in _shorter(given.words):
            yield [replace(given, words=words) for words in some]
    if given.messages is not None:
        for fewer in _shorter(given.messages):
            yield [replace(given, messages=messages) for messages in fewer]
    for at, part in enumerate(parts):
        for texts in _shorter(part):
            yield [given.with_parts([*parts[:at], text, *parts[at + 1 :]]) for text in texts]


def _shorter(text: Run) -> Iterator[list[Run]]:
    """Yields batches of shorter texts, or of shorter tuples, the boldest cuts first."""
    size = len(text)
    if size <= _SHORT:
        spans = [(start, end) for start in range(size) for end in range(start + 1, size + 1) if end - start < size]
        yield [text[start:end] for start, end in spans]
        yield [text[:start] + text[end:] for start, end in spans]
        return
    yield [end for length in range(1, _SHORT + 1) for end in (text[:length], text[-length:])]
    step = size
    while step > 1:
        step = (step + 1) // 2
        starts = range(0, size, step)
        for first in range(0, len(starts), _MOST_AT_ONCE):
            batch = starts[first : first + _MOST_AT_ONCE]
            alone = [text[at + shift : at + shift + step] for at in batch for shift in (0, step // 2)]
            removed = [text[:at] + text[at + step :] for at in batch]
            yield [shorter for shorter in alone + removed if shorter]


def shrink_distinct(suspects: Mapping[Input, Kinds], observe: Observe, tokens: list[str]) -> list[Input]:
    """Shrinks a few, sets aside those that hold what was found and differ alike, and goes on with the rest."""
    found: dict[tuple[str, Kinds], Input] = {}
    patterns = _Patterns(tokens)
    waiting: dict[tuple[str, Hashable], Input] = {}  # the plainest for each pattern and kind of difference
    for given in sorted(suspects, key=_reading_order):
        pattern = patterns.of(given)
        for kind in sorted(suspects[given], key=repr):
            waiting.setdefault((pattern, kind), given)
    rounds_done = 0
    with progress.phase("Shrinking", total=_ROUNDS) as advance:

        def with_progress(inputs: list[Input]) -> list[Kinds]:
            advance(rounds_done)
            return observe(inputs)

        while waiting and rounds_done < _ROUNDS:
            chosen = _next_round(list(waiting))
            keeping = [frozenset([kind]) for _, kind in chosen]
            shrunk = shrink_inputs([waiting.pop(key) for key in chosen], with_progress, keeping)
            for given, kinds in zip(shrunk, with_progress(shrunk), strict=True):
                # Beyond a plain text, the difference lies in the kind of input, whatever its characters.
                found.setdefault((patterns.of(given) if given.is_plain else _features(given), kinds), given)
            waiting = {
                (pattern, kind): given
                for (pattern, kind), given in waiting.items()
                if not any(known and kind in kinds and known in pattern for known, kinds in found)
            }
            rounds_done += 1
    return sorted(dict.fromkeys(found.values()), key=_reading_order)


def _next_round(waiting: list[tuple[str, Hashable]]) -> list[tuple[str, Hashable]]:
    """Chooses from all kinds and lengths, so that the many variants of one cause do not fill every round."""
    shortest: dict[Hashable, tuple[str, Hashable]] = {}
    for pattern, kind in waiting:
        shortest.setdefault(kind, (pattern, kind))
    spread = waiting[:: max(1, len(waiting) // _SHRUNK_PER_ROUND)]
    by_kind = list(shortest.values())[: _SHRUNK_PER_ROUND // 2]
    return list(dict.fromkeys([*by_kind, *spread]))[:_SHRUNK_PER_ROUND]


def shrink_commonest(suspects: Mapping[Input, Kinds], observe: Observe, most: int) -> list[Input]:
    """Returns a short example of each of the commonest kinds of difference."""
    counts = Counter(kind for kinds in suspects.values() for kind in sorted(kinds, key=repr))
    commonest = [kind for kind, _ in counts.most_common(most)]
    chosen = []
    for kind in commonest:
        showing = [given for given, kinds in suspects.items() if kind in kinds]
        with_a_letter = [given for given in showing if any(map(str.isalpha, "".join(given.parts)))]
        chosen.append(min(with_a_letter or showing, key=_reading_order))
    return list(dict.fromkeys(shrink_inputs(chosen, observe, [frozenset([kind]) for kind in commonest])))


def _reading_order(given: Input) -> tuple[object, ...]:
    """Returns a key that sorts the easiest to read first."""
    text = "".join(given.parts)
    return len(given.features), not text.isascii(), len(text), text


def _features(given: Input) -> str:
    return "".join(f"<{feature}>" for feature in given.features)


class _Patterns:
    """Spells an input as its tokens, spaces and Unicode categories. Inputs that are alike so differ for one reason.

    >>> _Patterns(["<T>"]).of(Input("é <T>4"))
    '[Ll][ ][<T>][Nd]'
    """

    def __init__(self, tokens: list[str]) -> None:
        self._units = regex.compile(r"(?P<kept>\L<kept>)|.", regex.DOTALL, kept=[*tokens, " "])

    def of(self, given: Input) -> str:
        return _features(given) + "|".join(map(self._of_text, given.parts))

    def _of_text(self, text: str) -> str:
        units = self._units.finditer(text)
        return "".join(f"[{unit['kept'] or unicodedata.category(unit[0])}]" for unit in units)
