"""Plain text, as a document per line, paragraph or file. No line is ever held whole."""

import re
from collections.abc import Iterator
from typing import IO

from explorer.core.batches import Passage, Unfinished, cut_text

LONGEST_PART = 200_000  # characters
_BLOCK = 1 << 18
_SHORT_OVERLAP = 1000  # characters, where a line is too long to be shared
_BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")


def read(stream: IO[str], document: str, *, with_passages: bool = False) -> Iterator[str]:
    """Yields the documents. If passages are asked for, each comes before its documents."""
    rest = overlap = ""
    following = stream.read(_BLOCK)
    while block := following:
        following = stream.read(_BLOCK)
        if with_passages:
            passage, overlap = _cut_after_a_line(overlap + block) if following else (overlap + block, "")
            if "\n" in passage:
                yield Passage(passage)
        if document == "line":
            *whole, rest = (rest + block).split("\n")
        elif document == "paragraph":
            *whole, rest = _BLANK_LINES.split(rest + block)
            whole = [paragraph.strip("\n") for paragraph in whole]
        else:
            whole, rest = [], rest + block
        yield from whole
        *first_parts, rest = cut_text(rest, LONGEST_PART)
        yield from map(Unfinished, first_parts)
    if rest:
        yield rest.strip("\n") if document == "paragraph" else rest


def _cut_after_a_line(text: str) -> tuple[str, str]:
    """Returns a passage and the start of the next. They share a line, so that each line break is inside one of them.

    >>> _cut_after_a_line("one\\ntwo\\n\\nthr")
    ('one\\ntwo', 'two\\n\\nthr')
    """
    passage = text[: text.rfind("\n") + 1].rstrip()
    overlap = text[passage.rfind("\n") + 1 :]
    return (passage, overlap) if len(overlap) <= LONGEST_PART else (text, text[-_SHORT_OVERLAP:])
