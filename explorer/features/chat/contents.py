"""Where a conversation's own texts stand in what the chat template wrote.

Searching for them would find "user" in the template's own words. So the conversation is rendered a second time,
with a numbered sentinel on each side of each text.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from explorer.core.encodings import Json
from explorer.core.inputs import Conversation

FieldKind = Literal["content", "reasoning", "tool call", "tool"]
MARKER = re.compile(r"<[^<>\s]+>|\[/?[A-Z_]+\]")  # as `<|im_end|>` and `[INST]` are spelled
_NO_TEXTS = ("role", "name", "id", "tool_call_id")
_REASONING = ("reasoning_content", "thinking", "reasoning")


class Field(NamedTuple):
    message: int | None  # None for a tool's definition
    kind: FieldKind
    text: str


class Place(NamedTuple):
    """What the template kept of a field, without the whitespace at its ends."""

    start: int
    end: int
    field: Field


@dataclass(frozen=True)
class WithSentinels:
    conversation: Conversation
    fields: list[Field]
    prefix: str  # of each sentinel

    def places(self, rendered: str) -> tuple[str, list[Place]]:
        """Returns what was rendered from this, without the sentinels, and where its fields stand in that.

        >>> asked = with_sentinels(Conversation([{"role": "user", "content": "user"}]), "")
        >>> asked.conversation.messages[0]["content"]
        'qzj0ouserqzj0c'
        >>> text, [place] = asked.places("user: qzj0ouserqzj0c.")
        >>> text, place.start, place.end
        ('user: user.', 6, 10)
        """
        parts = re.split(rf"{self.prefix}(\d+)([oc])", rendered, flags=re.IGNORECASE)
        texts, numbers, sides = parts[::3], list(map(int, parts[1::3])), [side.lower() for side in parts[2::3]]
        sentinels = list(zip(numbers, sides, strict=True))
        places = []
        position = 0
        for at, (number, side) in enumerate(sentinels):
            before, after, field = texts[at], texts[at + 1], self.fields[number]
            position += len(before)
            if side == "o" and sentinels[at + 1 : at + 2] == [(number, "c")]:
                places.append(Place(position, position + len(after), field))
            elif side == "o":  # the template cut the end off
                kept = after[: Prefix.similarity(after, field.text.strip())].rstrip()
                places.append(Place(position, position + len(kept), field))
            elif sentinels[at - 1 : at] != [(number, "o")]:  # or the start, as Qwen3 does with `<think>`
                start = len(before) - Postfix.similarity(before, field.text.strip())
                start = max([start, *(each.end() for each in MARKER.finditer(before) if each.start() < start)])
                kept = before[start:].lstrip()
                places.append(Place(position - len(kept), position, field))
        return "".join(texts), places


def with_sentinels(conversation: Conversation, rendered: str) -> WithSentinels:
    """They are letters and digits, which `tojson` leaves alone, and stand inside any whitespace that `trim` takes."""
    prefix = "qzj"
    while prefix in rendered.lower():
        prefix += "x"
    fields: list[Field] = []

    def wrap(message: int | None, kind: FieldKind, text: str) -> str:
        before, bare, after = around_whitespace(text)
        fields.append(Field(message, kind, text))
        return f"{before}{prefix}{len(fields) - 1}o{bare}{prefix}{len(fields) - 1}c{after}"

    def wrap_strings(message: int | None, kind: FieldKind, value: Any) -> Any:
        """A blank text stays blank, as templates ask whether there is one."""
        return _with_strings_changed(value, lambda text: wrap(message, kind, text) if text.strip() else text)

    def wrap_keys(message: int | None, kind: FieldKind, holder: Any, keys: tuple[str, ...]) -> Any:
        if not isinstance(holder, dict):
            return holder
        if "function" in holder:
            return holder | {"function": wrap_keys(message, kind, holder["function"], keys)}
        return holder | {key: wrap_strings(message, kind, holder[key]) for key in keys if key in holder}

    def wrap_part(message: int, value: Any) -> Any:
        is_typed = isinstance(value, dict) and "type" in value
        return wrap_keys(message, "content", value, ("text",)) if is_typed else wrap_strings(message, "content", value)

    def wrap_message(number: int, message: Json) -> Json:
        new = {key: wrap_strings(number, "reasoning", message[key]) for key in _REASONING if key in message}
        content = message.get("content")
        if isinstance(content, str) and not message.get("tool_calls"):  # even a blank one, to show where the turn is
            new["content"] = wrap(number, "content", content)
        elif content:
            is_list = isinstance(content, list)
            new["content"] = [wrap_part(number, each) for each in content] if is_list else wrap_part(number, content)
        if isinstance(calls := message.get("tool_calls"), list):
            new["tool_calls"] = [wrap_keys(number, "tool call", call, ("name", "arguments")) for call in calls]
        if call := message.get("function_call"):
            new["function_call"] = wrap_keys(number, "tool call", call, ("name", "arguments"))
        if not any(map(message.get, ("content", "tool_calls", "function_call"))):  # its text may be under another key
            others = [key for key in message if key not in (*new, *_NO_TEXTS)]
            new |= {key: wrap_strings(number, "content", message[key]) for key in others}
        return message | new

    messages = [wrap_message(number, message) for number, message in enumerate(conversation.messages)]
    tools = conversation.tools and [wrap_keys(None, "tool", tool, ("name",)) for tool in conversation.tools]
    return WithSentinels(replace(conversation, messages=messages, tools=tools), fields, prefix)


def around_whitespace(text: str) -> tuple[str, str, str]:
    """Returns the leading whitespace, the text inside, and the trailing whitespace.

    >>> around_whitespace(" a b  "), around_whitespace(" ")
    ((' ', 'a b', '  '), (' ', '', ''))
    """
    start, bare = len(text) - len(text.lstrip()), text.strip()
    return text[:start], bare, text[start + len(bare) :]


def _with_strings_changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_strings_changed(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_strings_changed(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def locate_fields(asked: WithSentinels, rendered: str | None, text: str) -> list[Place]:
    """Returns the places in `text`, in its order. `rendered` is None if the template refused the sentinels."""
    if rendered is None:
        return _searched(asked.fields, text)
    cleaned, places = asked.places(rendered)
    if cleaned == text:
        return places
    # The template looked into a text, as with `startswith`, and so wrote something else this time.
    blocks = Indel.opcodes(cleaned, text).as_matching_blocks()
    starts = [block.a for block in blocks]

    def moved(position: int) -> int:
        at = bisect_right(starts, position) - 1
        return 0 if at < 0 else blocks[at].b + min(position - blocks[at].a, blocks[at].size)

    found = []
    for start, end, field in places:
        kept = cleaned[start:end]
        if kept and (at := text.find(kept, max(0, moved(start) - len(kept)), moved(end) + len(kept))) >= 0:
            at = moved(start) if text.startswith(kept, moved(start)) else at
            found.append(Place(at, at + len(kept), field))
    return sorted(found, key=lambda place: place.start)


def _searched(fields: list[Field], text: str) -> list[Place]:
    places = []
    position = 0
    for field in fields:
        bare = field.text.strip()
        if bare and field.message is not None and (at := text.find(bare, position)) >= 0:
            position = at + len(bare)
            places.append(Place(at, position, field))
    return places


def dropped(fields: list[Field], places: list[Place], text: str) -> list[Field]:
    """Yields each field with the part of its text that is missing. A part that only moved or was spaced anew is not."""
    kept: dict[int, Place] = {id(place.field): place for place in places}
    missing = []
    for field in fields:
        place = kept.get(id(field))
        if place is None:
            # A message may hold its reasoning under two names, of which a template reads one.
            if field.text.strip() and field not in [each.field for each in places]:
                missing.append(field)
        elif (part := text[place.start : place.end]) in field.text:
            lost = field.text.replace(part, "", 1).strip()
            if lost and "".join(lost.split()) not in "".join(text.split()):
                missing.append(field._replace(text=lost))
    return missing
