"""Plain text, as a document per line, paragraph or file. No line is ever held whole."""

import re
from collections.abc import Iterator
from typing import IO

from explorer.core.parts import parts
from explorer.sources.corpora.context import Unfinished

LONGEST_PART = 200_000  # characters
_BLOCK = 1 << 18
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
        *first_parts, rest = parts(rest, LONGEST_PART)
        yield from map(Unfinished, first_parts)
    if rest:
        yield rest.strip("\n") if document == "paragraph" else rest
