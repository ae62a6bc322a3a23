"""How a corpus is to be read."""

import codecs
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, for_python, given

DOCUMENTS = ("line", "paragraph", "file")
QUOTES = ("csv", "text")
ERRORS = ("strict", "replace")
ONE_COLUMN = "\uffff"  # a separator that no text holds
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "none": ONE_COLUMN}


@dataclass(frozen=True)
class Reading:
    """The options for reading. None leaves a choice to the reader, which then says what it took."""

    column: tuple[str, ...] = ()
    encoding: str = "utf-8"
    document: str | None = None
    header: int | None = None  # its row, counted from 1; 0 if there is none
    quotes: str | None = None
    separator: str | None = None
    sheet: str | None = None
    errors: str = "strict"

    def over(self, other: "Reading") -> "Reading":
        """Returns these options, with the other's wherever these are at their defaults."""
        own = {each.name: value for each in fields(self) if (value := getattr(self, each.name)) != each.default}
        return replace(other, **own)


@dataclass(frozen=True)
class WithReading:
    """A source with options of its own, as `explorer.corpus` makes it."""

    source: Any
    reading: Reading
    code: str = ""  # the Python for the source, where its own value would not do, as for an upload
    imports: tuple[str, ...] = ()


class Members(list[Any]):
    """A list of corpora that is read as one, while `Context.member` says which is being read."""


@dataclass(frozen=True)
class FileInMemory:
    """Text that was pasted, to be read as a file of that name is."""

    name: str
    data: bytes


def check_reading(
    column: Any = None,
    encoding: Any = "utf-8",
    document: Any = None,
    header: Any = None,
    quotes: Any = None,
    separator: Any = None,
    sheet: Any = None,
    errors: Any = "strict",
) -> Reading:
    """Returns the options as a `Reading`, and raises for one that is not valid."""
    if document is not None:
        _check_choice("document", document, DOCUMENTS)
    if quotes is not None:
        _check_choice("quotes", quotes, QUOTES)
    _check_choice("errors", errors, ERRORS)
    if header is not None and not (isinstance(header, Integral) and int(header) >= 0):
        raise ExplorerError(f"{argument('header=')} takes the number of a row, counted from 1, or 0 for none.")
    if separator is not None:
        separator = _SEPARATOR_NAMES.get(str(separator).lower(), str(separator))
        if len(separator) != 1 or separator in '"\r\n':
            raise ExplorerError(f"{argument('separator=')} takes one character, 'tab', or 'none' for one column.")
    header, sheet = None if header is None else int(header), None if sheet is None else str(sheet)
    return Reading(
        _check_columns(column), _check_encoding(encoding), document, header, quotes, separator, sheet, errors
    )


def _check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise ExplorerError(f"{given(name, value)} is not known. Use {' or '.join(map(repr, choices))}.")


def _check_columns(column: Any) -> tuple[str, ...]:
    if column is None:
        return ()
    names = list(column) if hasattr(column, "__iter__") and not isinstance(column, str | bytes) else [column]
    if not all(isinstance(name, str | Integral) for name in names) or isinstance(column, set | frozenset):
        raise ExplorerError(f"{argument('column=')} takes a column's name, or a list of them.")
    return tuple(dict.fromkeys(map(str, names)))


def _check_encoding(encoding: Any) -> str:
    try:
        b"a".decode(encoding, "replace")  # refuses a codec that is not for files of text, such as "hex" or "idna"
    except (LookupError, TypeError, ValueError):
        raise ExplorerError(f"{given('encoding', encoding)} is not known. Try 'utf-8', 'utf-16' or 'cp1252'.") from None
    return codecs.lookup(encoding).name


def name_option(name: str) -> str:
    """Returns what a message calls an option that, in Python, only `explorer.corpus` takes."""
    return for_python(f"{name}= of explorer.corpus", argument(name))
