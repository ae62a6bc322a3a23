"""The rows of training data in a file, a DataFrame, a data set or any iterable, each with where it stands."""

import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.sources.conversations.messages import is_conversation
from explorer.sources.corpora import arrow, files, json_values, objects, text_files
from explorer.sources.corpora.columns import SAMPLE_ROWS, zip_columns
from explorer.sources.corpora.context import Context, NotText
from explorer.sources.corpora.options import FileInMemory

Placed = tuple[str, Any]  # such as "line 7 of chats.jsonl", and the row there or the error for it
_DECODER = json.JSONDecoder(strict=False)


def read_rows(source: Any, context: Context) -> Iterator[Placed]:
    readers = files.Readers(_read_arrow, _read_rows, _read_text)
    if isinstance(source, FileInMemory):
        return files.read_files(readers, source, context)
    given = source if isinstance(source, list | tuple) else [source]
    is_path = isinstance(source, str) or (given and all(map(objects.is_path, given)))
    if not is_path:
        return _read_rows(enumerate(_find_rows(source, context), 1), "", context)
    if source == "":
        raise ExplorerError("The path of the data is empty.")
    return files.read_files(readers, [Path(os.fspath(each)) for each in given], context)


def _read_rows(rows: Iterable[tuple[int, Any]], name: str, context: Context, unit: str = "row") -> Iterator[Placed]:
    for number, row in rows:
        yield f"{unit} {number:,} of {name}" if name else f"{unit} {number:,}", row


def _read_arrow(stream: IO[bytes], name: str, context: Context) -> Iterator[Placed]:
    return _read_rows(enumerate(arrow.read_rows(stream, name, SAMPLE_ROWS), 1), name, context)


def _read_text(lines: io.TextIOWrapper, head: text_files.Head, context: Context) -> Iterator[Placed]:
    if head.is_named_as_table:
        return _read_rows(text_files.read_rows(lines, head, context), head.name, context, "line")
    if not (head.is_named_as_json or head.text.lstrip().startswith(("[", "{"))):
        raise NotText(head.name, "plain text holds no conversations. Give JSON, JSON Lines, Parquet or CSV.")
    values = json_values.read_values(lines, head.name, _DECODER, goes_on=True)
    first = list(islice(values, 2))
    if len(first) != 1:
        rows = ((line, row) for line, value in chain(first, values) for row in _split_array(value))
        return _read_rows(rows, head.name, context, "line")
    [(_, whole)] = first
    if isinstance(whole, dict) and not any(map(is_conversation, whole.values())) and "input_ids" not in whole:
        tables = json_values.unwrap_rows(whole, context)
        whole = [
            row for each in tables for row in (_split_mapping(each, context) if isinstance(each, dict) else [each])
        ]
    return _read_rows(enumerate(_split_array(whole), 1), head.name, context)


def _split_array(value: Any) -> list[Any]:
    """Returns the rows in a JSON value. An array of messages is one row."""
    return value if isinstance(value, list) and not is_conversation(value) else [value]


def _find_rows(source: Any, context: Context) -> Iterable[Any]:
    if isinstance(source, Mapping):
        return _split_mapping(source, context)
    if is_conversation(source):
        return [source]
    if hasattr(source, "iloc") and hasattr(source, "columns"):  # pandas
        return (dict(zip(source.columns, row, strict=True)) for row in source.itertuples(index=False, name=None))
    if hasattr(source, "select_columns") and hasattr(source, "with_format"):  # datasets
        return source.with_format(None)
    if hasattr(source, "iter_rows"):  # polars
        return source.iter_rows(named=True)
    if hasattr(source, "to_pylist"):  # pyarrow
        return objects.read_arrow_items(source)
    if hasattr(source, "fetchmany") and hasattr(source, "description"):
        return objects.fetch_rows(source)
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return source
    raise ExplorerError(
        f"The chats cannot be {type(source).__name__}. Give a path, a data set, a DataFrame or a list of conversations."
    )


def _split_mapping(source: Mapping[Any, Any], context: Context) -> Iterable[Any]:
    """Returns the rows of a data set's splits, of a batch of columns, or the one row that the mapping is."""
    if (split := objects.find_training_split(source, context)) is not None:
        return _find_rows(split, context)
    columns = {name: cells for name, cells in source.items() if isinstance(cells, list)}
    are_texts = all(isinstance(cell, str) for cells in columns.values() for cell in cells)
    if not (are_texts and len(columns) == len(source)) and not any(
        is_conversation(cell) for cells in columns.values() for cell in cells
    ):
        return [source]
    if len(set(map(len, columns.values()))) > 1:
        raise ExplorerError(f"The columns {list(columns)} are not of one length. Give the conversations alone.")
    return zip_columns(columns)
