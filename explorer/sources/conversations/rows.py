"""The rows of a file, a DataFrame, a data set or any iterable, whatever they hold."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.sources.conversations.messages import USUAL_COLUMNS, is_conversation, is_message
from explorer.sources.corpora import arrow, files, json_values, objects
from explorer.sources.corpora.columns import rows_of_columns
from explorer.sources.corpora.context import Context, NotText
from explorer.sources.corpora.options import FileInMemory
from explorer.sources.corpora.text_files import TextFile
from explorer.sources.corpora.text_layouts import table_rows

NumberedRow = tuple[str, Any]  # such as "row 7 of chats.jsonl", and the row
_DECODER = json.JSONDecoder(strict=False)


def numbered_rows(source: Any, context: Context) -> Iterator[NumberedRow]:
    readers = files.Readers(_of_arrow, lambda rows, name, _: _numbered(rows, name), _of_text)
    if isinstance(source, FileInMemory):
        return files.read_with(readers, source, context)
    given = source if isinstance(source, list | tuple) else [source]
    is_path = isinstance(source, str) or (given and all(map(objects.is_path, given)))
    if not is_path:
        return _numbered(_rows(source, context))
    if source == "":
        raise ExplorerError("The path of the chats is empty.")
    paths = [Path(os.fspath(each)) for each in given]
    return files.read_with(readers, paths, context)


def _numbered(rows: Iterable[Any], name: str = "") -> Iterator[NumberedRow]:
    for number, row in enumerate(rows, 1):
        yield f"row {number:,} of {name}" if name else f"row {number:,}", row


def _of_arrow(stream: IO[bytes], name: str, context: Context) -> Iterator[NumberedRow]:
    return _numbered(arrow.rows(stream, name), name)


def _of_text(file: TextFile, name: str, context: Context) -> Iterator[NumberedRow]:
    if file.is_table:
        reading = replace(context.reading, column=context.reading.column or USUAL_COLUMNS)
        return _numbered(table_rows(file, name, replace(context, reading=reading)), name)  # which shares the notes
    if not (file.is_json or file.head.lstrip().startswith(("[", "{"))):
        raise NotText(name, "plain text with no conversations", "Give JSON, JSON Lines, Parquet or CSV.")
    return _numbered(_of_json(file.lines, name, context), name)


def _of_json(stream: IO[str], name: str, context: Context) -> Iterator[Any]:
    values = json_values.values(stream, name, context, _DECODER)
    # An array of messages comes apart like any other, and is put together again.
    for array, run in groupby(values, lambda each: is_message(each.value) and each.arrays):
        if array:
            yield [each.value for each in run]
            continue
        for value, is_whole_file, _ in run:
            if is_whole_file and isinstance(value, dict) and not any(map(is_conversation, value.values())):
                for table in json_values.unwrapped(value, context):
                    yield from _of_mapping(table, context) if isinstance(table, dict) else [table]
            else:
                yield value


def _rows(source: Any, context: Context) -> Iterable[Any]:
    if isinstance(source, Mapping):
        return _of_mapping(source, context)
    if is_conversation(source):
        return [source]
    if hasattr(source, "iloc") and hasattr(source, "columns"):  # pandas
        return (dict(zip(source.columns, row, strict=True)) for row in source.itertuples(index=False, name=None))
    if hasattr(source, "select_columns") and hasattr(source, "with_format"):  # datasets
        return source.with_format(None)
    if hasattr(source, "iter_rows"):  # polars
        return source.iter_rows(named=True)
    if hasattr(source, "to_pylist"):  # pyarrow
        return objects.arrow_items(source)
    if hasattr(source, "fetchmany") and hasattr(source, "description"):
        return objects.cursor_rows(source)
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return source
    raise ExplorerError(
        f"The chats cannot be {type(source).__name__}. Give a path, a data set, a DataFrame or a list of conversations."
    )


def _of_mapping(source: Mapping[Any, Any], context: Context) -> Iterable[Any]:
    """A data set's splits, a batch of columns, or one row."""
    if (split := objects.training_split(source, context)) is not None:
        return _rows(split, context)
    columns = {name: cells for name, cells in source.items() if isinstance(cells, list)}
    if not any(is_conversation(cell) for cells in columns.values() for cell in cells):
        return [source]
    if len(set(map(len, columns.values()))) > 1:
        raise ExplorerError(f"The columns {list(columns)} are not of one length. Give the conversations alone.")
    return rows_of_columns(columns)
