"""Whatever a program holds: paths, DataFrames, data sets, database cursors, and iterables of these.

Libraries are recognised by their methods, so that none has to be imported.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.sources.corpora import arrow, columns, files, tables, text_files
from explorer.sources.corpora.cells import is_missing
from explorer.sources.corpora.context import Context, make_empty_error
from explorer.sources.corpora.options import FileInMemory, Members, WithReading

_ROWS_AT_ONCE = 50
_FILE_NAME = re.compile(r"\S{1,250}\.(txt|csv|tsv|jsonl?|parquet|arrow|feather|xlsx|gz|bz2|xz|zst|zip)", re.IGNORECASE)
_READERS = files.Readers(
    arrow.read_documents, tables.read_documents_of_rows, text_files.read_documents, streams_plain_text=True
)


def read(source: Any, context: Context) -> Iterator[str]:
    """Yields each document, and "" for each empty row."""
    if isinstance(source, str | os.PathLike):
        if source == "":
            raise make_empty_error()
        return files.read_files(_READERS, [Path(source)], context)
    if isinstance(source, list | tuple) and source and all(map(is_path, source)):
        if isinstance(source[0], str):
            context.note(f"Every string in the list names a file, so those {len(source):,} files were read.")
        paths = Members(map(Path, source)) if isinstance(source, Members) else list(map(Path, source))
        return files.read_files(_READERS, paths, context)
    if isinstance(source, Members):
        return _read_members(source, context)
    return _read_object(source, context, is_whole_corpus=True)


def is_path(item: object) -> bool:
    """Says whether an item of a list names a file, and so is no document."""
    if isinstance(item, str) and not hosting.is_hosted():  # a visitor's text never names a file of ours
        is_file = ("." in item or os.sep in item) and os.path.isfile(item)  # noqa: PTH113 (this never raises)
        return is_file or bool(_FILE_NAME.fullmatch(item))  # so that a mistyped name is an error, and no document
    return isinstance(item, os.PathLike)


def _read_object(source: Any, context: Context, *, is_whole_corpus: bool = False) -> Iterator[str]:
    if isinstance(source, os.PathLike):
        return files.read_files(_READERS, [Path(source)], context)
    if isinstance(source, FileInMemory):
        return files.read_files(_READERS, source, context)
    if isinstance(source, WithReading):
        return context.read_as(source.reading, _read_later(source.source, context))
    if isinstance(source, Mapping):
        return _read_mapping(source, context)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _read_pandas(source, context, is_whole_corpus)
    if hasattr(source, "select_columns") and hasattr(source, "take"):
        return _read_dataset(source, context)
    if hasattr(source, "iter_rows"):  # polars
        return columns.read_table(source.iter_rows(named=True), "The table", context)
    if hasattr(source, "to_pylist"):  # pyarrow
        return _read_items(read_arrow_items(source), context)
    if hasattr(source, "fetchmany") and hasattr(source, "description"):
        return columns.read_table(fetch_rows(source), "The query", context)
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        total = len(source) if is_whole_corpus and isinstance(source, Sized) else 0
        return _read_items(_track_progress(source, context, total) if total else source, context)
    advice = "Decode it first." if isinstance(source, bytes) else "Give a path, a DataFrame, or an iterable of strings."
    raise ExplorerError(f"A corpus cannot be or hold {type(source).__name__}, such as {source!r:.60}. {advice}")


def _read_members(members: Members, context: Context) -> Iterator[str]:
    for number, member in enumerate(_track_progress(members, context, len(members))):
        context.member = number
        yield from _read_object(member, context)


def _read_later(source: Any, context: Context) -> Iterator[str]:
    yield from read(source, context)


def read_arrow_items(table: Any) -> Iterator[Any]:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        yield from table.slice(start, _ROWS_AT_ONCE).to_pylist()


def fetch_rows(cursor: Any) -> Iterator[dict[str, Any]]:
    names = [column[0] for column in cursor.description or ()]
    while batch := list(cursor.fetchmany(_ROWS_AT_ONCE)):
        for row in batch:
            yield dict(zip(names, row, strict=True))


def _read_items(items: Iterable[Any], context: Context) -> Iterator[str]:
    for kind, group in groupby(items, type):
        if issubclass(kind, str):
            yield from group
        elif kind is dict or (issubclass(kind, Mapping) and not issubclass(kind, dict)):
            # A subclass of dict may be a data set's splits, so it takes the way below.
            yield from columns.read_table(_split_batches(group), "The table", context, has_schema=False)
        else:
            for item in group:
                if is_missing(item):
                    yield ""
                else:
                    yield from _read_object(item, context)


def _split_batches(mappings: Iterable[Mapping[Any, Any]]) -> Iterator[Mapping[Any, Any]]:
    for mapping in mappings:
        if isinstance(next(iter(mapping.values()), None), list):
            yield from columns.split_batch(mapping)
        else:
            yield mapping


def _read_mapping(source: Mapping[Any, Any], context: Context) -> Iterator[str]:
    """Yields the documents of a row, a batch of columns, or a data set's splits."""
    if (split := find_training_split(source, context)) is not None:
        return _read_dataset(split, context)
    return columns.read_table(columns.split_batch(source), "The table", context)


def find_training_split(source: Mapping[Any, Any], context: Context) -> Any:
    """Returns the split for training, or None if the mapping holds no data set's splits."""
    if not any(hasattr(value, "select_columns") for value in source.values()):
        return None
    if "train" not in source:
        raise ExplorerError(f"This data set has the splits {list(source)}. Give one of them, as in data[name].")
    if len(source) > 1:
        context.note("Read the split 'train'.")
    return source["train"]


def _read_pandas(frame: Any, context: Context, is_whole_corpus: bool) -> Iterator[str]:
    if frame.empty:
        return iter(())
    if columns.has_text_column(dict.fromkeys(frame.index.names), context) and not columns.has_text_column(
        frame, context
    ):
        frame = frame.reset_index()  # the text is in its index
    if frame.columns.has_duplicates:
        raise ExplorerError("The DataFrame has two columns of one name. Give the text column alone, as a Series.")
    chosen = columns.choose(frame.head(columns.SAMPLE_ROWS).to_dict("records"), "The DataFrame", context)
    rows = columns.zip_columns({keys[0]: frame[keys[0]] for keys in chosen})
    rows = _track_progress(rows, context, len(frame) if is_whole_corpus else 0)
    return columns.read_columns(rows, chosen, "The DataFrame", context)


def _read_dataset(dataset: Any, context: Context) -> Iterator[str]:
    dataset = dataset.with_format(None)
    if not isinstance(dataset, Sized):  # a stream, which may not bear being started twice
        yield from columns.read_table(dataset, "The data set", context)
    elif len(dataset):
        sample = list(dataset.take(min(len(dataset), columns.SAMPLE_ROWS)))  # type: ignore[attr-defined]
        chosen = columns.choose(sample, "The data set", context)
        narrow = dataset.select_columns(list(dict.fromkeys(keys[0] for keys in chosen)))  # type: ignore[attr-defined]
        rows = chain.from_iterable(map(columns.zip_columns, narrow.iter(_ROWS_AT_ONCE)))
        yield from columns.read_columns(_track_progress(rows, context, len(dataset)), chosen, "The data set", context)


def _track_progress(items: Iterable[Any], context: Context, total: int) -> Iterator[Any]:
    done = 0
    if total:
        context.share_read = lambda: done / total
    for number, item in enumerate(items):
        done = number
        yield item
