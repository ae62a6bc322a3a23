"""Refuse texts and conversations that no engine could be given."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TypeGuard

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation, Input

_EXAMPLE = "[{'role': 'user', 'content': 'Hello'}]"


def checked_input(
    text: object, add_special_tokens: object = True, pair: object = None, max_length: object = None
) -> Input:
    """The arguments of `encode` and `compare`. `text` may also be a list of words or of messages.

    >>> checked_input(["New", "York"]).words
    ('New', 'York')
    """
    specials, length = bool(add_special_tokens), checked_length(max_length)
    if isinstance(text, str | bytes | Mapping | set | frozenset) or not isinstance(text, Iterable):
        if pair is not None and not isinstance(pair, str):
            raise ExplorerError(f"The pair must be a string, not {type(pair).__name__}.")
        second = None if pair is None else checked_text(pair)
        return Input(checked_text(text), second, add_special_tokens=specials, max_length=length)
    items = list(text)
    if not items:
        raise ExplorerError("The list is empty. Give at least one word or message.")
    if pair is not None:
        raise ExplorerError("A pair is two strings. A list of words or of messages cannot have one.")
    if any(isinstance(item, Mapping) for item in items):
        return Input(messages=tuple(checked_messages(items)), max_length=length)
    for item in items:
        if not isinstance(item, str):
            raise ExplorerError(f"Each word must be a string, not {type(item).__name__}.")
    checked_text(" ".join(items))
    return Input(words=tuple(map(str, items)), add_special_tokens=specials, max_length=length)


def checked_length(max_length: object) -> int | None:
    if max_length is None:
        return None
    if isinstance(max_length, bool) or not isinstance(max_length, Integral) or int(max_length) < 1:
        raise ExplorerError(f"max_length must be a whole number of tokens, 1 or more, not {max_length!r}.")
    return min(int(max_length), sys.maxsize)  # a model_max_length of 1e30 stands for no limit, and overflows in Rust


def checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise ExplorerError(f"The text must be a string, not {type(text).__name__}.")
    limits.TEXT.enforce(len(text), "The text")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ExplorerError(
            f"Character {error.start + 1} is a lone surrogate (U+{ord(text[error.start]):04X}), "
            "which is not text. Remove it, or read the source with the right encoding."
        ) from None
    return text


def checked_messages(messages: object) -> list[Json]:
    """A copy that holds plain JSON values only."""
    if not _is_conversation(messages):
        raise ExplorerError(
            f"A conversation is a list of messages with a role each, as in {_EXAMPLE}. "
            "For two plain texts, give the second as pair=."
        )
    return _plain([dict(message) for message in messages], f"Messages take plain values, as in {_EXAMPLE}")


def checked_conversation(messages: object, tools: object = None, add_generation_prompt: object = False) -> Conversation:
    """The arguments of `chat`."""
    if not _is_conversation(messages):
        raise ExplorerError(f"A conversation is a list of messages with a role each, as in {_EXAMPLE}.")
    if tools is not None:
        advice = "The tools are a list of JSON schemas"
        if not (isinstance(tools, list | tuple) and all(isinstance(tool, Mapping) for tool in tools)):
            raise ExplorerError(f"{advice}. For a Python function, give transformers.utils.get_json_schema(function).")
        tools = _plain([dict(tool) for tool in tools], advice)
    return Conversation(checked_messages(messages), tools, bool(add_generation_prompt))


def _plain(records: list[Json], advice: str) -> list[Json]:
    try:
        written = json.dumps(records, ensure_ascii=False, default=_as_list)
    except (TypeError, ValueError, RecursionError) as error:
        raise ExplorerError(f"{advice} ({error}).") from None
    return json.loads(checked_text(written))


def _as_list(value: object) -> object:
    """pandas holds the lists of a Parquet file as arrays."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return value.tolist()


def _is_conversation(value: object) -> TypeGuard[Sequence[Mapping[str, object]]]:
    if not (isinstance(value, list | tuple) and value):
        return False
    return all(isinstance(message, Mapping) and "role" in message for message in value)


def checked_regex(pattern: object, subject: str) -> str:
    """One that `tokenizers` can compile."""
    from tokenizers import Regex

    try:
        Regex(checked_text(pattern))
    except Exception as error:  # tokenizers raises a bare Exception
        reason = str(error).removeprefix("Oniguruma error: ").rstrip(".")
        raise ExplorerError(f"{subject} is not a regex that `tokenizers` can use ({reason}).") from None
    return str(pattern)
