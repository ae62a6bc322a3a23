"""Parquet, Arrow and Feather files: the chosen columns about a megabyte at a time, or whole rows."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import MB
from explorer.sources.corpora import columns
from explorer.sources.corpora.context import Context

_MOST_ROWS_AT_ONCE = 5000


def read_documents(stream: IO[bytes], name: str, context: Context) -> Iterator[str]:
    sample = columns.take_sample(read_rows(stream, name, 1), columns.SAMPLE_ROWS)
    if not sample:
        return
    chosen = columns.choose(sample, name, context)
    needed = list(dict.fromkeys(keys[0] for keys in chosen))
    size = sum(len(str(row[column])) + 1 for row in sample for column in needed)
    batch_size = min(MB * len(sample) // size + 1, _MOST_ROWS_AT_ONCE)
    yield from columns.read_columns(read_rows(stream, name, batch_size, needed), chosen, name, context)


def read_rows(
    stream: IO[bytes], name: str, batch_size: int, names: list[str] | None = None
) -> Iterator[dict[str, Any]]:
    """Yields each row with the columns of those names, or with all."""
    import pyarrow

    try:
        for batch in _read_batches(stream, batch_size, names):
            rows = batch.to_pylist(maps_as_pydicts="lossy")
            yield from map(_decode_bytes, rows) if any("binary" in str(each) for each in batch.schema.types) else rows
    except (pyarrow.ArrowException, UnicodeDecodeError, OverflowError) as error:
        raise ExplorerError(
            f"{name} could not be read as Parquet or Arrow ({error}). Check that it is whole."
        ) from None


def _read_batches(stream: IO[bytes], size: int, names: list[str] | None) -> Iterator[Any]:
    import pyarrow.feather
    import pyarrow.parquet

    stream.seek(0)
    start = stream.read(6)
    stream.seek(0)
    stored: Iterable[Any]
    if start.startswith(b"PAR1"):
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        yield from file.iter_batches(size, columns=names, use_threads=False)
        return
    if start == b"ARROW1":
        file = pyarrow.ipc.open_file(stream)
        stored = map(file.get_batch, range(file.num_record_batches))
    elif start.startswith(b"FEA1"):
        stored = pyarrow.feather.read_table(stream).to_batches()
    else:
        stored = pyarrow.ipc.open_stream(stream)
    for batch in stored:
        batch.validate(full=True)  # Arrow trusts a file's offsets
        narrow = batch.select(names) if names else batch
        yield from (narrow.slice(start, size) for start in range(0, len(narrow), size))


def _decode_bytes(value: Any) -> Any:
    """Returns the value with its UTF-8 bytes as text, since some programs do not mark their strings as such."""
    if isinstance(value, dict):
        return {key: _decode_bytes(inner) for key, inner in value.items()}
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
    return list(map(_decode_bytes, value)) if isinstance(value, list) else value
