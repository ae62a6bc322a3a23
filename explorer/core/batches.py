"""Many texts in batches, and one long text in parts."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from explorer.core import limits

Item = TypeVar("Item")
BATCH_CHARACTERS = 200_000  # keeps each request far inside the engine time limit
_UP_TO_LAST_SPACE = re.compile(r".*\S(?= \S)|.*\S(?=\n\S)", re.DOTALL)


class Unfinished(str):
    """A part of a long document, which the next string continues."""


class Passage(str):
    """A stretch of a text file with its line breaks. It is no document, since its lines are given too."""


def batch_by_size(
    items: Iterable[Item],
    size_of: Callable[[Any], int] = len,
    limit: int = BATCH_CHARACTERS,
    goes_alone: Callable[[Item], bool] | None = None,
) -> Iterator[list[Item]]:
    """Yields the items in lists, each of which ends with the item that brings its size up to `limit`.

    An item for which `goes_alone` is true is yielded at once in a list of its own, ahead of the list being filled.

    >>> list(batch_by_size(["ab", "cd", "e"], limit=3))
    [['ab', 'cd'], ['e']]
    >>> list(batch_by_size(["ab", "!", "cd"], limit=3, goes_alone=lambda item: item == "!"))
    [['!'], ['ab', 'cd']]
    """
    batch: list[Item] = []
    size = 0
    for item in items:
        if goes_alone and goes_alone(item):
            yield [item]
            continue
        batch.append(item)
        size += size_of(item)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def batch_by_count(items: Iterable[Item], count: int) -> Iterator[list[Item]]:
    return batch_by_size(items, lambda _: 1, count)


def cut_text(text: str, longest: int) -> Iterator[str]:
    """Yields the text in parts. It cuts before a single space, which splits no tokenizer's word, or else anywhere.

    >>> list(cut_text("to be tokenized", longest=8))
    ['to be', ' tokeniz', 'ed']
    """
    start = 0
    while len(text) - start > longest:
        before_space = _UP_TO_LAST_SPACE.match(text, start, start + longest)
        end = before_space.end() if before_space else start + longest
        yield text[start:end]
        start = end
    yield text[start:]


def rejoin_documents(batches: Iterable[list[str]], longest: int = limits.TEXT.value) -> Iterator[list[str]]:
    """Yields each batch of a corpus with its long documents whole again, since a cut can move a token or a space.

    Only a document of over `longest` characters stays in parts, of which all but the last are `Unfinished`.
    A `Passage` is left as it is, and a batch may come out empty.

    >>> list(rejoin_documents([["a", Unfinished("b")], ["c", "d"]]))
    [['a'], ['bc', 'd']]
    """
    pending = ""
    for batch in batches:
        texts: list[str] = []
        for part in batch:
            if type(part) is Passage:
                texts.append(part)
                continue
            if pending and len(pending) + len(part) > longest:
                texts.append(Unfinished(pending))
                pending = ""
            pending += part
            if type(part) is not Unfinished:
                texts.append(pending)
                pending = ""
        yield texts
    if pending:
        yield [pending]
