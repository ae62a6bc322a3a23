"""One pass over a corpus: how it is read, and what was noticed on the way."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from explorer.core import hosting, limits
from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, counted, first_few, for_python
from explorer.sources.corpora.options import Reading

Item = TypeVar("Item")
_MOST_NOTES = 6


@dataclass
class Context:
    reading: Reading = field(default_factory=Reading)
    longest_record: int = 2**31 - 2  # characters; a row of a table has to be held whole
    with_passages: bool = False  # a text file that is read by lines unasked also gives its `Passage`s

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
        """It replaces an earlier one on that subject."""
        self.notes[subject or message] = message

    def leave_out_file(self, name: str, why: str) -> None:
        self.files_left_out.setdefault(why, []).append(name)

    def read_as(self, reading: Reading, items: Iterable[Item]) -> Iterator[Item]:
        """For a part of the corpus that has options of its own. `items` must not have begun to read."""
        outer, self.reading = self.reading, reading.over(self.reading)
        yield from items
        self.reading = outer

    @property
    def remarks(self) -> list[str]:
        """The choices that were made, and the files that were left out."""
        notes = list(self.notes.values())[:_MOST_NOTES]
        if more := len(self.notes) - len(notes):
            notes.append(f"There were {more:,} more notes like these.")
        return notes + [f"Skipped {first_few(names, 5)}: {why}" for why, names in self.files_left_out.items()]

    @property
    def summary(self) -> list[str]:
        """With what became of every row. It is empty if all were read, and there was nothing to choose."""
        skipped = [f"Skipped {counted(self.skipped, 'empty row')}."] if self.skipped else []
        skipped += [f"Skipped {counted(count, noun)} {why}" for (noun, why), count in self.left_out.items()]
        if not (self.documents and (self.remarks or skipped)):
            return self.remarks + skipped
        read = counted(self.documents, "document")
        if self.further_documents:
            read += f" from {counted(self.documents - self.further_documents, 'row')}"
        return [*self.remarks, f"Read {read}.", *skipped]

    def limit_record(self, length: int, file_name: str) -> None:
        if length > self.longest_record:
            raise ExplorerError(
                f"{file_name} has a record of over {self.longest_record:,} characters, too many for the memory "
                f"budget. Raise {argument('max_memory')}, or save the text as a .txt file, "
                "where a line may be of any length."
            )


class NotText(ExplorerError):
    """An error for a file that was asked for, and a note for one that only lay in the folder."""

    def __init__(self, name: str, what_it_is: str, advice: str = "") -> None:
        super().__init__(f"{name} is {what_it_is}, which is not read here. {advice}".strip())
        self.name, self.why = name, f"{what_it_is} is not read here. {advice}".strip()


def empty_corpus(notes: Sequence[str] = ()) -> ExplorerError:
    advice = for_python("Give a file or a list with text in it.", "Give one with text in it.")
    return ExplorerError(" ".join(["The corpus is empty.", *notes, advice]))


def limit_corpus(size: int) -> None:
    if hosting.is_hosted():
        limits.HOSTED_CORPUS.enforce(size, "This corpus")
