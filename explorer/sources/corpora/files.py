"""Files, folders and archives, compressed or not. A file's start says what it is."""

import bz2
import gzip
import io
import lzma
import re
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

from explorer.core.decoding import encoding_of
from explorer.core.errors import ExplorerError
from explorer.core.files import user_path
from explorer.sources.corpora import workbooks
from explorer.sources.corpora.bounded import fits_in_memory, read_in_child
from explorer.sources.corpora.context import Context, NotText, limit_corpus
from explorer.sources.corpora.folders import DataFiles, depends_on_later_names, find_files, note_missing_shards
from explorer.sources.corpora.options import DOCUMENTS, FileInMemory, Members
from explorer.sources.corpora.tables import NumberedRow
from explorer.sources.corpora.text_files import Head, LineCountingReader, find_layout, open_text

Item = TypeVar("Item")
_HEAD_BYTES = 1 << 16
_DEEPEST = 6  # archives and compressions inside each other
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, RuntimeError)
_SIGNATURES = {
    "gzip": rb"\x1f\x8b\x08",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "lz4": rb"\x04\x22\x4d\x18",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tar": rb".{257}ustar[\x00 ]",
    "arrow": rb"PAR1[\x00-\x08\x15-\x1f]|ARROW1\x00|FEA1\x00|\xff\xff\xff\xff..\x00\x00",
    "workbook": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",  # any Office file of before 2007, and any that is locked
}
# A file with such a name and no signature is damaged, and its library says how.
_KINDS_BY_SUFFIX = {
    **dict.fromkeys((".parquet", ".pq", ".arrow", ".feather"), "arrow"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".ods"), "workbook"),
    ".zip": "zip",
}
_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {"gzip": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_COMPRESSIONS = (*_DECOMPRESSORS, "zstd", "lz4")


@dataclass(frozen=True)
class Readers(Generic[Item]):
    """The functions that turn an unpacked file into items. They must be importable, since a child process runs them."""

    arrow: Callable[[IO[bytes], str, Context], Iterator[Item]]
    sheet: Callable[[Iterator[NumberedRow], str, Context], Iterator[Item]]
    text: Callable[[io.TextIOWrapper, Head, Context], Iterator[Item]]
    streams_plain_text: bool = False  # `text` holds only a block of it at a time


def read_files(readers: Readers[Item], sources: Sequence[Path] | FileInMemory, context: Context) -> Iterator[Item]:
    """Yields the items of each file, folder or pattern."""
    if isinstance(sources, FileInMemory):
        name, size = sources.name, len(sources.data)
        read = partial(_read_stream, readers, io.BytesIO(sources.data), name)
        is_safe = _is_safe(readers, io.BytesIO(sources.data), name, size, context)
        yield from read(context) if is_safe else read_in_child(read, name, size, context)
        return
    paths = enumerate(map(user_path, sources))
    files = [(file, file == path, number) for number, path in paths for file in find_files(path, context)]
    total = sum(file.stat().st_size for file, *_ in files)
    done = 0
    for file, was_named, number in files:
        if isinstance(sources, Members):
            context.member = number
        size = file.stat().st_size
        read = partial(_read_file, readers, file.absolute(), done, total)
        is_safe = True  # a pipe can be read only once, and only by this process
        if file.is_file():
            with _reporting_damage(file.name), file.open("rb") as raw:
                is_safe = _is_safe(readers, raw, file.name, size, context)
        items = read(context) if is_safe else read_in_child(read, file.name, size, context)
        yield from items if was_named else _skip_if_not_text(items, context)
        done += size


def _is_safe(readers: Readers, raw: IO[bytes], name: str, size: int, context: Context) -> bool:
    """Says whether the file needs no child process, since it fits in memory or is plain text, which is streamed."""
    head, kind = _identify(raw.read(_HEAD_BYTES), name, context)
    if kind is None and fits_in_memory(size):
        return True
    if kind in _COMPRESSIONS:
        raw.seek(0)
        head, kind = _identify(_decompress(raw, kind).read(_HEAD_BYTES), name, context)
    return kind is None and readers.streams_plain_text and find_layout(head, context.reading) in DOCUMENTS


def _identify(start: bytes, name: str, context: Context) -> tuple[Head, str | None]:
    """Returns the file's start as text, and its binary format or None for what may be text."""
    if start.startswith(b"version https://git-lfs"):
        raise ExplorerError(f"{name} is a Git LFS pointer, not the data. Fetch it with `git lfs pull`.")
    codec = encoding_of(start, context.reading.encoding)
    head = Head(name, codec, start.decode(codec, errors="replace"))
    signed = (kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, start, re.DOTALL))
    return head, next(signed, _KINDS_BY_SUFFIX.get(head.suffix))


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _READ_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        raise ExplorerError(f"{name} could not be read ({reason}). Check that it is whole.") from None


