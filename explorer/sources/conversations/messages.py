"""The messages of ShareGPT's and OpenAI's files, as chat templates take them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.typed import parsed_literal
from explorer.sources.corpora.context import Context

_SHAREGPT_ROLES = {
    **dict.fromkeys(("gpt", "chatgpt", "bing", "bard", "model"), "assistant"),
    **dict.fromkeys(("observation", "function_response"), "tool"),
    "human": "user",
}


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and ("role" in value or _is_sharegpt(value))


def is_conversation(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and is_message(value[0])


def _is_sharegpt(message: Any) -> bool:
    return isinstance(message, Mapping) and "role" not in message and {"from", "value"} <= message.keys()


def convert_sharegpt(message: Any, context: Context) -> Any:
    """Returns a message that has `from` and `value` with a role and its content, or with its tool calls.

    >>> convert_sharegpt({"from": "function_call", "value": '{"name": "clock", "arguments": {}}'}, Context())
    {'role': 'assistant', 'content': '', 'tool_calls': [{'type': 'function', 'function': {'name': 'clock', 'arguments': {}}}]}
    """  # noqa: E501
    if not _is_sharegpt(message):
        return message
    context.note("Read ShareGPT's 'from' and 'value' as 'role' and 'content'. Convert them for the training too.")
    speaker, value = str(message["from"]), message["value"]
    others = {key: cell for key, cell in message.items() if key not in ("from", "value")}
    if speaker != "function_call":
        return {"role": _SHAREGPT_ROLES.get(speaker, speaker), "content": value, **others}
    called = parsed_literal(value, "A function_call") if isinstance(value, str) else value
    calls = called if isinstance(called, list) else [called]
    if not all(isinstance(call, Mapping) and "name" in call for call in calls):
        raise ExplorerError('A function_call must be JSON such as {"name": "clock", "arguments": {}}.')
    return {"role": "assistant", "content": "", "tool_calls": list(map(wrap_function, calls)), **others}


def wrap_function(function: Any) -> Any:
    """Returns a tool or a call in the wrapping that templates expect, if it stands bare."""
    is_bare = isinstance(function, Mapping) and "name" in function and "function" not in function
    return {"type": "function", "function": function} if is_bare else function


def convert_openai(message: Json, context: Context) -> Json:
    """Returns the message with a text for null content, a dict for arguments, and today's names for a call."""
    if message["role"] == "function":
        message = message | {"role": "tool"}
    if call := message.get("function_call"):
        message = {key: value for key, value in message.items() if key != "function_call"}
        message["tool_calls"] = [wrap_function(call)]
    if not isinstance(calls := message.get("tool_calls"), list):
        return message
    converted = message | {"content": message.get("content") or "", "tool_calls": list(map(_parse_arguments, calls))}
    if converted != message:
        context.note(
            "Read the null content of tool calls as an empty text, and arguments that are a string as JSON. Convert "
            "them for the training too: templates fail on the one, and quote the other again."
        )
    return converted


def _parse_arguments(call: Any) -> Any:
    with suppress(TypeError, KeyError, ValueError, RecursionError):  # the check reports what stays a string
        return call | {"function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])}}
    return call
