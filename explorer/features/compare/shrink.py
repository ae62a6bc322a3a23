"""Cut texts down to the least that still shows a difference."""

from collections.abc import Callable, Iterator
from itertools import chain

StillDiffer = Callable[[list[str]], list[bool]]

_SHORT = 14  # up to here every stretch is tried, so a difference that needs two cuts at once is found too
_MOST_AT_ONCE = 64


def shrink(texts: list[str], still_differ: StillDiffer) -> list[str]:
    """Each text with all removed that can be: no one character more can go. Never the empty text.

    The texts advance in step, so that a round is one batch for the engines.

    >>> shrink(["one, two", "a,b"], lambda texts: ["," in text for text in texts])
    [',', ',']
    """
    verdicts: dict[str, bool] = {}
    smallest = list(texts)
    searches = {index: _attempts(text) for index, text in enumerate(texts)}
    while searches:
        batches = {}
        for index, search in list(searches.items()):
            if batch := next(search, None):
                batches[index] = batch
            else:
                del searches[index]
        proposed = dict.fromkeys(chain.from_iterable(batches.values()))
        if untried := [text for text in proposed if text not in verdicts]:
            verdicts.update(zip(untried, still_differ(untried), strict=True))
        for index, batch in batches.items():
            if differing := [text for text in batch if verdicts[text]]:
                smallest[index] = min(differing, key=len)
                searches[index] = _attempts(smallest[index])
    return smallest


def _attempts(text: str) -> Iterator[list[str]]:
    """Batches of shorter texts, the boldest cuts first."""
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
