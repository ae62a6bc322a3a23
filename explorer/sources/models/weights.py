"""The tensors of safetensors files, known from their headers, and mapped into memory one at a time."""

import math
import re
import tempfile
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from explorer.core import limits, progress
from explorer.core.errors import ExplorerError
from explorer.core.files import explain_write_errors
from explorer.core.wording import MB
from explorer.sources.models.folder import ModelFolder, read_json

SINGLE, INDEX = "model.safetensors", "model.safetensors.index.json"
_FIRST_BYTES = 100_000  # nearly every header is shorter
_BYTES_AT_ONCE = 32 * MB
_TYPES = {  # NumPy's name for each, and its bytes. Asking NumPy would need ml_dtypes, which is slow to import.
    **{"F64": ("<f8", 8), "F32": ("<f4", 4), "F16": ("<f2", 2), "BF16": ("bfloat16", 2)},
    **{"I64": ("<i8", 8), "I32": ("<i4", 4), "BOOL": ("?", 1)},
}


class _Entry(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


@dataclass(frozen=True)
class Tensor:
    name: str
    file: str
    dtype: str  # as safetensors names it, such as "BF16"
    shape: tuple[int, ...]
    start: int  # in the file
    size: int  # in bytes

    @property
    def is_plain(self) -> bool:
        """Tells whether its type holds whole values, and so is no quantized one."""
        return self.dtype in _TYPES

    @property
    def numpy_type(self) -> np.dtype:
        import ml_dtypes  # noqa: F401 - it teaches NumPy the name bfloat16

        return np.dtype(_TYPES[self.dtype][0])


@dataclass(frozen=True)
class Shard:
    file: str
    tensors: list[Tensor]  # in the order of their bytes
    metadata: dict[str, str]


def read_shards(folder: ModelFolder, wanted: re.Pattern[str] | None = None) -> list[Shard]:
    """Returns the headers of the files that transformers would load, or of those that hold a `wanted` tensor."""
    if SINGLE in folder.files:
        return [_read_header(folder, SINGLE)]
    places = read_json(folder, INDEX).get("weight_map") or {}
    files = sorted({str(file) for name, file in places.items() if wanted is None or wanted.search(name)})
    if missing := [file for file in files if file not in folder.files or "/" in file]:
        raise ExplorerError(f"{INDEX} names {missing[0][:200]}, which {folder.name} lacks. Download it again.")
    return [_read_header(folder, file) for file in files]


def _read_header(folder: ModelFolder, file: str) -> Shard:
    first = folder.read(file, 0, _FIRST_BYTES)
    if first.startswith(b"version https://git-lfs"):
        raise ExplorerError(f"{file} is a Git LFS pointer, not the weights. Fetch it with `git lfs pull`.")
    damaged = ExplorerError(f"{file} of {folder.name} is damaged or cut short. Download it again.")
    start, size = 8 + int.from_bytes(first[:8], "little"), folder.size_of(file)
    if start > min(size, limits.UNPACKED.value):
        raise damaged
    try:
        header = msgspec.json.decode(first[8:start] if start <= len(first) else folder.read(file, 8, start - 8))
        metadata = msgspec.convert(header.pop("__metadata__", None) or {}, dict[str, str])
        entries = msgspec.convert(header, dict[str, _Entry])
    except (msgspec.MsgspecError, AttributeError, TypeError, UnicodeError, RecursionError):
        raise damaged from None
    tensors = []
    for name, entry in sorted(entries.items(), key=lambda pair: pair[1].data_offsets):
        begin, end = entry.data_offsets
        tensor = Tensor(name, file, entry.dtype, entry.shape, start + begin, end - begin)
        has_its_size = not tensor.is_plain or math.prod(entry.shape) * _TYPES[entry.dtype][1] == tensor.size
        if not (has_its_size and 0 <= begin <= end <= size - start):
            raise damaged
        tensors.append(tensor)
    return Shard(file, tensors, metadata)


def map_tensor(folder: ModelFolder, tensor: Tensor) -> np.ndarray[Any, Any]:
    """Returns the tensor's values, which stay on the disk. From the Hub, just its own bytes are fetched."""
    if path := folder.find_local(tensor.file):
        return np.memmap(path, tensor.numpy_type, "r", tensor.start, tensor.shape)
    with (
        explain_write_errors(),
        tempfile.TemporaryFile() as copy,
        progress.phase(f"Reading {tensor.name}", tensor.size) as advance,
    ):
        for done in range(0, tensor.size, _BYTES_AT_ONCE):
            copy.write(folder.read(tensor.file, tensor.start + done, min(_BYTES_AT_ONCE, tensor.size - done)))
            advance(copy.tell())
        copy.flush()
        return np.memmap(copy, tensor.numpy_type, "r", 0, tensor.shape)
