"""Files, folders and archives, compressed or not. A file's start says what it is."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, Generic, TypeVar

from explorer.core.errors import ExplorerError
from explorer.core.files import user_path
from explorer.sources.corpora import signatures, workbooks
from explorer.sources.corpora.context import Context, NotText, limit_corpus
from explorer.sources.corpora.folders import DataFiles, depends_on_later_names, files_at, note_missing_shards
from explorer.sources.corpora.options import FileInMemory
from explorer.sources.corpora.text_files import HEAD_BYTES, LineCountingReader, TextFile, opened_as_text

Item = TypeVar("Item")
_DEEPEST = 6  # archives and compressions inside each other
_COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd", ".lz4")
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, RuntimeError)


def _by_arrow(codec: str) -> Callable[[Any], Any]:
    def open_stream(stream: IO[bytes]) -> Any:
        import pyarrow

        return pyarrow.CompressedInputStream(stream, codec)

    return open_stream


_DECOMPRESSORS: dict[str | None, Callable[[Any], Any]] = {
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "zstd": _by_arrow("zstd"),
    "lz4": _by_arrow("lz4"),
}


@dataclass(frozen=True)
class Readers(Generic[Item]):
    """What to make of a file once it is unpacked. Each is given its content, its name and the context."""

    arrow: Callable[[IO[bytes], str, Context], Iterator[Item]]
    sheet: Callable[[Iterator[dict[str, str]], str, Context], Iterator[Item]]
    text: Callable[[TextFile, str, Context], Iterator[Item]]


def read_with(readers: Readers[Item], sources: Sequence[Path] | FileInMemory, context: Context) -> Iterator[Item]:
    if isinstance(sources, FileInMemory):
        yield from _read_stream(readers, io.BytesIO(sources.data), sources.name, context)
        return
    files = [(file, file == path) for path in map(user_path, sources) for file in files_at(path, context)]
    total = sum(file.stat().st_size for file, _ in files)
    done = 0
    for file, was_named in files:
        try:
            with file.open("rb") as raw:
                documents = _read_stream(readers, raw, file.name, context)
                context.share_read = partial(_share_read, raw, done, total)
                yield from documents if was_named else _skipped_if_not_text(documents, context)
        except _READ_ERRORS as error:
            reason = getattr(error, "strerror", None) or error
            raise ExplorerError(f"{file.name} could not be read ({reason}). Check that it is whole.") from None
        done += file.stat().st_size


def _share_read(raw: IO[bytes], done: int, total: int) -> float | None:
    if raw.closed or not raw.seekable() or not total:
        return None
    return min((done + raw.tell()) / total, 1)


def _skipped_if_not_text(documents: Iterator[Item], context: Context) -> Iterator[Item]:
    try:
        yield from documents
    except NotText as error:
        context.leave_out_file(error.name, error.why)


def _read_stream(readers: Readers[Item], raw: IO[bytes], name: str, context: Context, depth: int = 0) -> Iterator[Item]:
    if depth > _DEEPEST:
        raise ExplorerError(f"{name} is packed more than {_DEEPEST} times over. Unpack it first.")
    counted = _CountingReader(raw, context)
    stream = LineCountingReader(counted, HEAD_BYTES)
    start = stream.peek(HEAD_BYTES)
    kind = signatures.kind_of(start, name)
    suffix = next((each for each in PurePath(name.lower()).suffixes[::-1] if each not in _COMPRESSED_SUFFIXES), "")
    if kind in (*_DECOMPRESSORS, "tar"):
        counted.stop()
    if kind in _DECOMPRESSORS:
        yield from _read_stream(readers, _DECOMPRESSORS[kind](stream), name, context, depth + 1)
    elif kind == "tar":
        yield from _read_tar(readers, stream, context, depth)
    elif kind:
        with _seekable(raw, stream, is_whole_file=depth == 0) as whole:
            yield from _read_seekable(readers, whole, kind, name, context, depth)
    elif (promised := signatures.PROMISED_BY_SUFFIX.get(suffix)) and not start.startswith(b"version https://git-lfs"):
        raise ExplorerError(f"{name} does not start as {promised} does. Check that it is whole, and rightly named.")
    else:
        with opened_as_text(stream, name, suffix, context) as file:
            yield from readers.text(file, name, context)


def _read_seekable(
    readers: Readers[Item], stream: IO[bytes], kind: str, name: str, context: Context, depth: int
) -> Iterator[Item]:
    if kind == "arrow":
        yield from readers.arrow(stream, name, context)
        return
    if kind == "office" and not name.lower().endswith((".xls", ".xlsx", ".xlsm", ".xlsb", ".xla", ".csv")):
        raise NotText(name, "an Office file of before 2007", "Save its text as a .txt file, or its table as .xlsx.")
    if kind == "zip":
        with zipfile.ZipFile(stream) as archive:
            if not signatures.is_workbook(archive, name):
                names = sorted(each for each in archive.namelist() if not each.endswith("/"))
                note_missing_shards(names, context)
                members = ((archive.open(each), each) for each in names)
                yield from _read_members(readers, members, DataFiles(names, PurePath(name).stem), context, depth)
                return
            limit_corpus(sum(member.file_size for member in archive.infolist()))
    stream.seek(0)
    for where, rows in workbooks.sheets(stream, name, context):
        yield from readers.sheet(rows, where, context)


def _read_members(
    readers: Readers[Item], members: Iterable[tuple[IO[bytes], str]], data: DataFiles, context: Context, depth: int
) -> Iterator[Item]:
    for member, name in members:
        if data.takes(name, context):
            yield from _skipped_if_not_text(_read_stream(readers, member, name, context, depth + 1), context)


def _read_tar(readers: Readers[Item], stream: IO[bytes], context: Context, depth: int) -> Iterator[Item]:
    """A tar lists no names in advance, so the members that may be of a test split wait on the disk until its end."""
    names: set[str] = set()
    with tempfile.TemporaryFile() as waiting:
        with tarfile.open(fileobj=waiting, mode="w") as put_aside:
            for entry, member in _tar_members(stream):
                names.add(str(PurePosixPath(entry.name)))
                if depends_on_later_names(entry.name, names):
                    limit_corpus(waiting.tell() + entry.size)
                    put_aside.addfile(entry, member)
                else:
                    yield from _read_members(readers, [(member, entry.name)], DataFiles((), ""), context, depth)
        waiting.seek(0)
        members = ((member, entry.name) for entry, member in _tar_members(waiting))
        yield from _read_members(readers, members, DataFiles(names, ""), context, depth)


def _tar_members(stream: IO[bytes]) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and (member := archive.extractfile(entry)):
                yield entry, member


@contextmanager
def _seekable(raw: IO[bytes], begun: IO[bytes], *, is_whole_file: bool) -> Iterator[IO[bytes]]:
    """These formats keep their index at the end, so one that is being unpacked is first copied to the disk."""
    if is_whole_file and raw.seekable():
        raw.seek(0)
        yield raw
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(begun, copy)
        copy.seek(0)
        yield copy


class _CountingReader(io.RawIOBase):
    """Counts unpacked bytes, so that a small upload cannot unpack without end."""

    def __init__(self, stream: IO[bytes], context: Context) -> None:
        self._stream, self._context = stream, context
        self._count = 0
        self._counts = True

    def readable(self) -> bool:
        return True

    def stop(self) -> None:
        """For a stream that is unpacked further, where its content is counted."""
        self._context.bytes_unpacked -= self._count
        self._counts = False

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._count += len(data)
        self._context.bytes_unpacked += len(data) if self._counts else 0
        limit_corpus(max(self._context.bytes_unpacked, self._count))
        return len(data)
