"""The rows of a Trainer, a DataLoader, a data set or any iterable, read so that none of them changes."""

import copy
import os
import random
import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.sources.batches.items import KEYS, PAIR_KEYS, Row, is_prepared, split_item
from explorer.sources.conversations import DataRows
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.objects import find_training_split, is_path
from explorer.sources.corpora.options import FileInMemory, WithReading

_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Feed:
    """The rows that a model is fed, and what their trainer says about them."""

    rows: Iterator[tuple[str, Row]]
    limit: int | None = None  # at which the trainer has cut them
    is_stream: bool = False  # the trainer cuts one long text into rows, so a row may end anywhere
    embedding_rows: int | None = None  # of the trainer's model
    is_encoder_decoder: bool = False


def open_feed(source: Any) -> Feed:
    if hasattr(source, "get_train_dataloader"):
        return _open_trainer(source)
    if isinstance(source, Mapping) and (split := find_training_split(source, Context())) is not None:
        return open_feed(split)
    is_files = isinstance(source, list | tuple) and source and all(map(is_path, source))
    if is_files or isinstance(source, str | os.PathLike | WithReading | FileInMemory) or hasattr(source, "iloc"):
        return Feed(read_stored_rows(DataRows(source)))
    if hasattr(source, "select_columns") and isinstance(source, Sized) and source.format["type"] != "custom":  # type: ignore[attr-defined]
        return Feed(_read_dataset(source))
    if isinstance(source, Mapping) or (isinstance(source, list) and source and isinstance(source[0], int)):
        source = [source]
    if not (isinstance(source, Iterable) or hasattr(source, "__getitem__")):
        raise ExplorerError(
            f"The batches cannot be {type(source).__name__}. Give a Trainer, a DataLoader, a tokenized data set or its "
            "path, or any iterable of rows or batches."
        )
    return Feed(_read_items(source))


def read_stored_rows(rows: DataRows) -> Iterator[tuple[str, Row]]:
    for place, row in rows:
        yield from _name_rows(row, place, place)


def _name_rows(item: Any, as_row: str, as_batch: str) -> Iterator[tuple[str, Row]]:
    try:
        if isinstance(item, ExplorerError):
            raise item
        rows, is_batch = split_item(item)
    except ExplorerError as error:
        raise ExplorerError(f"In {as_row}: {error}") from None
    if is_batch:
        yield from ((f"row {number} of {as_batch}", row) for number, row in enumerate(rows, 1))
    elif len(rows) == 1:
        yield as_row, rows[0]
    else:
        yield from zip((f"the chosen answer of {as_row}", f"the rejected answer of {as_row}"), rows, strict=True)


def _read_items(items: Any, most: int | None = None) -> Iterator[tuple[str, Row]]:
    with _keep_random_states(items):
        for number, item in enumerate(islice(_detach(items) if hasattr(items, "iteration") else items, most), 1):
            yield from _name_rows(item, f"row {number:,}", f"batch {number:,}")


def _read_dataset(dataset: Any) -> Iterator[tuple[str, Row]]:
    """Yields the rows as views of Arrow's own arrays, which is many times quicker than making lists of them."""
    names = dataset.column_names
    needed = [name for name in names if name in (*KEYS, *PAIR_KEYS)] if is_prepared(dict.fromkeys(names)) else names
    number = 0
    for table in dataset.select_columns(needed).with_format("arrow").iter(_ROWS_AT_ONCE):
        columns = [table[name].to_numpy() for name in needed]
        for cells in zip(*columns, strict=True):
            number += 1
            yield from _name_rows(dict(zip(needed, cells, strict=True)), f"row {number:,}", f"item {number:,}")


def _open_trainer(trainer: Any) -> Feed:
    # Making a loader leaves traces in the trainer and its accelerator, so copies of those make it.
    own = _detach(trainer)
    if hasattr(own, "accelerator"):
        own.accelerator = _detach(own.accelerator)
    try:
        with _keep_random_states(None):
            loader = own.get_train_dataloader()
    except ValueError as error:
        raise ExplorerError(f"The trainer makes no batches: {error}") from None
    arguments, model = getattr(trainer, "args", None), getattr(trainer, "model", None)
    steps = getattr(arguments, "max_steps", 0) * getattr(arguments, "gradient_accumulation_steps", 1)
    is_endless = steps > 0 and not isinstance(getattr(trainer, "train_dataset", ()), Sized)
    is_packed = getattr(arguments, "packing", False)
    table = model.get_input_embeddings() if model and hasattr(model, "get_input_embeddings") else None
    return Feed(
        _read_items(loader, steps if is_endless else None),
        limit=getattr(arguments, "max_length", None),
        is_stream=is_packed and getattr(arguments, "packing_strategy", "") in ("wrapped", "bfd_split"),
        embedding_rows=getattr(table, "num_embeddings", None),
        is_encoder_decoder=getattr(getattr(model, "config", None), "is_encoder_decoder", False),
    )


def _detach(holder: Any) -> Any:
    """Returns a shallow copy with lists and dicts of its own."""
    own = object.__new__(type(holder))
    vars(own).update(
        {name: copy.copy(value) if type(value) in (list, dict) else value for name, value in vars(holder).items()}
    )
    return own


@contextmanager
def _keep_random_states(loader: Any) -> Iterator[None]:
    """Puts back what shuffling and masking have drawn, so that a training afterwards runs as it would have."""
    torch = sys.modules.get("torch")
    own = (getattr(holder, "generator", None) for holder in (loader, getattr(loader, "sampler", None)))
    with ExitStack() as restoring:
        restoring.callback(random.setstate, random.getstate())
        restoring.callback(np.random.set_state, np.random.get_state())
        for generator in (getattr(torch, "default_generator", None), *own):
            if generator and hasattr(generator, "get_state"):
                restoring.callback(generator.set_state, generator.get_state())
        yield
