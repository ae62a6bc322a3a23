"""What a cell's text is."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from numbers import Number
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.sources.corpora.context import Context

_TEXT_KEYS = ("text", "content", "value", "parts", "message")  # of a chat's message, or of one of its parts
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_CALL_KEYS = ("tool_calls", "function_call")
_CHAT_KEYS = {"role", "from", "type", "image", "image_url", "inline_data", *_CALL_KEYS}


def texts_in(cell: Any, subject: str, context: Context) -> Iterator[str]:
    """It is "" for an empty one. A list gives each of its items, and a message its reasoning, content and calls.

    >>> chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "What is it?"}]}]
    >>> [list(texts_in(cell, "The table", Context())) for cell in ("a", None, ["b", 3], chat)]
    [['a'], [''], ['b', '3'], ['What is it?']]
    """
    if isinstance(cell, str):
        yield "" if cell.isspace() else cell
    elif is_missing(cell):
        yield ""
    elif isinstance(cell, Number):
        yield str(cell)
    elif isinstance(cell, Mapping):
        yield from _texts_in_message(cell, subject, context)
    elif isinstance(cell, Iterable) and not isinstance(cell, bytes):
        for item in list(cell) or [""]:
            yield from texts_in(item, subject, context)
    else:
        raise _not_text(subject, f"{type(cell).__name__} values")


def is_missing(value: object) -> bool:
    is_nan = isinstance(value, Number) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _texts_in_message(message: Mapping[Any, Any], subject: str, context: Context) -> Iterator[str]:
    """Arrow gives each message the keys of all, with None for those that it lacks."""
    content = next((message[key] for key in _TEXT_KEYS if not is_missing(message.get(key))), None)
    reasoning = next((text for key in _REASONING_KEYS if isinstance(text := message.get(key), str) and text), None)
    called = _plain(next((message[key] for key in _CALL_KEYS if not is_missing(message.get(key))), ()))
    calls = called if isinstance(called, list) else [called]
    if reasoning:
        yield from texts_in(reasoning, subject, context)
    if content is not None:
        yield from texts_in(content, subject, context)
    elif not (_CHAT_KEYS.union(_TEXT_KEYS, _REASONING_KEYS) & message.keys()):
        raise _not_text(subject, f"records with the keys {list(message)[:10]}")
    elif not (calls or reasoning):
        context.left_out["part", "of the chats, such as an image, with nothing under 'text' or 'content'."] += 1
    yield from map(_text_of_call, calls)


def _text_of_call(call: Any) -> str:
    """Returns it as most chat templates write it.

    >>> _text_of_call({"type": "function", "function": {"name": "look", "arguments": {"at": "Köln"}}})
    '{"name": "look", "arguments": {"at": "Köln"}}'
    """
    function = call.get("function", call) if isinstance(call, dict) else call
    return function if isinstance(function, str) else json.dumps(function, ensure_ascii=False, default=str)


def _plain(value: Any) -> Any:
    """Returns it without Arrow's empty keys and pandas' arrays, and with arguments that were saved as JSON decoded."""
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            return json.loads(value)
    return list(map(_plain, value)) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else value


def _not_text(subject: str, held: str) -> ExplorerError:
    return ExplorerError(f"{subject} holds {held}, not text. Choose another {argument('column=')}.")
