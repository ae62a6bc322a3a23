"""Faults in what becomes of the messages' own texts, tools and variables."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from explorer.core.edits import AddedToken, LoadOption
from explorer.core.encodings import Json
from explorer.core.wording import first_few, listed, quoted
from explorer.features.chat.catalogue import (
    ANSWER,
    CHAT_FAULTS,
    QUESTION,
    Ids,
    make_chatml_example,
    make_example_with,
    name_message,
)
from explorer.features.chat.contents import MARKER, Field
from explorer.features.chat.result import Chat
from explorer.features.chat.variables import find_variables
from explorer.probing.conversations import CHATML, WITH_TOOLS
from explorer.probing.findings import Finding


@CHAT_FAULTS.register(
    "content-dropped", order=520, example=make_example_with(QUESTION, ANSWER | {"reasoning_content": "A greeting."})
)
def content_dropped(chat: Chat, ids: Ids) -> Finding | None:
    """The chat template drops a message, its reasoning or a part of its content."""
    missing = [
        *(field for field in chat.layout.dropped if field.kind in ("content", "reasoning")),
        *_unseen_parts(chat),
    ]
    if not missing:
        return None
    return Finding("The template drops content, which the model never sees.", _lost(chat, missing))


@CHAT_FAULTS.register("tools-dropped", order=530, example=make_example_with(*WITH_TOOLS.messages), at_worst="error")
def tools_dropped(chat: Chat, ids: Ids) -> Finding | None:
    """The chat template drops tools or tool calls."""
    if not (missing := [field for field in chat.layout.dropped if field.kind in ("tool call", "tool")]):
        return None
    kinds = listed(dict.fromkeys(f"{field.kind}s" for field in missing))
    return Finding(f"The template drops {kinds}, which the model never sees.", _lost(chat, missing))


def _lost(chat: Chat, fields: list[Field]) -> str:
    message, kind, text = fields[0]
    where = "The tool" if message is None else f"In {name_message(chat, message)}, the {kind}"
    return f"{where} {quoted(text)} is not in the rendered text."


def _unseen_parts(chat: Chat) -> Iterator[Field]:
    """Yields the dropped parts that have no text to look for, such as images, by rendering without them."""
    messages = chat.conversation.messages
    for number, message in enumerate(messages):
        parts = message.get("content")
        if isinstance(parts, int | float) and str(parts) not in chat.text:
            yield Field(number, "content", str(parts))
        if isinstance(parts, list) and (others := list(filter(_is_no_text, parts))):
            texts_only = message | {"content": [part for part in parts if not _is_no_text(part)]}
            without = replace(chat.conversation, messages=[*messages[:number], texts_only, *messages[number + 1 :]])
            if chat.layout.template.texts([without]) == [chat.text]:
                yield Field(number, "content", f"{{'type': {others[0]['type']!r}}}")


def _is_no_text(part: object) -> bool:
    return isinstance(part, dict) and "type" in part and "text" not in part


@CHAT_FAULTS.register(
    "control-token-in-content",
    order=540,
    example=make_example_with(QUESTION | {"content": "What is <|im_end|>?"}, ANSWER),
)
def control_token_in_content(chat: Chat, ids: Ids) -> Finding | None:
    """A message spells a control token.

    The assistant may well write an added token that ends no turn, such as `<think>`.
    """
    template = chat.layout.template
    if chat.conversation.is_plain and chat.text.startswith(tuple(template.added_ids)):  # it was rendered beforehand
        return None
    for number, token in _list_spelled_tokens(chat):
        spelled = token["content"]
        is_the_templates = MARKER.fullmatch(spelled) and spelled in template.source
        if chat.conversation.messages[number]["role"] == "assistant":
            is_control = token["special"] and (is_the_templates or spelled in template.control_tokens)
        else:
            is_control = token["special"] or is_the_templates
        if is_control:
            return Finding(
                "A message spells a control token, which the model cannot tell from one that the template wrote.",
                f"In {name_message(chat, number)}, the text {quoted(spelled)} becomes the id {token['id']}.",
            )
    return None


def _list_spelled_tokens(chat: Chat) -> Iterator[tuple[int, Json]]:
    """Yields each added token that a message's own text spells, with the number of that message."""
    added = chat.layout.template.added
    for start, end, field in chat.layout.places:
        tokens = chat.layout.tokens_over(start, end)
        for token_id in sorted(added.keys() & chat.ids[tokens.start : tokens.stop]):
            if added[token_id]["content"] in chat.text[start:end]:
                yield field.message or 0, added[token_id]


