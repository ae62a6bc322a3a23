"""The texts in one cell of a table, which may hold a list or a chat, and the names of its columns."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from numbers import Number
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.sources.corpora.context import Context

_TEXT_KEYS = ("text", "content", "value", "parts", "message")  # of a chat's message, or of one of its parts
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_CALL_KEYS = ("tool_calls", "function_call")
_CHAT_KEYS = {"role", "from", "type", "image", "image_url", "inline_data", *_CALL_KEYS}


@lru_cache(maxsize=4096, typed=True)  # each row of a table has the same names
def normalize_name(name: object) -> str:
    """Returns the name without what does not matter in it: letter case, spaces, underscores and hyphens.

    >>> normalize_name(" Review_Text ")
    'reviewtext'
    """
    return re.sub(r"[\s_\-\ufeff\u200b]", "", str(name)).casefold()


def read_cell(cell: Any, subject: str, context: Context) -> Iterator[str]:
    """Yields the cell's text, or "" if it is empty. A list gives each item, and a message each of its texts.

    >>> chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "What is it?"}]}]
    >>> [list(read_cell(cell, "The table", Context())) for cell in ("a", None, ["b", 3], chat)]
    [['a'], [''], ['b', '3'], ['What is it?']]
    """
    if isinstance(cell, str):
        yield "" if cell.isspace() else cell
    elif is_missing(cell):
        yield ""
    elif isinstance(cell, Number):
        yield str(cell)
    elif isinstance(cell, Mapping):
        yield from _read_message(cell, subject, context)
    elif isinstance(cell, Iterable) and not isinstance(cell, bytes):
        for item in list(cell) or [""]:
            yield from read_cell(item, subject, context)
    else:
        raise _refuse(subject, f"{type(cell).__name__} values")


def is_missing(value: object) -> bool:
    is_nan = isinstance(value, Number) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _read_message(message: Mapping[Any, Any], subject: str, context: Context) -> Iterator[str]:
    """Yields the message's reasoning, content and tool calls. Arrow fills the keys that it lacks with None."""
    content = next((message[key] for key in _TEXT_KEYS if not is_missing(message.get(key))), None)
    reasoning = next((text for key in _REASONING_KEYS if isinstance(text := message.get(key), str) and text), None)
    called = _simplify(next((message[key] for key in _CALL_KEYS if not is_missing(message.get(key))), ()))
    calls = called if isinstance(called, list) else [called]
    if reasoning:
        yield from read_cell(reasoning, subject, context)
    if content is not None:
        yield from read_cell(content, subject, context)
    elif not (_CHAT_KEYS.union(_TEXT_KEYS, _REASONING_KEYS) & message.keys()):
        raise _refuse(subject, f"records with the keys {list(message)[:10]}")
    elif not (calls or reasoning):
        context.left_out["part", "of the chats, such as an image, with nothing under 'text' or 'content'."] += 1
    yield from map(_format_call, calls)


def _format_call(call: Any) -> str:
    """Returns the tool call as most chat templates write it.

    >>> _format_call({"type": "function", "function": {"name": "look", "arguments": {"at": "Köln"}}})
    '{"name": "look", "arguments": {"at": "Köln"}}'
    """
    function = call.get("function", call) if isinstance(call, dict) else call
    return function if isinstance(function, str) else json.dumps(function, ensure_ascii=False, default=str)


def _simplify(value: Any) -> Any:
    """Returns the value without Arrow's empty keys and pandas' arrays, and with arguments decoded from JSON."""
    if isinstance(value, Mapping):
        return {str(key): _simplify(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            return json.loads(value)
    return list(map(_simplify, value)) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else value


def _refuse(subject: str, held: str) -> ExplorerError:
    return ExplorerError(f"{subject} holds {held}, not text. Choose another {argument('column=')}.")
