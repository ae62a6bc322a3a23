"""Numbers, lists and users' text, as they stand in a sentence or a line of Python."""

import unicodedata
from collections.abc import Iterable, Mapping
from itertools import islice
from keyword import iskeyword
from textwrap import fill

from explorer.core.inputs import Input
from explorer.core.visible import visible

MB = 10**6
GB = 10**9


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "token"), counted(1200, "token")
    ('1 token', '1,200 tokens')
    """
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: Iterable[str]) -> str:
    """
    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    *others, last = list(names) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def format_bytes(count: float) -> str:
    """
    >>> format_bytes(82_400_000)
    '82.4 MB'
    """
    for unit, size in (("GB", GB), ("MB", MB), ("kB", 1000)):
        if count >= size:
            return f"{count / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count:.0f} bytes"


def truncated(text: str, longest: int) -> str:
    """
    >>> truncated("tokenizer", 5)
    'token…'
    """
    return text if len(text) <= longest else f"{text[:longest]}…"


def first_few(items: Iterable[object], most: int, separator: str = " ") -> str:
    """
    >>> first_few([10, 11, 12], 2)
    '10 11 …'
    """
    shown = [str(item) for item in islice(items, most + 1)]
    if len(shown) > most:
        shown[most] = "…"
    return separator.join(shown)


def quoted(text: str, longest: int = 40) -> str:
    """Users' text for a sentence, in the backticks that `markup.prose` draws as code.

    >>> quoted("a b")
    '`a␣b`'
    """
    if not text:
        return "the empty text"
    shown = visible(truncated(text, longest)).replace("`", "ˋ")
    return f"`{shown}`"


def quoted_input(given: Input) -> str:
    """
    >>> quoted_input(Input("a", pair="b", max_length=6))
    'the pair `a` and `b` with max_length=6'
    """
    if given.messages is not None:
        turns = [f"{quoted(str(each['role']))}: {quoted(str(each.get('content') or ''))}" for each in given.messages]
        wording = f"the conversation {first_few(turns, 4, ', ')}"
    elif given.words is not None:
        wording = f"the list of words {first_few(map(quoted, given.words), 6)}"
    elif given.pair is not None:
        wording = f"the pair {quoted(given.text)} and {quoted(given.pair)}"
    else:
        wording = quoted(given.text)
    options = [f"{name}={value}" for name, value in given.options.items() if name != "pair"]
    return f"{wording} with {listed(options)}" if options else wording


def character_name(character: str) -> str:
    """
    >>> character_name("é")
    'U+00E9 latin small letter e with acute'
    """
    return f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".strip()


def stage_name(stage: str) -> str:
    """
    >>> stage_name("pre_tokenizer")
    'pre-tokenizer'
    """
    return stage.replace("_", "-")


def indented(sentence: str, depth: int = 4) -> str:
    return fill(sentence, 110, initial_indent=" " * depth, subsequent_indent=" " * depth, break_on_hyphens=False)


def keywords(values: Mapping[str, object]) -> str:
    """
    >>> keywords({"lstrip": True, "language": "fr"})
    "lstrip=True, language='fr'"
    """
    return ", ".join(f"{name}={value!r}" for name, value in values.items())


def call(function: str, /, *arguments: object, **options: object) -> str:
    """A call in Python. Users' text enters it only through repr.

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
