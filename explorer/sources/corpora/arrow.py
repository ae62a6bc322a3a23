"""Parquet, Arrow and Feather files: the chosen columns about a megabyte at a time, or whole rows."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import MB
from explorer.sources.corpora import columns
from explorer.sources.corpora.context import Context

Batches = Callable[[int, list[str] | None], Iterable[Any]]  # of about so many rows, with those columns or all
_MOST_ROWS_AT_ONCE = 5000


def read(stream: IO[bytes], name: str, context: Context) -> Iterator[str]:
    with _opened(stream, name) as batches:
        sample = columns.take_sample(_rows(batches(1, None)), columns.SAMPLE_ROWS)
        if not sample:
            return
        chosen = columns.choose(sample, name, context)
        needed = list(dict.fromkeys(keys[0] for keys in chosen))
        size = sum(len(str(row[column])) + 1 for row in sample for column in needed)
        batch_size = min(MB * len(sample) // size + 1, _MOST_ROWS_AT_ONCE)
        yield from columns.texts_of_rows(_rows(batches(batch_size, needed)), chosen, name, context)


def rows(stream: IO[bytes], name: str) -> Iterator[dict[str, Any]]:
    with _opened(stream, name) as batches:
        yield from _rows(batches(columns.SAMPLE_ROWS, None))


def _rows(batches: Iterable[Any]) -> Iterator[dict[str, Any]]:
    return chain.from_iterable(batch.to_pylist(maps_as_pydicts="lossy") for batch in batches)


@contextmanager
def _opened(stream: IO[bytes], name: str) -> Iterator[Batches]:
    import pyarrow

    is_parquet = stream.read(4) == b"PAR1"
    try:
        yield _of_parquet(stream) if is_parquet else _of_arrow(stream)
    except (pyarrow.ArrowException, UnicodeDecodeError, OverflowError) as error:
        kind = "Parquet" if is_parquet else "Arrow"
        raise ExplorerError(f"{name} could not be read as {kind} ({error}). Check that it is whole.") from None


def _of_parquet(stream: IO[bytes]) -> Batches:
    import pyarrow.parquet

    # Left as a dictionary, one long text that stands in many rows is held once.
    flat = [column.path for column in pyarrow.parquet.read_metadata(stream).schema if column.path == column.name]
    file = pyarrow.parquet.ParquetFile(stream, read_dictionary=flat, buffer_size=1 << 20, pre_buffer=False)
    return lambda size, names: file.iter_batches(size, columns=names, use_threads=False)


def _of_arrow(stream: IO[bytes]) -> Batches:
    import pyarrow.feather

    def stored() -> Iterable[Any]:
        stream.seek(0)
        start = stream.read(6)
        stream.seek(0)
        if start == b"ARROW1":
            file = pyarrow.ipc.open_file(stream)
            return map(file.get_batch, range(file.num_record_batches))
        if start.startswith(b"FEA1"):
            return pyarrow.feather.read_table(stream).to_batches()
        return pyarrow.ipc.open_stream(stream)

    def batches(size: int, names: list[str] | None) -> Iterator[Any]:
        for batch in stored():
            batch.validate(full=True)  # Arrow trusts a file's offsets, and a damaged one would crash Python
            narrow = batch.select(names) if names else batch
            yield from (narrow.slice(start, size) for start in range(0, len(narrow), size))

    return batches
