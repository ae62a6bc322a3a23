"""What a cell's text is."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from numbers import Number
from typing import Any

from explorer.core.arguments import argument
from explorer.core.errors import ExplorerError
from explorer.sources.corpora.context import Context

_TEXT_KEYS = ("text", "content", "value", "parts", "message", "thinking")  # of a chat's message, or of one of its parts
_REASONING_KEYS = ("reasoning_content", "reasoning")
_CALL_KEYS = ("tool_calls", "function_call")
_CHAT_KEYS = {"role", "from", "type", "image", "image_url", "inline_data", *_CALL_KEYS}


def texts_in(cell: Any, subject: str, context: Context) -> Iterator[str]:
    """It is "" for an empty one. A list gives each of its items, and a message its content.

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
    calls = next((message[key] for key in _CALL_KEYS if not is_missing(message.get(key))), ())
    if count := len(calls) if isinstance(calls, Sized) and not isinstance(calls, Mapping | str) else 1:
        context.left_out["tool call", "in the chats, where only the messages' content is read."] += count
    if any(isinstance(message.get(key), str) for key in _REASONING_KEYS):
        context.left_out["passage", "of reasoning in the chats, where only the messages' content is read."] += 1
    if content is not None:
        yield from texts_in(content, subject, context)
    elif not (_CHAT_KEYS.union(_TEXT_KEYS) & message.keys()):
        raise _not_text(subject, f"records with the keys {list(message)[:10]}")
    elif not count:
        context.left_out["part", "of the chats, such as an image, with nothing under 'text' or 'content'."] += 1


def _not_text(subject: str, held: str) -> ExplorerError:
    return ExplorerError(f"{subject} holds {held}, not text. Choose another {argument('column=')}.")
