"""Backslash escapes, for the characters that a text box or a shell will not carry."""

import re
import unicodedata

from explorer.core.errors import ExplorerError

_SHORT = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\\": "\\"}
_ESCAPE = re.compile(
    r"\\(?:(?P<code>x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|N\{(?P<name>[^}]*)\}|(?P<short>.?))", re.DOTALL
)


def unescape(typed: str) -> str:
    r"""Two halves of a surrogate pair, as JSON writes them, are joined.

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
    r"""
    >>> print(escape("é\t\u200b"))
    é\t\u200b
    """
    return "".join(c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in text)


def typeable(text: str) -> tuple[str, bool]:
    """What to put in a text box, and whether it needs the escape mode."""
    plain = text.replace("\n", "").isprintable() and text == text.strip("\n")
    return (text, False) if plain else (escape(text), True)
