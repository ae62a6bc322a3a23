"""A file's bytes as text. A byte order mark says the encoding, and otherwise the person does."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from explorer.core.decoding import encoding_of
from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.sources.corpora.context import Context, NotText
from explorer.sources.corpora.options import option

HEAD_BYTES = 1 << 16
_TABLES = {".csv", ".tsv", ".tab", ".psv"}
_JSON = {".json", ".jsonl", ".ndjson"}
_SURELY_TEXT = {".txt", *_TABLES, *_JSON}


class TextFile(NamedTuple):
    lines: io.TextIOWrapper
    head: str
    suffix: str

    @property
    def is_table(self) -> bool:
        return self.suffix in _TABLES

    @property
    def is_json(self) -> bool:
        return self.suffix in _JSON

    @property
    def looks_like_json(self) -> bool:
        return bool(re.match(r'\s*(\[\s*)*\{\s*"[^"\n]*"\s*:', self.head))

    def with_line_ends(self) -> IO[str]:
        """As they are in the file."""
        self.lines.reconfigure(newline="")
        return self.lines


class LineCountingReader(io.BufferedReader):
    """A decoder knows only where in its block it failed."""

    lines = 0

    def read1(self, size: int = -1, /) -> bytes:
        data = super().read1(size)
        self.lines += data.count(b"\n")
        return data


@contextmanager
def opened_as_text(stream: LineCountingReader, name: str, suffix: str, context: Context) -> Iterator[TextFile]:
    reading, start = context.reading, stream.peek(HEAD_BYTES)
    codec = encoding_of(start, reading.encoding)
    encoding, head = codec.removesuffix("-sig"), start.decode(codec, errors="replace")
    is_full_of_nuls = head.count("\0") > max(1, len(head) // 100)
    if suffix not in _SURELY_TEXT and (is_full_of_nuls or ("\0" in head and "\ufffd" in head)):
        raise NotText(name, "a binary file", f"If it is text, name its encoding with {argument('encoding=')}.")
    if is_full_of_nuls:
        raise ExplorerError(
            f"{name} is not {encoding.upper()} text: it is full of NUL bytes. "
            f"Name its encoding with {argument('encoding=')}, such as 'utf-16-le', or save it as UTF-8."
        )
    if head.startswith("version https://git-lfs"):
        raise ExplorerError(f"{name} is a Git LFS pointer, not the data. Fetch it with `git lfs pull`.")
    if reading.errors == "replace":
        context.note("Any byte that does not fit the encoding was replaced by U+FFFD.")
    try:
        yield TextFile(io.TextIOWrapper(stream, codec, reading.errors), head, suffix)
    except UnicodeDecodeError as error:
        line = stream.lines - error.object[error.start :].count(b"\n") + 1
        raise _not_decodable(name, encoding, line, error, head) from None
    except UnicodeError as error:  # UTF-16 with no byte order mark
        raise ExplorerError(
            f"{name} is not {encoding.upper()} text ({error}). Name another {argument('encoding=')}."
        ) from None


def _not_decodable(name: str, encoding: str, line: int, error: UnicodeDecodeError, head: str) -> ExplorerError:
    near = error.object[max(error.start - 30, 0) : error.end + 15].decode(encoding, "replace")
    near = next((each for each in near.splitlines() if "\ufffd" in each), near)
    problem = f"Line {line:,} of {name} is not {encoding.upper()} text, at {near!r}."
    going_on = f"set {option('errors')} to 'replace' to read past such bytes"
    # In a file of another encoding, most letters outside ASCII fail from the start.
    if head.count("\ufffd") * 2 > sum(not letter.isascii() for letter in head):
        naming = f"Name its encoding with {argument('encoding=')}, such as 'cp1252' or 'gb18030'"
        return ExplorerError(f"{problem} {naming}, or save it as UTF-8. If only that line is damaged, {going_on}.")
    return ExplorerError(
        f"{problem} The lines before it are, so it is probably damaged. Mend or delete it, or {going_on}."
    )
