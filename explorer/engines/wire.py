"""Messages between a process and its supervisor: one line of JSON each, and then any raw bytes that it announces.

>>> import io
>>> sent = frame({"kind": "documents"}, b"abc")
>>> sent
b'{"kind":"documents","bytes":3}\\nabc'
>>> read_frame(io.BytesIO(sent))
({'kind': 'documents'}, b'abc')
"""

import json
from array import array
from base64 import b64decode, b64encode
from typing import IO

from explorer.core.encodings import Json


def frame(message: Json, payload: bytes = b"") -> bytes:
    """Returns the bytes of a message. A dataclass in it is written as an object of its fields."""
    if payload:
        message = message | {"bytes": len(payload)}
    return json.dumps(message, separators=(",", ":"), default=vars).encode() + b"\n" + payload


def read_frame(stream: IO[bytes]) -> tuple[Json, bytes]:
    """Returns the next message and its raw bytes. It raises EOFError once the other side has gone."""
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    message = json.loads(line)
    size = message.pop("bytes", 0)
    payload = stream.read(size)
    if len(payload) < size:
        raise EOFError
    return message, payload


def pack_numbers(numbers: list[int]) -> str:
    """Returns many numbers as one text, which travels far quicker than a list.

    >>> unpack_numbers(pack_numbers([1, 70000])).tolist()
    [1, 70000]
    """
    return b64encode(array("i", numbers)).decode()


def unpack_numbers(packed: str) -> "array[int]":
    return array("i", b64decode(packed))
