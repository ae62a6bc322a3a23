"""The options of one pass over a corpus, and what was noticed on the way."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field

from explorer.core import hosting, limits
from explorer.core.arguments import argument, for_python, given
from explorer.core.errors import ExplorerError
from explorer.core.wording import counted

_MOST_NOTES = 6


@dataclass
class Context:
    column: str | None = None
    encoding: str = "utf-8"
    document: str = "line"
    longest_record: int = 2**31 - 2  # characters; a row of a table has to be held whole

    skipped: int = 0
    bytes_unpacked: int = 0
    share_read: float | None = None
    notes: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # of the latest table
    chosen_columns: dict[frozenset[str], tuple] = field(default_factory=dict)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    @property
    def summary(self) -> list[str]:
        """The first notes, and how many rows were skipped."""
        notes = self.notes[:_MOST_NOTES]
        if more := len(self.notes) - len(notes):
            notes.append(f"There were {more:,} more notes like these.")
        if self.skipped:
            notes.append(f"Skipped {counted(self.skipped, 'empty row')}.")
        return notes

    def limit_record(self, length: int, file_name: str) -> None:
        if length > self.longest_record:
            raise ExplorerError(
                f"{file_name} has a record of over {self.longest_record:,} characters, too many for the memory "
                f"budget. Raise {argument('max_memory')}, or save the text as a .txt file, "
                "where a line may be of any length."
            )


class Unfinished(str):
    """A part of a long document, which the next string continues."""


def checked_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)  # refuses a codec that is not for text, such as "hex"
    except (LookupError, TypeError, ValueError):
        raise ExplorerError(f"{given('encoding', encoding)} is not known. Try 'utf-8', 'utf-16' or 'cp1252'.") from None
    return codecs.lookup(encoding).name


def empty_corpus(notes: Sequence[str] = ()) -> ExplorerError:
    advice = for_python("Give a file or a list with text in it.", "Give one with text in it.")
    return ExplorerError(" ".join(["The corpus is empty.", *notes, advice]))


def limit_corpus(size: int) -> None:
    if hosting.is_hosted():
        limits.HOSTED_CORPUS.enforce(size, "This corpus")
