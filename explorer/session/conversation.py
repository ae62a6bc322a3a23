"""A conversation as people type or hold it, as the list of messages that a chat template takes."""

import ast
import json
import re
from typing import Any

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.validation import checked_messages, checked_text

_TURN = re.compile(r"^[ \t]*(system|developer|user|assistant|tool)[ \t]*: ?", re.IGNORECASE | re.MULTILINE)


def typed_messages(typed: str) -> list[Json]:
    """From JSON, or from turns that each start a line.

    >>> typed_messages("user: Hi")
    [{'role': 'user', 'content': 'Hi'}]
    """
    if checked_text(typed).lstrip().startswith(("[", "{")):
        value = _parsed(typed.strip())
        if isinstance(value, dict):  # a row of a data set, or a single message
            value = value.get("messages", [value])
        return checked_messages(value)
    before, *turns = _TURN.split(typed)
    if before.strip() or not turns:
        raise ExplorerError(
            "Start each message on a new line with its role (system:, user: or assistant:), or paste JSON."
        )
    roles, contents = turns[::2], turns[1::2]
    return [{"role": role.lower(), "content": text.rstrip("\r\n")} for role, text in zip(roles, contents, strict=True)]


def _parsed(typed: str) -> Any:
    """JSON, or a list copied from Python code."""
    try:
        return json.loads(typed)
    except (ValueError, RecursionError) as error:
        try:
            return ast.literal_eval(typed)
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            raise ExplorerError(f"The conversation starts like JSON but is not: {error}.") from None
