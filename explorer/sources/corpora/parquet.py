"""One column of a Parquet file, about a megabyte at a time."""

from collections.abc import Iterator
from typing import IO

from explorer.core.errors import ExplorerError
from explorer.core.wording import MB
from explorer.sources.corpora import columns
from explorer.sources.corpora.context import Context

_MOST_ROWS_AT_ONCE = 5000


def read(stream: IO[bytes], name: str, context: Context) -> Iterator[str]:
    import pyarrow.parquet

    try:
        # Left as a dictionary, one long text that stands in many rows is held once.
        names = pyarrow.parquet.read_schema(stream).names
        table = pyarrow.parquet.ParquetFile(stream, read_dictionary=names, buffer_size=1 << 20, pre_buffer=False)
        rows = (row for batch in table.iter_batches(1, use_threads=False) for row in batch.to_pylist())
        sample = columns.take_sample(rows, columns.SAMPLE_ROWS)
        if not sample:
            return
        column, *keys = columns.choose(sample, name, context)
        rows_in_a_megabyte = MB * len(sample) // sum(len(str(row[column])) + 1 for row in sample)
        batch_size = min(rows_in_a_megabyte + 1, _MOST_ROWS_AT_ONCE)
        for batch in table.iter_batches(batch_size, columns=[column], use_threads=False):
            yield from columns.from_cells((cell.as_py() for cell in batch.column(0)), tuple(keys), name)
    except pyarrow.ArrowException as error:
        raise ExplorerError(f"{name} could not be read as Parquet ({error}). Check that it is whole.") from None
