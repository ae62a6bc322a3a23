"""From many inputs that show a difference to a few short ones, which most likely have different causes."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Mapping

import regex

from explorer.core import progress
from explorer.core.inputs import Input
from explorer.features.compare.shrink import Kinds, Observe, StillDiffer, observing_texts, shrink_inputs

_ROUNDS = 10
_SHRUNK_PER_ROUND = 6


def minimal_texts(suspects: list[str], still_differ: StillDiffer, tokens: list[str]) -> list[str]:
    """`minimal_inputs` for plain texts, and for a caller that knows only one kind of difference."""
    observe = observing_texts(still_differ)
    inputs = [Input(text) for text in suspects]
    return [given.text for given in minimal_inputs(dict(zip(inputs, observe(inputs), strict=True)), observe, tokens)]


def minimal_inputs(suspects: Mapping[Input, Kinds], observe: Observe, tokens: list[str]) -> list[Input]:
    """Shrink a few, set aside those that contain what was found and differ in the same way, and go on with the rest."""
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
    """Spread over the kinds and lengths, so that the many variants of one cause do not fill every round."""
    shortest: dict[Hashable, tuple[str, Hashable]] = {}
    for pattern, kind in waiting:
        shortest.setdefault(kind, (pattern, kind))
    spread = waiting[:: max(1, len(waiting) // _SHRUNK_PER_ROUND)]
    by_kind = list(shortest.values())[: _SHRUNK_PER_ROUND // 2]
    return list(dict.fromkeys([*by_kind, *spread]))[:_SHRUNK_PER_ROUND]


def one_of_each_kind(suspects: Mapping[Input, Kinds], observe: Observe, most: int) -> list[Input]:
    """A short example of each of the commonest kinds of difference."""
    counts = Counter(kind for kinds in suspects.values() for kind in sorted(kinds, key=repr))
    commonest = [kind for kind, _ in counts.most_common(most)]
    chosen = []
    for kind in commonest:
        showing = [given for given, kinds in suspects.items() if kind in kinds]
        with_a_letter = [given for given in showing if any(map(str.isalpha, "".join(given.parts)))]
        chosen.append(min(with_a_letter or showing, key=_reading_order))
    return list(dict.fromkeys(shrink_inputs(chosen, observe, [frozenset([kind]) for kind in commonest])))


def _reading_order(given: Input) -> tuple[object, ...]:
    """The easiest to read comes first."""
    text = "".join(given.parts)
    return len(given.features), not text.isascii(), len(text), text


def _features(given: Input) -> str:
    return "".join(f"<{feature}>" for feature in given.features)


class _Patterns:
    """An input as its tokens, spaces and Unicode categories. Those with one pattern most likely differ for one reason.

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
