"""Files, folders and archives, compressed or not. A file's name says how it is read."""

import bz2
import glob
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any, Generic, NamedTuple, TypeVar

from explorer.core.arguments import argument, for_python
from explorer.core.errors import ExplorerError
from explorer.sources.corpora import delimited, json_values, layouts, parquet, text
from explorer.sources.corpora.context import Context, limit_corpus

Item = TypeVar("Item")
_HEAD_BYTES = 1 << 16
_TABLES = {".csv", ".tsv", ".tab", ".psv"}
_JSON = {".json", ".jsonl", ".ndjson"}
_SURELY_TEXT = {".txt", *_TABLES, *_JSON}
_PARQUET = {".parquet", ".pq"}
_OFFICE = {".xlsx", ".xls", ".ods", ".docx", ".doc", ".odt", ".pdf"}
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, RuntimeError)


def _open_zstd(stream: IO[bytes]) -> IO[bytes]:
    import pyarrow

    return pyarrow.CompressedInputStream(stream, "zstd")


_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
}


class NotText(ExplorerError):
    """An error for a file that was asked for, and a note for one that only lay in the folder."""


class TextFile(NamedTuple):
    lines: IO[str]
    head: str
    suffix: str

    @property
    def is_table(self) -> bool:
        return self.suffix in _TABLES

    @property
    def is_json(self) -> bool:
        return self.suffix in _JSON


@dataclass(frozen=True)
class Readers(Generic[Item]):
    """What to make of a file once it is unpacked. Each is given the file, its name and the context."""

    parquet: Callable[[IO[bytes], str, Context], Iterator[Item]]
    text: Callable[[TextFile, str, Context], Iterator[Item]]


def read(paths: Sequence[Path], context: Context) -> Iterator[str]:
    return read_with(Readers(parquet.read, _documents), paths, context)


def _documents(file: TextFile, name: str, context: Context) -> Iterator[str]:
    if context.document == "file":
        return text.read(file.lines, "file")
    if file.is_json:
        return json_values.read(file.lines, name, context)
    if file.is_table or (context.column and layouts.has_column(file.head.splitlines(), context.column)):
        return delimited.read(file.lines, name, context)
    if context.column:
        context.note(f"{name} has no column {context.column!r}, and was read as plain text.")
    return text.read(file.lines, context.document)


def read_with(readers: Readers[Item], paths: Sequence[Path], context: Context) -> Iterator[Item]:
    files = []
    for path in paths:
        files += [(file, file == path) for file in _files_at(path.expanduser())]
    total = sum(file.stat().st_size for file, _ in files)
    done = 0
    for file, was_named in files:
        try:
            with file.open("rb") as raw:
                documents = _read_stream(readers, raw, file.name, context)
                if not was_named:
                    documents = _skipped_if_not_text(documents, context)
                for number, document in enumerate(documents):
                    if total and (number % 256 == 0 or sys.getsizeof(document) > 10_000) and not raw.closed:
                        context.share_read = (done + raw.tell()) / total
                    yield document
        except _READ_ERRORS as error:
            raise ExplorerError(
                f"{file.name} could not be read ({error}). Check that it is whole, and rightly named."
            ) from None
        done += file.stat().st_size


def _files_at(path: Path) -> list[Path]:
    try:
        if path.is_dir():
            inside = [file for file in path.rglob("*") if not _is_hidden(file.relative_to(path))]
        elif path.exists():
            return [path]
        else:
            inside = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
            if not inside:
                raise FileNotFoundError
    except (OSError, ValueError):
        advice = for_python("A bare string is a path: to use a text itself, put it in a list.", "Check the path.")
        raise ExplorerError(f"There is no file or folder {str(path)[:200]!r}. {advice}") from None
    return sorted(file for file in inside if file.is_file())


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith(".") or part in ("__MACOSX", "__pycache__") for part in path.parts)


def _skipped_if_not_text(documents: Iterator[Item], context: Context) -> Iterator[Item]:
    try:
        yield from documents
    except NotText as error:
        context.note(f"Skipped a file: {error}")


def _read_stream(
    readers: Readers[Item], stream: IO[bytes], name: str, context: Context, unpacked: str = ""
) -> Iterator[Item]:
    """`unpacked` is what is left of the name once `.gz` and the like are dealt with."""
    path = PurePath(unpacked or name.lower())
    if path.suffix in _DECOMPRESSORS:
        yield from _read_stream(readers, _DECOMPRESSORS[path.suffix](stream), name, context, path.stem)
    elif path.suffix in (".zip", ".tar", ".tgz"):
        for member, member_name in _members(stream, path.suffix):
            if not _is_hidden(PurePath(member_name)):
                yield from _skipped_if_not_text(_read_stream(readers, member, member_name, context), context)
    elif path.suffix in _PARQUET:
        yield from readers.parquet(stream, name, context)
    elif path.suffix in _OFFICE:
        raise NotText(f"{name} is not a kind of file that can be read. Save it as CSV or plain text.")
    else:
        buffered: io.BufferedReader = io.BufferedReader(_CountingReader(stream, context), _HEAD_BYTES)
        try:
            yield from readers.text(_text_file(buffered, name, path.suffix, context), name, context)
        except UnicodeError as error:
            raise _not_decodable(name, context, getattr(error, "reason", str(error))) from None


def _members(archive: IO[bytes], suffix: str) -> Iterator[tuple[IO[bytes], str]]:
    if suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for name in sorted(name for name in zipped.namelist() if not name.endswith("/")):
                yield zipped.open(name), name
    else:
        with tarfile.open(fileobj=archive, mode="r|*") as tarred:
            for entry in tarred:
                if entry.isfile() and (member := tarred.extractfile(entry)):
                    yield member, entry.name


def _text_file(stream: io.BufferedReader, name: str, suffix: str, context: Context) -> TextFile:
    encoding = "utf-8-sig" if context.encoding == "utf-8" else context.encoding
    start = stream.peek(_HEAD_BYTES)
    head = start.decode(encoding, errors="replace")
    if head.count("\0") > max(1, len(head) // 100):
        error = _not_decodable(name, context, "it is full of NUL bytes")
        if suffix in _SURELY_TEXT:  # most likely UTF-16, which must not be skipped
            raise error
        raise NotText(str(error))
    if "\0" in head and "\ufffd" in head and suffix not in _SURELY_TEXT:
        raise NotText(f"{name} is not a text file.")
    if head.startswith("version https://git-lfs"):
        raise ExplorerError(f"{name} is a Git LFS pointer, not the data. Fetch it with `git lfs pull`.")
    return TextFile(io.TextIOWrapper(stream, encoding), head, suffix)


def _not_decodable(name: str, context: Context, reason: str) -> ExplorerError:
    return ExplorerError(
        f"{name} is not {context.encoding.upper()} text: {reason}. "
        f"Name its encoding with {argument('encoding=')}, such as 'cp1252' or 'utf-16', or save it as UTF-8."
    )


class _CountingReader(io.RawIOBase):
    """Counts unpacked bytes, so that a small upload cannot unpack without end."""

    def __init__(self, stream: IO[bytes], context: Context) -> None:
        self._stream, self._context = stream, context

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._context.bytes_unpacked += len(data)
        limit_corpus(self._context.bytes_unpacked)
        return len(data)
