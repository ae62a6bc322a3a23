"""Many rows end to end in a few arrays, so that NumPy can look at all of them at once."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.errors import ExplorerError
from explorer.core.rows import IGNORED
from explorer.sources.batches.items import FOR_EACH_TOKEN, LOSS_MASKS, Row

Numbers = NDArray[np.int64]
_BLOCK_TOKENS = 1 << 17  # few enough for the processor's cache


@dataclass(frozen=True)
class Block:
    ids: Numbers
    labels: Numbers | None  # a loss mask is worked into them
    attended: NDArray[np.bool_] | None
    edges: Numbers  # where each row starts, and where the last ends. Each sequence of a packed row is a row here.
    stored_edges: Numbers  # the same for the rows as they were given
    places: list[str]  # of those, such as "row 3 of batch 2"

    def name_row(self, number: int) -> str:
        stored = int(np.searchsorted(self.stored_edges[:-1], self.edges[number], "right")) - 1
        if len(self.edges) == len(self.stored_edges):
            return self.places[number]
        first, last = np.searchsorted(self.edges, self.stored_edges[stored : stored + 2])
        return f"sequence {number - first + 1:,} of {self.places[stored]}" if last - first > 1 else self.places[stored]

    def take_row(self, number: int) -> "Block":
        """Returns a copy of one row, which keeps none of the rest in memory."""
        own = slice(*self.edges[number : number + 2])
        labels = None if self.labels is None else self.labels[own].copy()
        attended = None if self.attended is None else self.attended[own].copy()
        edges = np.array([0, own.stop - own.start])
        return Block(self.ids[own].copy(), labels, attended, edges, edges, [self.name_row(number)])


def make_blocks(rows: Iterable[tuple[str, Row]], has_two_sides: bool = False) -> Iterator[Block]:
    """Yields the rows in blocks. With `has_two_sides`, labels are a decoder's own row, which then follows the ids."""
    places: list[str] = []
    held: list[Row] = []
    size = 0
    for place, row in rows:
        if not isinstance(row["input_ids"], Sized):
            raise ExplorerError(f"In {place}, `input_ids` is no list of ids.")
        own = _join_sides(row) if has_two_sides and "labels" in row else row
        if held and (size >= _BLOCK_TOKENS or own.keys() != held[0].keys()):
            yield _make_block(held, places)
            places, held, size = [], [], 0
        places.append(place)
        held.append(own)
        size += len(own["input_ids"]) + 1
    if held:
        yield _make_block(held, places)


def _join_sides(row: Row) -> Row:
    ids, labels = np.asarray(row["input_ids"]), np.asarray(row["labels"])
    is_label = labels != IGNORED
    return {
        "input_ids": np.concatenate([ids, np.where(is_label, labels, 0)]),
        "labels": np.concatenate([np.full(len(ids), IGNORED), labels]),
        "attention_mask": np.concatenate([row.get("attention_mask", np.ones(len(ids), int)), is_label]),
    }


def _make_block(rows: list[Row], places: list[str]) -> Block:
    lengths = [len(row["input_ids"]) for row in rows]
    columns = {key: _join_column(key, rows, places, lengths) for key in rows[0]}
    ids, labels = columns["input_ids"], columns.get("labels")
    if labels is None and (masks := [columns[key] != 0 for key in LOSS_MASKS if key in columns]):
        labels = np.where(np.logical_and.reduce(masks), ids, IGNORED)
    elif labels is not None and "loss_mask" in columns:  # Megatron's labels are not masked themselves
        labels = np.where(columns["loss_mask"] != 0, labels, IGNORED)
    attended = columns["attention_mask"] != 0 if "attention_mask" in columns else None
    stored_edges = np.cumsum([0, *lengths])
    inner = np.setdiff1d(_find_sequence_starts(columns, attended), stored_edges)
    return Block(ids, labels, attended, np.sort(np.concatenate([stored_edges, inner])), stored_edges, places)


def _join_column(key: str, rows: list[Row], places: list[str], lengths: list[int]) -> Numbers:
    cells = [row[key] for row in rows]
    measure: Any = len if key in FOR_EACH_TOKEN else sum
    for place, cell, length in zip(places, cells, lengths, strict=True):
        if measure(cell) != length:
            raise ExplorerError(
                f"In {place}, there are {length:,} ids, but {measure(cell):,} values in {key}. There must be one for "
                "each. For an encoder-decoder model, give a tokenizer whose config.json says that it is one."
            )
    try:
        joined = np.array(list(chain.from_iterable(cells))) if isinstance(cells[0], list) else np.concatenate(cells)
        numbers = joined.astype(np.int64)
        if joined.dtype.kind in "iub" or (joined.dtype.kind == "f" and np.array_equal(joined, numbers)):
            return numbers
    except (ValueError, TypeError, OverflowError):
        pass
    raise ExplorerError(f"The {key} must be whole numbers, and from {places[0]} on some are not.")


def _find_sequence_starts(columns: dict[str, Numbers], attended: NDArray[np.bool_] | None) -> Numbers:
    """Returns where a packed row's sequences start, by any of the ways in which collators say that."""
    if "seq_lengths" in columns:
        return np.cumsum(columns["seq_lengths"])
    starts = np.zeros(max(len(columns["input_ids"]) - 1, 0), bool)
    if "position_ids" in columns:
        starts |= np.diff(columns["position_ids"]) <= 0
    for key in {"seq_idx", "attention_mask"} & columns.keys():  # a mask may number the sequences 1, 2, 3
        starts |= np.diff(columns[key]) != 0
    if attended is not None:
        starts &= attended[:-1] & attended[1:]
    return np.flatnonzero(starts) + 1
