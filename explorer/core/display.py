"""How text is shown with every character drawn, and how a result shows itself without importing its view.

A view imports the result that it draws, and registers a function for it with `as_text` and `as_html`.
A feature's `__init__.py` imports its view, so the two are always loaded together.
"""

import re
from functools import cache, singledispatch
from typing import Any

_SYMBOLS = {" ": "␣", "\n": "↵", "\t": "⇥", "\r": "␍", "\xa0": "⍽"}
# Joiners and selectors inside an emoji are part of its picture.
_EMOJI = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?"
_HIDDEN = rf"(?P<emoji>{_EMOJI}(?:\u200d{_EMOJI})*)|(?P<mark>^\p{{M}})(?<!\p{{DI}})|[\p{{Z}}\p{{C}}\p{{DI}}␣↵⇥␍⍽]"
_CONTROL = re.compile(r"[\0-\x1f\x7f-\x9f]")


def visible(text: str) -> str:
    r"""Returns the text with a symbol or a code in place of each space and invisible character.

    >>> visible(" a\n\u200b")
    '␣a↵⟨200B⟩'
    """
    return _compile_hidden().sub(_draw, text)


def without_controls(text: str, keep: str = "\t\n") -> str:
    r"""Returns the text with its control characters drawn, since a terminal would obey them.

    >>> without_controls("a\x1b[2J\n")
    'a⟨001B⟩[2J\n'
    """
    return _CONTROL.sub(lambda control: control[0] if control[0] in keep else f"⟨{ord(control[0]):04X}⟩", text)


@cache
def _compile_hidden() -> Any:
    import regex  # every worker imports this module, and not all have that library

    return regex.compile(_HIDDEN)


def _draw(match: Any) -> str:
    if match["emoji"]:
        return match[0]
    if match["mark"]:  # with no letter to sit on, a combining mark would be drawn on the chip's border
        return "◌" + match[0]
    return _SYMBOLS.get(match[0]) or f"⟨{ord(match[0]):04X}⟩"


@singledispatch
def as_text(result: object) -> str:
    return object.__repr__(result)


@singledispatch
def as_summary(result: object) -> str:
    """Returns what a terminal shows unasked: the verdict, and what matters most."""
    return as_text(result)


@singledispatch
def as_html(result: object) -> str | None:
    return None  # a notebook then shows the text


class Displayed:
    """Prints as text, and draws itself in a notebook. A dataclass needs `repr=False`."""

    def __repr__(self) -> str:
        return without_controls(as_text(self))

    def _repr_html_(self) -> str | None:
        return as_html(self)
