"""Plain text and source code, as a document per line, paragraph or file. No line is ever held whole."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import IO

from explorer.core.batches import Passage, Unfinished, cut_text

LONGEST_PART = 200_000  # characters
_BLOCK = 1 << 18
_SHORT_OVERLAP = 1000  # characters, where a line is too long to be shared
_BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")
_SOURCE_SUFFIXES = """
    .py .pyi .pyx .js .mjs .cjs .jsx .ts .tsx .vue .svelte .c .h .cc .cpp .cxx .hh .hpp .cu .cuh .m .mm .cs .fs .vb
    .java .kt .kts .scala .groovy .gradle .clj .go .rs .zig .nim .swift .dart .rb .php .pl .pm .lua .r .jl .hs .ml
    .el .lisp .scm .rkt .ex .exs .erl .elm .f90 .pas .asm .sol .v .sv .vhd .sh .bash .zsh .ps1 .bat .sql .graphql
    .proto .tf .nix .cmake .yaml .yml .toml .ini .html .htm .css .scss .less .xml .tex .jinja
""".split()  # noqa: SIM905
_SOURCE_NAMES = re.compile(
    r"(GNU)?makefile|dockerfile|gemfile|rakefile|(package(-lock)?|[jt]sconfig|composer)\.json", re.I
)
_ALSO_LANGUAGES = (".cs", ".el", ".ml", ".pl")  # corpus.cs may be Czech, a sentence a line
_INDENTED_LINE = re.compile(r"^(\t| {2,})\S", re.MULTILINE)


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


def is_named_as_source(name: str) -> bool:
    """Says whether the name is that of source code, whose lines belong together.

    >>> [is_named_as_source(name) for name in ("src/app.PY", "Makefile", "notes.txt")]
    [True, True, False]
    """
    path = PurePath(name)
    return path.suffix.lower() in _SOURCE_SUFFIXES or bool(_SOURCE_NAMES.fullmatch(path.name))


def is_source(name: str, suffix: str, head: str) -> bool:
    """Says whether the file is source code. `suffix` is its last but for those of compression, and `head` its start."""
    if suffix in _ALSO_LANGUAGES:
        return bool(_INDENTED_LINE.search(head))
    return suffix in _SOURCE_SUFFIXES or is_named_as_source(name) or (not suffix and head.startswith("#!"))
