"""A file of text as documents: by its records if it is a table or JSON, and otherwise by its lines or whole."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import NamedTuple

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.sources.corpora import delimited, json_values, text
from explorer.sources.corpora.context import Context, NotText
from explorer.sources.corpora.options import Reading, name_option
from explorer.sources.corpora.tables import HEAD_ROWS, NumberedRow, read_documents_of_rows

_COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd", ".lz4")
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_JSON = (".json", ".jsonl", ".ndjson")
_STARTS_AS_JSON = re.compile(r'\s*(\[\s*)*\{\s*"[^"\n]*"\s*:')


class Head(NamedTuple):
    """The name and the start of a file, which together say how it is read."""

    name: str
    codec: str
    text: str

    @property
    def suffix(self) -> str:
        """Returns the last suffix but for those of compression, in lower case."""
        return next((each for each in PurePath(self.name.lower()).suffixes[::-1] if each not in _COMPRESSED), "")

    @property
    def is_named_as_table(self) -> bool:
        return self.suffix in _SEPARATORS

    @property
    def is_named_as_json(self) -> bool:
        return self.suffix in _JSON


class LineCountingReader(io.BufferedReader):
    """Counts the lines that were read, since a decoder knows only where in its block it failed."""

    lines = 0

    def read1(self, size: int = -1, /) -> bytes:
        data = super().read1(size)
        self.lines += data.count(b"\n")
        return data

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.lines += data.count(b"\n")
        return data


@contextmanager
def open_text(stream: LineCountingReader, head: Head, context: Context) -> Iterator[io.TextIOWrapper]:
    """Gives the stream as text. A byte order mark says the encoding, and otherwise the person does."""
    advice = f"name its encoding with {argument('encoding=')}"
    nuls = head.text.count("\0")
    is_binary = nuls > 1 + len(head.text) // 100 or (nuls and "\ufffd" in head.text)
    if is_binary and (head.suffix == ".txt" or head.is_named_as_table or head.is_named_as_json):
        raise ExplorerError(f"{head.name} has NUL bytes. If it is text, {advice}, such as 'utf-16-le'.")
    if is_binary or head.suffix in (".pdf", ".rtf"):
        raise NotText(head.name)
    if context.reading.errors == "replace":
        context.note("Any byte that does not fit the encoding was replaced by U+FFFD.")
    try:
        yield io.TextIOWrapper(stream, head.codec, context.reading.errors)
    except UnicodeError as error:
        unread = error.object[error.start :] if isinstance(error, UnicodeDecodeError) else b""
        line = stream.lines - unread.count(b"\n") + 1 if unread else 1
        reason = f"byte {unread[0]:#04x}: {getattr(error, 'reason', '')}" if unread else error
        raise ExplorerError(
            f"Line {line:,} of {head.name} is not {head.codec.removesuffix('-sig').upper()} text ({reason}). "
            f"Either {advice}, or set {name_option('errors')} to 'replace' to read past such bytes."
        ) from None


def find_layout(head: Head, reading: Reading) -> str:
    """Returns "json" or "table", or else what a document of the plain text is: "line", "paragraph" or "file"."""
    is_set_as_table = bool(reading.separator) or reading.header is not None
    document = reading.document or ("file" if text.is_source(head.name, head.suffix, head.text) else "line")
    if document == "file" and not (is_set_as_table or reading.column or reading.quotes):
        return "file"
    if head.is_named_as_json or (reading.column and _STARTS_AS_JSON.match(head.text)):
        return "json"
    if head.is_named_as_table or is_set_as_table:
        return "table"
    if reading.column or (head.suffix == ".txt" and not reading.document and _has_tabs(head)):
        lines = io.StringIO(head.text, newline="").readlines()[:HEAD_ROWS]
        dialect = delimited.find_dialect(lines[:-1] if len(lines) > 2 else lines, ",", reading.column)
        header = dialect.header
        # Excel saves a sheet as text with tabs, and its "Unicode Text" in UTF-16.
        is_from_excel = dialect.separator == "\t" and (head.codec == "utf-16" or (header and header.is_evident))
        if is_from_excel or (reading.column and header and header.is_named):
            return "table"
    return document


def _has_tabs(head: Head) -> bool:
    """Says whether tabs part the first two lines as they do a table's, and do not only indent them."""
    lines = head.text.splitlines()[:2]
    return len(lines) == 2 and all("\t" in line for line in lines) and any("\t" in line.lstrip() for line in lines)


def read_documents(lines: io.TextIOWrapper, head: Head, context: Context) -> Iterator[str]:
    name, reading, layout = head.name, context.reading, find_layout(head, context.reading)
    if layout == "json":
        return json_values.read_documents(lines, name, context)
    if layout == "table":
        return read_documents_of_rows(read_rows(lines, head, context), name, context)
    advice = f"For its text alone, use {argument('column=')}."
    if reading.column:
        context.note(f"{name} has no column {reading.column[0]!r}, and was read as plain text.")
    elif layout == "file":
        if reading.document and (head.is_named_as_json or head.is_named_as_table):
            context.note(f"{name} was read whole, with its syntax. {advice}")
    elif _STARTS_AS_JSON.match(head.text):
        context.note(f"{name} looks like JSON, and was read as plain text. {advice}")
    elif not reading.document and _has_tabs(head):
        context.note(f"{name} was read as whole lines. If it is a table, set {name_option('separator')} to 'tab'.")
    return text.read(lines, layout, with_passages=context.with_passages and layout == "line" and not reading.document)


def read_rows(lines: io.TextIOWrapper, head: Head, context: Context) -> Iterator[NumberedRow]:
    """Yields the rows of a file that is a table."""
    lines.reconfigure(newline="")
    return delimited.read_rows(lines, head.name, context, _SEPARATORS.get(head.suffix, ","))
