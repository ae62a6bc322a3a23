"""Cut inputs down to the least that still shows the same difference."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

from explorer.core.inputs import Input

Run = TypeVar("Run", str, tuple[Any, ...])
StillDiffer = Callable[[list[str]], list[bool]]
Kinds = frozenset[Hashable]  # of difference, which an input shows
Observe = Callable[[list[Input]], list[Kinds]]

_SHORT = 14  # up to here every stretch is tried, so a difference that needs two cuts at once is found too
_MOST_AT_ONCE = 64


def shrink(texts: list[str], still_differ: StillDiffer) -> list[str]:
    """Each text with all removed that can be: no one character more can go. Never the empty text.

    >>> shrink(["one, two", "a,b"], lambda texts: ["," in text for text in texts])
    [',', ',']
    """
    shrunk = shrink_inputs([Input(text) for text in texts], observing_texts(still_differ))
    return [given.text for given in shrunk]


def observing_texts(still_differ: StillDiffer) -> Observe:
    """For a caller that knows only one kind of difference."""

    def observe(inputs: list[Input]) -> list[Kinds]:
        verdicts = still_differ([given.text for given in inputs])
        return [frozenset({"differs"} if differs else ()) for differs in verdicts]

    return observe


def shrink_inputs(inputs: list[Input], observe: Observe, keeping: Sequence[Kinds] = ()) -> list[Input]:
    """Each input as plain and as short as it can be while it shows a kind of difference that it showed at first.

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
    """Batches of them: first those of a plainer kind, then those with fewer parts, then those with shorter parts."""
    parts = given.parts
    if given.max_length is not None:
        yield [replace(given, max_length=None)]
    if given.kind != "text":
        plain = replace(given, pair=None, words=None, messages=None)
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
    """Batches of shorter texts, or of shorter tuples, the boldest cuts first."""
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