def list_hidden_tokens(chat: Chat) -> dict[str, int]:
    """Returns the special tokens inside the answers that end no turn, each with the first message that has it."""
    template, found = chat.layout.template, {}
    for answer in reversed(chat.layout.answers):
        tokens = chat.layout.tokens_over(answer.start, answer.end)
        inside = template.added.keys() & chat.ids[tokens.start : tokens.stop]
        for token in map(template.added.__getitem__, sorted(inside)):
            if token["special"] and token["content"] not in template.control_tokens:
                found[token["content"]] = answer.message
    return found


@CHAT_FAULTS.register(
    "special-token-in-answer",
    order=542,
    example=make_chatml_example(
        AddedToken("<|yes|>", special=True), call={"chats": [[QUESTION, ANSWER | {"content": "<|yes|>"}]]}
    ),
)
def special_token_in_answer(chat: Chat, ids: Ids) -> Finding | None:
    """An answer holds a special token, which `skip_special_tokens` hides."""
    if not (hidden := list_hidden_tokens(chat)):
        return None
    is_spelled = any(token["content"] in hidden for _, token in _list_spelled_tokens(chat))
    return Finding(
        "An answer holds a special token. The model learns to write it, but pipelines and servers decode with "
        "`skip_special_tokens=True`, which hides it.",
        f"That is {first_few(map(quoted, hidden), 6)}, first in {name_message(chat, min(hidden.values()))}.",
        severity="warning" if is_spelled else "note",  # a parser for the template's own format knows of them
    )


_ENCODED_TWICE = json.dumps('{"city": "Oslo"}')  # a data set's arguments are decoded once as it is read
_CALL_WITH_A_STRING = {"type": "function", "function": {"name": "weather", "arguments": _ENCODED_TWICE}}
_WRITES_CALLS = CHATML.replace("message.content", "message.content + message.tool_calls | default('') | tojson")


@CHAT_FAULTS.register(
    "arguments-quoted",
    order=532,
    example=make_chatml_example(
        LoadOption("chat_template", _WRITES_CALLS),
        call={"chats": [[QUESTION, ANSWER | {"tool_calls": [_CALL_WITH_A_STRING]}]]},
        has_fix=False,
    ),
)
def arguments_quoted(chat: Chat, ids: Ids) -> Finding | None:
    """A tool call's arguments are a string, which the chat template quotes again."""
    for _, _, field in chat.layout.places:
        is_json = field.kind == "tool call" and field.text.lstrip().startswith("{")
        if is_json and (twice := json.dumps(field.text, ensure_ascii=False)) in chat.text:
            return Finding(
                "A tool call's arguments are a string, which the template quotes again, so the model learns to write "
                "calls that no parser reads. Give them as a dict, with `json.loads`.",
                f"In {name_message(chat, field.message or 0)}, they are written as {quoted(twice)}.",
            )
    return None


@CHAT_FAULTS.register(
    "variable-not-read", order=534, example=make_example_with(QUESTION, ANSWER, variables={"enable_thinking": False})
)
def variable_not_read(chat: Chat, ids: Ids) -> Finding | None:
    """A variable is given that the chat template never reads, as when it is misspelled."""
    template = chat.layout.template
    given = (name for name, value in chat.conversation.variables.items() if value is not None)
    if not (unread := [name for name in given if not re.search(rf"\b{re.escape(name)}\b", template.source)]):
        return None
    return Finding(
        f"The template never reads {listed(map(quoted, unread))}, so that changes nothing.",
        f"It reads {listed(map(quoted, find_variables(template.source))) or 'no variable'}.",
    )
