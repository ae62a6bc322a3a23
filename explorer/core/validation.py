"""Refuse texts and conversations that no engine could be given."""

import json
from collections.abc import Mapping

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError

_EXAMPLE = "[{'role': 'user', 'content': 'Hello'}]"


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
    if not (isinstance(messages, list | tuple) and messages and all(map(_is_message, messages))):
        raise ExplorerError(
            f"A conversation is a list of messages with a role each, as in {_EXAMPLE}. "
            "For two plain texts, give the second as pair=."
        )
    try:
        written = json.dumps([dict(message) for message in messages], ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise ExplorerError(f"Messages take plain values, as in {_EXAMPLE} ({error}).") from None
    return json.loads(checked_text(written))


def _is_message(value: object) -> bool:
    return isinstance(value, Mapping) and "role" in value
