"""Backslash escapes, for the characters that a text box or a shell will not carry."""

import re
import unicodedata

from explorer.core.errors import ExplorerError

_SHORT = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\\": "\\"}
_ESCAPE = re.compile(r"\\(?:(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|N\{([^}]*)\}|(.?))", re.DOTALL)


def unescape(typed: str) -> str:
    r"""'a\\r\\u200b' -> 'a\r\u200b'. Two halves of a surrogate pair, as JSON writes them, are joined."""

    def character(match: re.Match[str]) -> str:
        try:
            return (
                chr(int(match[1][1:], 16))
                if match[1]
                else unicodedata.lookup(match[2])
                if match[2]
                else _SHORT[match[3]]
            )
        except (KeyError, ValueError, OverflowError):
            raise ExplorerError(
                rf"{match[0][:40]} is not an escape. Use \n, \r, \t, \0, \xNN, \uNNNN, \UNNNNNNNN or \N{{NAME}}, "
                r"and \\ for a backslash."
            ) from None

    return _ESCAPE.sub(character, typed).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def escape(text: str) -> str:
    return "".join(c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in text)


def typeable(text: str) -> tuple[str, bool]:
    """What to put in a text box, and whether it needs the escape mode."""
    plain = text.replace("\n", "").isprintable() and text == text.strip("\n")
    return (text, False) if plain else (escape(text), True)
