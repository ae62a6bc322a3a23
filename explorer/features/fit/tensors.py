"""A shard of weights, written anew with a row for each new id. The other tensors' bytes are copied."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from explorer.core.errors import ExplorerError
from explorer.core.wording import MB
from explorer.features.embeddings import weigh_pieces
from explorer.sources.models import ModelFolder, Shard, Tensor, map_tensor

_BYTES_AT_ONCE = 16 * MB
Array = np.ndarray[Any, Any]

_BUFFER = re.compile(r"\.(attn|attention)\.(masked_)?bias$|\.(inv_freq|position_ids)$")  # stored, but not learned


@dataclass(frozen=True)
class Table:
    """How a tensor with a row for each id is to follow."""

    axis: int
    side: str  # as `weigh_pieces` takes it


@dataclass(frozen=True)
class Plan:
    rows: list[list[int]]  # the old ids for each new one
    tables: dict[str, Table]  # by the tensor's name

    def find_shape(self, tensor: Tensor) -> tuple[int, ...]:
        axis = self.tables[tensor.name].axis if tensor.name in self.tables else None
        return tuple(len(self.rows) if at == axis else length for at, length in enumerate(tensor.shape))

    def count_parameters(self, tensors: list[Tensor]) -> int:
        return sum(math.prod(self.find_shape(tensor)) for tensor in tensors if not _BUFFER.search(tensor.name))

    def find_size(self, tensor: Tensor) -> int:
        is_table = tensor.name in self.tables
        return math.prod(self.find_shape(tensor)) * tensor.numpy_type.itemsize if is_table else tensor.size


def write_shard(source: ModelFolder, shard: Shard, plan: Plan, path: Path, advance: Callable[[int], None]) -> None:
    """Writes the file a part at a time. The library's own writer needs all of a file's tensors in memory at once."""
    with source.fetch(shard.file).open("rb") as old, path.open("wb") as new:
        new.write(_make_header(shard, plan))
        for tensor in shard.tensors:
            if tensor.name in plan.tables:
                parts: Iterator[Any] = _rebuild(map_tensor(source, tensor), plan.tables[tensor.name], plan.rows)
            else:
                old.seek(tensor.start)
                parts = (old.read(min(_BYTES_AT_ONCE, left)) for left in range(tensor.size, 0, -_BYTES_AT_ONCE))
            for part in parts:
                advance(new.write(part))
    try:
        with safe_open(path, "numpy"):  # it checks every tensor's place and size
            pass
    except SafetensorError as error:
        raise ExplorerError(f"{shard.file} of {source.name} is damaged ({error}). Download it again.") from None


def _make_header(shard: Shard, plan: Plan) -> bytes:
    header: dict[str, object] = {"__metadata__": shard.metadata} if shard.metadata else {}
    end = 0
    for tensor in shard.tensors:
        start, end = end, end + plan.find_size(tensor)
        header[tensor.name] = {"dtype": tensor.dtype, "shape": plan.find_shape(tensor), "data_offsets": [start, end]}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text


def _rebuild(values: Array, table: Table, rows: list[list[int]]) -> Iterator[Array]:
    """Yields the new table's bytes in parts. As in Gemma 3n, an id beyond a short table takes row 0."""
    old = np.moveaxis(values, table.axis, 0)
    step = max(1, _BYTES_AT_ONCE // old[0].nbytes) if table.axis == 0 else len(rows)
    are_whole_numbers = old.dtype.kind in "ib"
    mean = 0 if all(rows) or are_whole_numbers else _find_mean(old, step)
    for start in range(0, len(rows), step):
        own = [[each if each < len(old) else 0 for each in ids] for ids in rows[start : start + step]]
        part = np.array(old[[ids[0] if ids else 0 for ids in own]])
        for at, ids in enumerate(own):
            if len(ids) != 1 and not are_whole_numbers:
                weights = np.array(weigh_pieces(rows[start + at], table.side), np.float32)
                part[at] = np.tensordot(weights, np.asarray(old[ids], np.float32), 1) if ids else mean
        yield np.ascontiguousarray(np.moveaxis(part, 0, table.axis)).reshape(-1).view(np.uint8)


def _find_mean(old: Array, step: int) -> Array:
    sums = [np.asarray(old[start : start + step], np.float32).sum(0) for start in range(0, len(old), step)]
    return np.sum(sums, axis=0) / len(old)
