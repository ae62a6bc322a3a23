"""A long text in parts that a library can take."""

import re
from collections.abc import Iterator

_UP_TO_LAST_SPACE = re.compile(r".*\S(?= \S)|.*\S(?=\n\S)", re.DOTALL)


def parts(text: str, longest: int) -> Iterator[str]:
    """Cut before a single space, which splits no tokenizer's word. Failing that, cut anywhere.

    >>> list(parts("to be tokenized", longest=8))
    ['to be', ' tokeniz', 'ed']
    """
    start = 0
    while len(text) - start > longest:
        before_space = _UP_TO_LAST_SPACE.match(text, start, start + longest)
        end = before_space.end() if before_space else start + longest
        yield text[start:end]
        start = end
    yield text[start:]
