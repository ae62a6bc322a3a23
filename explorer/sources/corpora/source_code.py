"""Which text files are source code, whose lines belong together."""

import re
from pathlib import PurePath

_SUFFIXES = """
    .py .pyi .pyx .js .mjs .cjs .jsx .ts .tsx .vue .svelte .c .h .cc .cpp .cxx .hh .hpp .cu .cuh .m .mm .cs .fs .vb
    .java .kt .kts .scala .groovy .gradle .clj .go .rs .zig .nim .swift .dart .rb .php .pl .pm .lua .r .jl .hs .ml
    .el .lisp .scm .rkt .ex .exs .erl .elm .f90 .pas .asm .sol .v .sv .vhd .sh .bash .zsh .ps1 .bat .sql .graphql
    .proto .tf .nix .cmake .yaml .yml .toml .ini .html .htm .css .scss .less .xml .tex .jinja
""".split()  # noqa: SIM905
_NAMES = re.compile(r"(GNU)?makefile|dockerfile|gemfile|rakefile|(package(-lock)?|[jt]sconfig|composer)\.json", re.I)
_ALSO_LANGUAGES = (".cs", ".el", ".ml", ".pl")  # corpus.cs may be Czech, a sentence a line
_INDENTED_LINE = re.compile(r"^(\t| {2,})\S", re.MULTILINE)


def is_named_as_source(name: str) -> bool:
    """
    >>> [is_named_as_source(name) for name in ("src/app.PY", "Makefile", "notes.txt")]
    [True, True, False]
    """
    path = PurePath(name)
    return path.suffix.lower() in _SUFFIXES or bool(_NAMES.fullmatch(path.name))


def is_source(name: str, suffix: str, head: str) -> bool:
    """`suffix` is the file's last but for those of compression, and `head` is its start."""
    if suffix in _ALSO_LANGUAGES:
        return bool(_INDENTED_LINE.search(head))
    return suffix in _SUFFIXES or is_named_as_source(name) or (not suffix and head.startswith("#!"))
