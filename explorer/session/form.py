"""What is to be compared, as it was typed."""

import ast
import json
import re
from dataclasses import dataclass, replace
from typing import Literal

from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input, checked_input
from explorer.core.typed import escape, typeable, unescape
from explorer.engines.table import find_engine
from explorer.session.conversation import typed_messages

Kind = Literal["Text", "Pair", "Words", "Conversation"]
TEXT_LABELS: dict[Kind, str] = {  # what the text box is called
    "Text": "Text",
    "Pair": "Text",
    "Words": "Words, spaced or as a list",
    "Conversation": "Messages, as role: text or as JSON",
}
_LIST_START = re.compile(r"""\s*\[\s*["']""")


@dataclass(frozen=True)
class Form:
    r"""The fields of a comparison, as they were typed.

    >>> Form(r"New\tYork", escapes=True).input().text
    'New\tYork'
    >>> Form("New York", kind="Words").input().words
    ('New', 'York')
    """

    text: str = ""
    escapes: bool = False
    engines: tuple[str, ...] = ("4.57-slow", "5-fast")
    add_special_tokens: bool = True
    kind: Kind = "Text"
    pair: str = ""
    max_length: int | None = None
    has_example_engines: bool = False  # an example chose them, so they end with its tokenizer

    @property
    def without_engines(self) -> "Form":
        return replace(self, engines=(), has_example_engines=False)

    def input(self) -> Input:
        """Returns what the engines are to encode, and raises if what was typed cannot be read."""
        text = self.read(self.text)
        if self.kind == "Conversation":
            return checked_input(typed_messages(text), self.add_special_tokens, None, self.max_length)
        if self.kind == "Words":
            return checked_input(_read_words(text), self.add_special_tokens, None, self.max_length)
        pair = self.read(self.pair) if self.kind == "Pair" else None
        return checked_input(text, self.add_special_tokens, pair, self.max_length)

    def read(self, typed: str) -> str:
        """Returns what was typed, with its escapes read if that switch is on."""
        return unescape(typed) if self.escapes else typed


def form_for(given: Input, engines: list[str]) -> Form:
    """Returns the form whose `input()` is that one."""
    form = Form(
        engines=tuple(dict.fromkeys(find_engine(name).name for name in engines)),
        add_special_tokens=given.add_special_tokens,
        max_length=given.max_length,
    )
    if given.messages is not None:
        return _with_texts(replace(form, kind="Conversation"), json.dumps(given.messages, ensure_ascii=False))
    if given.words is not None:
        return _with_texts(replace(form, kind="Words"), _words_to_type(given.words))
    return _with_texts(replace(form, kind="Text" if given.pair is None else "Pair"), given.text, given.pair or "")


def _with_texts(form: Form, text: str, pair: str = "") -> Form:
    if any(needs_escapes for _, needs_escapes in map(typeable, (text, pair))):
        return replace(form, text=escape(text), pair=escape(pair), escapes=True)
    return replace(form, text=text, pair=pair)


def _read_words(typed: str) -> tuple[str, ...]:
    """Returns the words, split at whitespace. A list, in JSON or Python, can also hold spaces and empty words.

    >>> _read_words("['New', 'York']"), _read_words("[CLS] York")
    (('New', 'York'), ('[CLS]', 'York'))
    """
    if not _LIST_START.match(typed):
        return tuple(typed.split())
    try:
        words = json.loads(typed)
    except (ValueError, RecursionError) as error:
        try:
            words = ast.literal_eval(typed.strip())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            raise ExplorerError(f"The words start like a JSON list but are not one: {error}.") from None
    if not all(isinstance(word, str) for word in words):
        raise ExplorerError('Each word of the list must be in quotes, as in ["New York", "is", "big"].')
    return tuple(words)


def _words_to_type(words: tuple[str, ...]) -> str:
    spaced = " ".join(words)
    if tuple(spaced.split()) == words and not _LIST_START.match(spaced):
        return spaced
    return json.dumps(words, ensure_ascii=False)
