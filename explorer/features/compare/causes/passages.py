"""A long input in passages, so that an experiment need not run on all of it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from explorer.core.inputs import Input

_PASSAGE = 1000  # characters
_PASSAGE_WORDS = 200
_LONG = 4 * _PASSAGE
# Engines differ most at whitespace that starts or ends a text, so a cut must leave none there. The best comes first.
_CUTS = (re.compile(r"(?<=[^\W\d_]) (?=[^\W\d_])"), re.compile(r"(?<=\w)(?=\w)"))


def is_long(given: Input) -> bool:
    return sum(map(len, given.parts)) > _LONG


def passages(given: Input) -> list[Input]:
    """Cuts the input into passages. The first keeps its kind, since the difference may lie in that."""
    if given.words is not None:
        starts = range(0, len(given.words), _PASSAGE_WORDS)
        return [replace(given, words=given.words[start : start + _PASSAGE_WORDS]) for start in starts]
    parts = [list(_cut(part)) for part in given.parts]
    plain = Input(add_special_tokens=given.add_special_tokens and given.messages is None)
    later = [replace(plain, text=text) for texts in parts for text in texts[1:]]
    return [given.with_parts(texts[0] for texts in parts), *dict.fromkeys(later)]


def _cut(text: str) -> Iterator[str]:
    """Cuts a long text into passages.

    >>> [len(passage) for passage in _cut("word " * 700)]
    [1004, 1004, 1490]
    """
    start = 0
    while len(text) - start > 2 * _PASSAGE:
        earliest = start + _PASSAGE
        found = (cut.search(text, earliest, earliest + _PASSAGE // 2) for cut in _CUTS)
        end, following = next((match.span() for match in found if match), (earliest, earliest))
        yield text[start:end]
        start = following
    yield text[start:]
