"""Numbers, lists, users' text and the names of arguments, as they stand in a sentence or a line of Python.

A message is written for Python, as in `column=`. A front sets its own words, such as `--column`, with `labelled`.
A new thread or process does not inherit them, so start a thread with `contextvars.copy_context().run`, and word
messages in the calling process.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from keyword import iskeyword
from textwrap import fill
from typing import TypeVar

from explorer.core.display import visible

T = TypeVar("T")
MB = 10**6
GB = 10**9
_labels: ContextVar[Mapping[str, str] | None] = ContextVar("labels", default=None)


def counted(number: int, noun: str) -> str:
    """Returns the number with its noun, in the singular or the plural.

    >>> counted(1, "token"), counted(1200, "token")
    ('1 token', '1,200 tokens')
    """
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: Iterable[str]) -> str:
    """Returns the names as a list in a sentence.

    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    *others, last = list(names) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def format_bytes(count: float) -> str:
    """Returns a size in the unit that suits it.

    >>> format_bytes(82_400_000)
    '82.4 MB'
    """
    for unit, size in (("GB", GB), ("MB", MB), ("kB", 1000)):
        if count >= size:
            return f"{count / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count:.0f} bytes"


def truncated(text: str, longest: int) -> str:
    """Returns the start of a long text, with an ellipsis.

    >>> truncated("tokenizer", 5)
    'token…'
    """
    return text if len(text) <= longest else f"{text[:longest]}…"


def first_sentence(text: str) -> str:
    """Returns the text up to its first full stop that is not between backticks.

    >>> first_sentence("It drops `a. B`. So what.")
    'It drops `a. B`.'
    """
    ends = (end.start() for end in re.finditer(r"(?<=\.) (?=[A-Z`])", text))
    return text[: next((end for end in ends if text.count("`", 0, end) % 2 == 0), None)]


def first_few(items: Iterable[object], most: int, separator: str = " ") -> str:
    """Returns the first items as one text, with an ellipsis if there are more.

    >>> first_few([10, 11, 12], 2)
    '10 11 …'
    """
    shown = [str(item) for item in islice(items, most + 1)]
    if len(shown) > most:
        shown[most] = "…"
    return separator.join(shown)


def quoted(text: str, longest: int = 40) -> str:
    """Returns users' text for a sentence, in the backticks that `markup.prose` draws as code.

    >>> quoted("a b")
    '`a␣b`'
    """
    if not text:
        return "the empty text"
    shown = visible(truncated(text, longest)).replace("`", "ˋ")
    return f"`{shown}`"


def character_name(character: str) -> str:
    """Returns a character's code point and its name in Unicode.

    >>> character_name("é")
    'U+00E9 latin small letter e with acute'
    """
    return f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".strip()


def stage_name(stage: str) -> str:
    """Returns a stage's name as it is written in a sentence.

    >>> stage_name("pre_tokenizer")
    'pre-tokenizer'
    """
    return stage.replace("_", "-")


def indented(sentence: str, depth: int = 4) -> str:
    return fill(sentence, 110, initial_indent=" " * depth, subsequent_indent=" " * depth, break_on_hyphens=False)


def keywords(values: Mapping[str, object]) -> str:
    """Returns the values as keyword arguments in Python.

    >>> keywords({"lstrip": True, "language": "fr"})
    "lstrip=True, language='fr'"
    """
    return ", ".join(f"{name}={value!r}" for name, value in values.items())


def call(function: str, /, *arguments: object, **options: object) -> str:
    """Returns a call in Python. Users' text enters it only through repr.

    >>> call("load", "gpt2", legacy=False)
    "load('gpt2', legacy=False)"
    """
    parts = [repr(argument) for argument in arguments]
    named = {name: value for name, value in options.items() if name.isidentifier() and not iskeyword(name)}
    if named:
        parts.append(keywords(named))
    if others := {name: value for name, value in options.items() if name not in named}:
        parts.append(f"**{others!r}")
    return f"{function}({', '.join(parts)})"


@contextmanager
def labelled(labels: Mapping[str, str]) -> Iterator[None]:
    """Has the messages that are made in the block use these words, which are keyed by the name in Python."""
    token = _labels.set(labels)
    try:
        yield
    finally:
        _labels.reset(token)


def argument(in_python: str) -> str:
    """Returns the front's word for an argument, which may be written with its equals sign.

    >>> with labelled({"column": "--column"}):
    ...     argument("column=")
    '--column'
    >>> argument("column=")
    'column='
    """
    return (_labels.get() or {}).get(in_python.removesuffix("="), in_python)


def given(name: str, value: object) -> str:
    """Returns an argument with its value, as the subject of a sentence.

    >>> with labelled({"encoding": "--encoding"}):
    ...     given("encoding", "utf-9")
    "'utf-9' in --encoding"
    >>> given("encoding", "utf-9")
    "encoding='utf-9'"
    """
    label = (_labels.get() or {}).get(name)
    return f"{value!r} in {label}" if label else f"{name}={value!r}"


def for_python(advice: str, otherwise: str = "") -> str:
    """Returns the advice if a program is to read it, and `otherwise` in any other front."""
    return advice if _labels.get() is None else otherwise


def distinct(pairs: Iterable[tuple[object, T]]) -> dict[str, T]:
    """Returns the values by name, with a number after each name that was taken already.

    >>> distinct([("a", 1), ("a", 2)])
    {'a': 1, 'a (2)': 2}
    """
    named: dict[str, T] = {}
    for wanted, value in pairs:
        name, number = str(wanted), 1
        while name in named:
            number += 1
            name = f"{wanted} ({number})"
        named[name] = value
    return named
