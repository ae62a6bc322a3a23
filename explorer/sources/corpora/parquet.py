"""A Parquet file: one column about a megabyte at a time, or its rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import MB
from explorer.sources.corpora import columns
from explorer.sources.corpora.context import Context

_MOST_ROWS_AT_ONCE = 5000


def read(stream: IO[bytes], name: str, context: Context) -> Iterator[str]:
    with _opened(stream, name) as table:
        sample = columns.take_sample(_rows(table, 1), columns.SAMPLE_ROWS)
        if not sample:
            return
        column, *keys = columns.choose(sample, name, context)
        rows_in_a_megabyte = MB * len(sample) // sum(len(str(row[column])) + 1 for row in sample)
        batch_size = min(rows_in_a_megabyte + 1, _MOST_ROWS_AT_ONCE)
        for batch in table.iter_batches(batch_size, columns=[column], use_threads=False):
            yield from columns.from_cells((cell.as_py() for cell in batch.column(0)), tuple(keys), name)


def rows(stream: IO[bytes], name: str) -> Iterator[dict[str, Any]]:
    with _opened(stream, name) as table:
        yield from _rows(table, columns.SAMPLE_ROWS)


def _rows(table: Any, at_once: int) -> Iterator[dict[str, Any]]:
    return (row for batch in table.iter_batches(at_once, use_threads=False) for row in batch.to_pylist())


@contextmanager
def _opened(stream: IO[bytes], name: str) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        # Left as a dictionary, one long text that stands in many rows is held once.
        names = [column.path for column in pyarrow.parquet.read_metadata(stream).schema]
        yield pyarrow.parquet.ParquetFile(stream, read_dictionary=names, buffer_size=1 << 20, pre_buffer=False)
    except pyarrow.ArrowException as error:
        raise ExplorerError(f"{name} could not be read as Parquet ({error}). Check that it is whole.") from None
