"""Plain text, as a document per line, paragraph or file. No line is ever held whole."""

import re
from collections.abc import Iterator
from typing import IO

from explorer.sources.corpora.context import Unfinished

LONGEST_PART = 200_000  # characters
_BLOCK = 1 << 18
_UP_TO_LAST_SPACE = re.compile(r".*\S(?= \S)|.*\S(?=\n\S)", re.DOTALL)
_BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")


def read(stream: IO[str], document: str) -> Iterator[str]:
    rest = ""
    while block := stream.read(_BLOCK):
        if document == "line":
            *whole, rest = (rest + block).split("\n")
        elif document == "paragraph":
            *whole, rest = _BLANK_LINES.split(rest + block)
            whole = [paragraph.strip("\n") for paragraph in whole]
        else:
            whole, rest = [], rest + block
        yield from whole
        *first_parts, rest = parts(rest)
        yield from map(Unfinished, first_parts)
    if rest:
        yield rest.strip("\n") if document == "paragraph" else rest


def parts(text: str, longest: int = LONGEST_PART) -> Iterator[str]:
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
