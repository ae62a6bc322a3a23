"""Whatever a program holds: paths, DataFrames, data sets, database cursors, and iterables of these.

Libraries are recognised by their methods, so that none has to be imported.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import groupby
from pathlib import Path
from typing import Any

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.sources.corpora import columns, files
from explorer.sources.corpora.context import Context, empty_corpus

_ROWS_AT_ONCE = 50
_FILE_NAME = re.compile(r"\S{1,250}\.(txt|csv|tsv|jsonl?|parquet|gz|bz2|xz|zst|zip)", re.IGNORECASE)


def read(source: Any, context: Context) -> Iterator[str]:
    """Each document, and "" for each empty row."""
    if isinstance(source, str | os.PathLike):
        if source == "":
            raise empty_corpus()
        return files.read([Path(source)], context)
    if isinstance(source, list | tuple) and source and all(map(is_path, source)):
        if isinstance(source[0], str):
            context.note(f"Every string in the list names a file, so those {len(source):,} files were read.")
        return files.read(list(map(Path, source)), context)
    return _read_object(source, context, is_whole_corpus=True)


def is_path(item: object) -> bool:
    if isinstance(item, str) and not hosting.is_hosted():  # a visitor's text never names a file of ours
        is_file = ("." in item or os.sep in item) and os.path.isfile(item)  # noqa: PTH113 (this never raises)
        return is_file or bool(_FILE_NAME.fullmatch(item))  # so that a mistyped name is an error, and no document
    return isinstance(item, os.PathLike)


def _read_object(source: Any, context: Context, *, is_whole_corpus: bool = False) -> Iterator[str]:
    if isinstance(source, os.PathLike):
        return files.read([Path(source)], context)
    if isinstance(source, Mapping):
        return _read_mapping(source, context)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _read_pandas(source, context, is_whole_corpus)
    if hasattr(source, "select_columns") and hasattr(source, "take"):
        return _read_dataset(source, context)
    if hasattr(source, "iter_rows"):  # polars
        return columns.from_rows(source.iter_rows(named=True), "The table", context)
    if hasattr(source, "to_pylist"):  # pyarrow
        return _read_items(arrow_items(source), context)
    if hasattr(source, "fetchmany") and hasattr(source, "description"):
        return columns.from_rows(cursor_rows(source), "The query", context)
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return _read_items(_with_progress(source, context) if is_whole_corpus else source, context)
    advice = "Decode it first." if isinstance(source, bytes) else "Give a path, a DataFrame, or an iterable of strings."
    raise ExplorerError(f"A corpus cannot be or hold {type(source).__name__}, such as {source!r:.60}. {advice}")


def arrow_items(table: Any) -> Iterator[Any]:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        yield from table.slice(start, _ROWS_AT_ONCE).to_pylist()


def cursor_rows(cursor: Any) -> Iterator[dict[str, Any]]:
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
            yield from columns.from_rows(group, "The table", context)
        else:
            for item in group:
                if columns.is_missing(item):
                    yield ""
                else:
                    yield from _read_object(item, context)


def _read_mapping(source: Mapping[Any, Any], context: Context) -> Iterator[str]:
    """A row, a batch of columns, or a data set's splits."""
    if (split := training_split(source, context)) is not None:
        return _read_dataset(split, context)
    return columns.from_rows([source], "The table", context)


def training_split(source: Mapping[Any, Any], context: Context) -> Any:
    """None if these are not a data set's splits."""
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
    if frame.columns.has_duplicates:
        raise ExplorerError("The DataFrame has two columns of one name. Give the text column alone, as a Series.")
    column, *keys = columns.choose(frame.head(columns.SAMPLE_ROWS).to_dict("records"), "The DataFrame", context)
    cells = _with_progress(frame[column], context) if is_whole_corpus else frame[column]
    return columns.from_cells(cells, tuple(keys), "The DataFrame")


def _read_dataset(dataset: Any, context: Context) -> Iterator[str]:
    dataset = dataset.with_format(None)
    if not isinstance(dataset, Sized):  # a stream, which may not bear being started twice
        yield from columns.from_rows(dataset, "The data set", context)
    elif len(dataset):
        sample = list(dataset.take(min(len(dataset), columns.SAMPLE_ROWS)))  # type: ignore[attr-defined]
        column, *keys = columns.choose(sample, "The data set", context)
        batches = dataset.select_columns([column]).iter(_ROWS_AT_ONCE)  # type: ignore[attr-defined]
        for number, batch in enumerate(batches):
            context.share_read = number * _ROWS_AT_ONCE / len(dataset)
            yield from columns.from_cells(batch[column], tuple(keys), "The data set")


def _with_progress(items: Iterable[Any], context: Context) -> Iterator[Any]:
    total = len(items) if isinstance(items, Sized) else 0
    for number, item in enumerate(items):
        if total:
            context.share_read = number / total
        yield item