def _read_file(readers: Readers[Item], file: Path, done: int, total: int, context: Context) -> Iterator[Item]:
    """Yields the file's items. `done` of the corpus's `total` bytes come before it."""
    with _reporting_damage(file.name), file.open("rb") as raw:
        context.share_read = lambda: (
            (done + raw.tell()) / total if total and not raw.closed and raw.seekable() else None
        )
        yield from _read_stream(readers, raw, file.name, context)


def _skip_if_not_text(items: Iterator[Item], context: Context) -> Iterator[Item]:
    try:
        yield from items
    except NotText as error:
        context.leave_out_file(error.name, error.why)


def _read_stream(readers: Readers[Item], raw: IO[bytes], name: str, context: Context, depth: int = 0) -> Iterator[Item]:
    if depth > _DEEPEST:
        raise ExplorerError(f"{name} is packed more than {_DEEPEST} times over. Unpack it first.")
    counted = _CountingReader(raw, context)
    stream = LineCountingReader(counted, _HEAD_BYTES)
    head, kind = _identify(stream.peek(_HEAD_BYTES), name, context)
    if kind in (*_COMPRESSIONS, "tar"):
        counted.stop()
    if kind is None:
        with open_text(stream, head, context) as lines:
            yield from readers.text(lines, head, context)
    elif kind in _COMPRESSIONS:
        yield from _read_stream(readers, _decompress(stream, kind), name, context, depth + 1)
    elif kind == "tar":
        yield from _read_tar(readers, stream, context, depth)
    elif kind == "workbook" and not (head.suffix.startswith((".xl", ".ods")) or head.is_named_as_table):
        raise NotText(name)
    else:
        with _make_seekable(raw, stream, is_whole_file=depth == 0) as whole:
            yield from _read_seekable(readers, whole, kind, name, context, depth)


def _decompress(stream: IO[bytes], kind: str) -> Any:
    if kind in _DECOMPRESSORS:
        return _DECOMPRESSORS[kind](stream)
    import pyarrow

    return pyarrow.CompressedInputStream(stream, kind)


def _read_seekable(
    readers: Readers[Item], stream: IO[bytes], kind: str, name: str, context: Context, depth: int
) -> Iterator[Item]:
    if kind == "arrow":
        yield from readers.arrow(stream, name, context)
        return
    if kind == "zip":
        with zipfile.ZipFile(stream) as archive:
            if not workbooks.is_workbook(archive, name):
                names = sorted(each for each in archive.namelist() if not each.endswith("/"))
                note_missing_shards(names, context)
                members = ((archive.open(each), each) for each in names)
                yield from _read_members(readers, members, DataFiles(names, PurePath(name).stem), context, depth)
                return
            limit_corpus(sum(member.file_size for member in archive.infolist()))
    stream.seek(0)
    for where, rows in workbooks.read_sheets(stream, name, context):
        yield from readers.sheet(rows, where, context)


def _read_members(
    readers: Readers[Item], members: Iterable[tuple[IO[bytes], str]], data: DataFiles, context: Context, depth: int
) -> Iterator[Item]:
    for member, name in members:
        if data.takes(name, context):
            yield from _skip_if_not_text(_read_stream(readers, member, name, context, depth + 1), context)


def _read_tar(readers: Readers[Item], stream: IO[bytes], context: Context, depth: int) -> Iterator[Item]:
    """Yields the members' items. A tar lists no names in advance, so what may be a test split waits on the disk."""
    names: set[str] = set()
    with tempfile.TemporaryFile() as waiting:
        with tarfile.open(fileobj=waiting, mode="w") as put_aside:
            for entry, member in _open_tar_members(stream):
                names.add(str(PurePosixPath(entry.name)))
                if depends_on_later_names(entry.name, names):
                    limit_corpus(waiting.tell() + entry.size)
                    put_aside.addfile(entry, member)
                else:
                    yield from _read_members(readers, [(member, entry.name)], DataFiles((), ""), context, depth)
        waiting.seek(0)
        members = ((member, entry.name) for entry, member in _open_tar_members(waiting))
        yield from _read_members(readers, members, DataFiles(names, ""), context, depth)


def _open_tar_members(stream: IO[bytes]) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and (member := archive.extractfile(entry)):
                yield entry, member


@contextmanager
def _make_seekable(raw: IO[bytes], begun: IO[bytes], *, is_whole_file: bool) -> Iterator[IO[bytes]]:
    """Gives a file that can seek, for a format with its index at the end. One that is being unpacked goes to disk."""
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
        """Stops adding to the corpus's size, for a stream whose content is counted when it is unpacked."""
        self._context.bytes_unpacked -= self._count
        self._counts = False

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._count += len(data)
        self._context.bytes_unpacked += len(data) if self._counts else 0
        limit_corpus(max(self._context.bytes_unpacked, self._count))
        return len(data)
