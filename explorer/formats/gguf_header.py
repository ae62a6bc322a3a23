"""The tokenizer's fields of a GGUF, read from the start of the file and kept byte for byte.

The `gguf` package maps a whole local file and takes seconds for a vocabulary, so it cannot do this by byte range.
"""

import struct
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.core.wording import MB

GGUF_FILE = "tokenizer-fields.gguf"  # among a tokenizer's files: those fields alone
NOT_REBUILT = "not-rebuilt.txt"  # beside it: why its tokenizer.json only lists the tokens
MAGIC = b"GGUF"
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)
TEMPLATE = "tokenizer.chat_template"
_KEPT = ("tokenizer.", "general.name")  # llama.cpp sets some tokens' flags by the name
_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_UINT32, _BOOL, _STRING, _ARRAY = 4, 7, 8, 9
_ALIGNMENT = 32
_MOST_FIELDS, _MOST_ITEMS = 10_000, 10_000_000
_FIRST_BYTES = 2 * MB
_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Header:
    raw: dict[str, bytes]  # each field as the file has it, key and all
    values: dict[str, Any]

    def get(self, name: str, default: Any = None) -> Any:
        """Returns a field by the last part of its key, such as "tokens"."""
        return self.values.get(f"tokenizer.ggml.{name}", default)

    def with_fields_of(self, other: "Header", keys: Iterable[str]) -> "Header":
        """Returns it with these fields as the other has them, or lacks them."""
        taken = set(keys)
        sides = [(self, key) for key in self.raw if key not in taken] + [
            (other, key) for key in other.raw if key in taken
        ]
        return Header({key: side.raw[key] for side, key in sides}, {key: side.values[key] for side, key in sides})

    def with_values(self, values: Mapping[str, object]) -> "Header":
        """Returns it with these fields set, each to a truth value, an id or a text."""
        raw = {key: _pack_string(key.encode()) + _pack_value(value) for key, value in values.items()}
        return Header(self.raw | raw, self.values | dict(values))

    def to_bytes(self, model: bytes = b"") -> bytes:
        """Returns a GGUF with these fields, and with the fields and tensors of the GGUF `model`."""
        tensors, fields = struct.unpack_from("<QQ", model, 8) if model else (0, 0)
        own = b"".join(self.raw.values())
        # The tensors are aligned from the start of the file, so a last field makes up a whole number of blocks.
        key = _pack_string(b"explorer.padding") + struct.pack("<I", _STRING)
        padding = key + _pack_string(b" " * (-(len(own) + len(key) + _LENGTH.size) % _ALIGNMENT))
        return MAGIC + struct.pack("<IQQ", 3, tensors, fields + len(self.raw) + 1) + own + padding + model[24:]


def _pack_string(data: bytes) -> bytes:
    return _LENGTH.pack(len(data)) + data


def _pack_value(value: object) -> bytes:
    if isinstance(value, str):
        return struct.pack("<I", _STRING) + _pack_string(value.encode())
    return struct.pack("<I?", _BOOL, value) if isinstance(value, bool) else struct.pack("<II", _UINT32, value)


class _Reader:
    def __init__(self, read: Callable[[int, int], bytes]) -> None:
        self._read, self.data, self.at = read, b"", 0

    def need(self, size: int) -> None:
        """Has that many more bytes at hand, or raises ValueError."""
        if (end := self.at + size) <= len(self.data):
            return
        if end > limits.UNPACKED.value:
            raise ValueError(f"its header would have more than {limits.UNPACKED}")
        self.data += self._read(len(self.data), max(end - len(self.data), len(self.data), _FIRST_BYTES))
        if end > len(self.data):
            raise ValueError("it ends inside its header")

    def numbers(self, code: str, count: int = 1) -> tuple[Any, ...]:
        size = struct.calcsize(code) * count
        self.need(size)
        self.at += size
        return struct.unpack_from(f"<{count}{code}", self.data, self.at - size)

    def strings(self, count: int = 1) -> list[str]:
        found = []
        self.need(_LENGTH.size * count)
        for _ in range(count):
            self.need(_LENGTH.size)
            (size,) = _LENGTH.unpack_from(self.data, self.at)
            self.at += _LENGTH.size
            self.need(size)
            found.append(self.data[self.at : self.at + size].decode(errors="replace"))
            self.at += size
        return found

    def value(self) -> Any:
        (kind,), count = self.numbers("I"), None
        if kind == _ARRAY:
            (kind,), (count,) = self.numbers("I"), self.numbers("Q")
            if count > _MOST_ITEMS:
                raise ValueError(f"it claims a list of {count:,} items")
        if kind != _STRING and kind not in _NUMBERS:
            raise ValueError(f"a field has the unknown type {kind}")
        size = 1 if count is None else count
        items = self.strings(size) if kind == _STRING else list(self.numbers(_NUMBERS[kind], size))
        return items[0] if count is None else items


def read_header(read: Callable[[int, int], bytes], name: str) -> Header:
    """Returns the tokenizer's fields. `read` takes a start and a length, and gives less at the end of the file."""
    reader, header = _Reader(read), Header({}, {})
    try:
        if (start := bytes(reader.numbers("B", 4))) != MAGIC:
            raise ValueError("it is a Git LFS pointer" if start == b"vers" else "it does not start as one")
        (version,), (_, count) = reader.numbers("I"), reader.numbers("Q", 2)
        if version not in (2, 3):
            raise ValueError("it is big-endian, or of another version than 2 or 3")
        if count > _MOST_FIELDS:
            raise ValueError(f"it claims {count:,} fields")
        for _ in range(count):
            begin, [key], value = reader.at, reader.strings(), reader.value()
            if key.startswith(_KEPT):
                header.raw[key], header.values[key] = reader.data[begin : reader.at], value
    except ValueError as error:
        raise ExplorerError(f"{name} is no GGUF that can be read: {error}. Download or convert it again.") from None
    return header


@lru_cache(maxsize=4)
def parse_header(data: bytes) -> Header:
    return read_header(lambda start, length: data[start : start + length], "This file")
