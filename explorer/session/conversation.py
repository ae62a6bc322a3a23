"""Reading a conversation as people type or paste it."""

import re
from dataclasses import replace

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation, checked_conversation, checked_text
from explorer.core.typed import parsed_literal
from explorer.sources.conversations import read_row
from explorer.sources.corpora.context import Context

_TURN = re.compile(r"^[ \t]*(system|developer|user|assistant|tool)[ \t]*: ?", re.IGNORECASE | re.MULTILINE)
_IDS = re.compile(
    r"""(?: [\w.]*(?:tensor|array)\( | (?:\w+\()?[\[\s]*\{[^}]*?input_ids | (?=\[|\d+[\s,]+\d)[-\d\s,\[\]]+$ )""",
    re.IGNORECASE | re.VERBOSE,
)


def is_typed_conversation(typed: str) -> bool:
    """Returns whether the text is meant as a conversation.

    >>> is_typed_conversation("User: Hi"), is_typed_conversation('[{"role"'), is_typed_conversation("[CLS] Hi")
    (True, True, False)
    """
    return bool(_TURN.match(typed.lstrip()) or re.match(r"\s*(\[\s*)?\{", typed))


def is_typed_ids(typed: str) -> bool:
    """Returns whether the text is meant as a row or a batch of ids.

    >>> [is_typed_ids(each) for each in ("tensor([5, 6])", "{'input_ids': [5]}", "5 6", "2024", "[1] A note")]
    [True, True, True, False, False]
    """
    return bool(_IDS.match(typed.lstrip()))


def typed_messages(typed: str) -> list[Json]:
    """Returns the messages of a typed conversation.

    >>> typed_messages("user: Hi")
    [{'role': 'user', 'content': 'Hi'}]
    """
    return typed_conversation(typed).messages


def typed_conversation(typed: str, add_generation_prompt: bool = False) -> Conversation:
    """Returns the conversation in turns that each start a line, or in JSON: a message, a list or a row with tools."""
    if checked_text(typed).lstrip().startswith(("[", "{")):
        value = parsed_literal(typed, "The conversation")
        is_one_message = isinstance(value, dict) and "role" in value
        [pasted, *others] = read_row([value] if is_one_message else value, Context()) or [checked_conversation([])]
        if others:
            raise ExplorerError("This is a preference pair, which is two conversations. Give one of its answers.")
        return replace(pasted, add_generation_prompt=add_generation_prompt)
    before, *turns = _TURN.split(typed)
    if before.strip() or not turns:
        raise ExplorerError(
            "Start each message on a new line with its role (system:, user: or assistant:), or paste JSON."
        )
    pairs = zip(turns[::2], turns[1::2], strict=True)
    messages = [{"role": role.lower(), "content": text.rstrip("\r\n")} for role, text in pairs]
    return Conversation(messages, add_generation_prompt=add_generation_prompt)
