"""One pass over a corpus: how it is read, and what was noticed on the way."""

import mimetypes
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from explorer.core import hosting, limits
from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, counted, first_few, for_python
from explorer.engines.process import Process
from explorer.sources.corpora.options import Reading

Item = TypeVar("Item")
_MOST_NOTES = 6


@dataclass
class Context:
    reading: Reading = field(default_factory=Reading)
    with_passages: bool = False  # a text file that is read by lines unasked also gives its `Passage`s
    reads_ahead: bool = True  # the child process may read more documents than were asked for
    process: Process | None = None  # see `bounded`
    largest_file: int = 0  # bytes, of those that it was given

    member: int = 0  # see `Members`
    documents: int = 0
    further_documents: int = 0  # those of a row that gives several, after its first
    skipped: int = 0  # empty rows
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)  # by what it is, such as "row", and why
    files_left_out: dict[str, list[str]] = field(default_factory=dict)  # by why
    bytes_unpacked: int = 0
    share_read: Callable[[], float | None] = lambda: None  # worked out only when it is asked for
    notes: dict[str, str] = field(default_factory=dict)  # by their subject
    columns: dict[str, str] = field(default_factory=dict)  # of the latest table, each with a sample
    missing_columns: dict[str, ExplorerError] = field(default_factory=dict)  # names that some table lacked
    found_columns: set[str] = field(default_factory=set)  # and those that some table had, normalized
    chosen_columns: dict[tuple[frozenset[str], tuple[str, ...]], list[tuple]] = field(default_factory=dict)

    def note(self, message: str, subject: str = "") -> None:
        """Keeps the message, unless there is one on that subject already."""
        if len(self.notes) <= _MOST_NOTES:
            self.notes.setdefault(subject or message, message)

    def leave_out_file(self, name: str, why: str) -> None:
        self.files_left_out.setdefault(why, []).append(name)

    def read_as(self, reading: Reading, items: Iterable[Item]) -> Iterator[Item]:
        """Yields the items of a part of the corpus that has options of its own. They must not have been begun."""
        outer, self.reading = self.reading, reading.over(self.reading)
        yield from items
        self.reading = outer

    @property
    def remarks(self) -> list[str]:
        """Returns the choices that were made, and the files that were left out."""
        notes = list(self.notes.values())[:_MOST_NOTES]
        if len(self.notes) > _MOST_NOTES:
            notes.append("There were more notes like these.")
        return notes + [f"Skipped {first_few(names, 5)}: {why}" for why, names in self.files_left_out.items()]

    @property
    def summary(self) -> list[str]:
        """Returns the remarks, and what became of every row. It is empty if all were read and nothing was chosen."""
        skipped = [f"Skipped {counted(self.skipped, 'empty row')}."] if self.skipped else []
        skipped += [f"Skipped {counted(count, noun)} {why}" for (noun, why), count in self.left_out.items()]
        if not (self.documents and (self.remarks or skipped)):
            return self.remarks + skipped
        read = counted(self.documents, "document")
        if self.further_documents:
            read += f" from {counted(self.documents - self.further_documents, 'row')}"
        return [*self.remarks, f"Read {read}.", *skipped]

    def close(self) -> None:
        """Ends the child process, if a file needed one."""
        if self.process:
            self.process.stop()
            self.process = None


class NotText(ExplorerError):
    """An error for a file that was asked for, and a note for one that only lay in the folder."""

    def __init__(self, name: str, why: str = "") -> None:
        media_type = mimetypes.guess_type(name)[0]
        self.name = name
        self.why = why or (
            f"{f'the format {media_type}' if media_type else 'its format'} is not read here. Save its text as a .txt "
            f"file, or its table as CSV or Parquet. If it is text already, name its {argument('encoding=')}."
        )
        super().__init__(f"{name} cannot be used: {self.why}")


def make_empty_error(notes: Sequence[str] = ()) -> ExplorerError:
    """Returns the error for a corpus with no text, with the notes that may say why."""
    advice = for_python("Give a file or a list with text in it.", "Give one with text in it.")
    return ExplorerError(" ".join(["The corpus is empty.", *notes, advice]))


def limit_corpus(size: int) -> None:
    """Raises if a visitor's corpus has more bytes than a hosted page takes."""
    if hosting.is_hosted():
        limits.HOSTED_CORPUS.enforce(size, "This corpus")
