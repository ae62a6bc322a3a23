"""What people type or paste: backslash escapes, and values written as JSON or as Python prints them."""

import ast
import json
import re
import unicodedata
from typing import Any

from explorer.core.errors import ExplorerError

_SHORT = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\\": "\\"}
_ESCAPE = re.compile(
    r"\\(?:(?P<code>x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|N\{(?P<name>[^}]*)\}|(?P<short>.?))", re.DOTALL
)


def unescape(typed: str) -> str:
    r"""Returns the text that the escapes stand for. The two halves of a surrogate pair are joined.

    >>> unescape(r"\x61\N{DIGIT ONE}\ud83d\ude42")
    'a1🙂'
    """

    def character(match: re.Match[str]) -> str:
        try:
            if match["code"]:
                return chr(int(match["code"][1:], 16))
            if match["name"]:
                return unicodedata.lookup(match["name"])
            return _SHORT[match["short"]]
        except (KeyError, ValueError, OverflowError):
            raise ExplorerError(
                rf"{match[0][:40]} is not an escape. Use \n, \r, \t, \0, \xNN, \uNNNN, \UNNNNNNNN or \N{{NAME}}, "
                r"and \\ for a backslash."
            ) from None

    return _ESCAPE.sub(character, typed).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def escape(text: str) -> str:
    r"""Returns the text with a backslash escape for each character that cannot be printed.

    >>> print(escape("é\t\u200b"))
    é\t\u200b
    """
    return "".join(c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in text)


def typeable(text: str) -> tuple[str, bool]:
    """Returns what to put in a text box, and whether it needs the escape mode."""
    plain = text.replace("\n", "").isprintable() and text == text.strip("\n")
    return (text, False) if plain else (escape(text), True)


def parsed_literal(typed: str, subject: str) -> Any:
    """Returns the value that was written as JSON, or as Python prints it.

    >>> parsed_literal('[{"a": null}]', "It"), parsed_literal("[{'a': None}]", "It")
    ([{'a': None}], [{'a': None}])
    """
    try:
        return json.loads(typed, strict=False)
    except (ValueError, RecursionError) as error:
        try:
            return ast.literal_eval(typed.strip())
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            if "Extra data" in str(error):
                raise ExplorerError(f"{subject} holds more than one JSON value. Give one, such as one line.") from None
            raise ExplorerError(f"{subject} starts like JSON but is not: {error}.") from None
