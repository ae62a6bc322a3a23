"""What can be wrong with one conversation. Each function reports the first place where its fault shows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from explorer.core.encodings import Json
from explorer.core.wording import counted, first_few, listed, quoted
from explorer.features.chat.contents import MARKER, Field
from explorer.features.chat.layout import Answer
from explorer.features.chat.result import Chat, ChatFault
from explorer.features.chat.special_ids import named_ids

Ids = Mapping[str, list[int] | None]  # of the texts that `texts_to_encode` names
_MARKER_WITH_BARS = re.compile(r"<[|｜][^<>\s]+[|｜]>")
_ROLES = ("system", "user", "assistant", "tool", "developer", "function", "ipython")
_CONTEXT = 24  # characters on each side of the start of an answer


def texts_to_encode(chat: Chat) -> Iterator[str]:
    """The experiments of the faults below, so that those of many conversations run in one batch."""
    for answer in chat.layout.answers:
        prompt, completion = _around(chat, answer)
        yield from (prompt, completion, prompt + completion)
    for token in _stripping(chat):
        yield from (token["content"], f"\n{token['content']}", f"{token['content']}\n")


def faults_of(chat: Chat, ids: Ids) -> list[ChatFault]:
    """The gravest first."""
    found = [
        _never_stops(chat),
        _stop_not_learned(chat),
        _marks_misplaced(chat),
        _nothing_to_learn(chat),
        _unknown_role(chat),
        _truncated(chat),
        _no_marks(chat),
        _content_dropped(chat),
        _tools_dropped(chat),
        _control_token(chat),
        _double_bos(chat),
        _marker_split(chat),
        _eats_newline(chat, ids),
        _split_differs(chat, ids),
    ]
    return [fault for fault in found if fault]


def _message(chat: Chat, number: int) -> str:
    return f"message {number + 1} ({quoted(str(chat.conversation.messages[number]['role']), 20)})"


def _tokens(chat: Chat, positions: Iterable[int]) -> str:
    return first_few((quoted(chat.piece(at).text) for at in positions), 10)


def _never_stops(chat: Chat) -> ChatFault | None:
    template = chat.layout.template
    stop_ids, source = template.stop_tokens
    for answer, stop in zip(chat.layout.answers, chat.stops, strict=True):
        if answer in chat.unstopped:
            stopping = named_ids(template.tokenizer, stop_ids) or "no stop token"
            turn = chat.layout.tokens_over(answer.start, answer.end)
            ending = _tokens(chat, turn[-1:]) or "nothing"
            return ChatFault(
                "turn-never-stops",
                "The assistant's turn does not end with a token that stops generation, so the model would run on.",
                f"The turn of {_message(chat, answer.message)} ends with {ending}, but `{source}` names {stopping}.",
            )
        if stop is not None and template.end_id is not None and template.end_id not in stop_ids:
            return ChatFault(
                "turn-never-stops",
                f"The assistant's turn does not end with `eos_token`, so it stops only where {source} is read.",
                f"The turn of {_message(chat, answer.message)} ends with {_tokens(chat, [stop])}, "
                f"but `eos_token` is {named_ids(template.tokenizer, [template.end_id])}.",
            )
    return None


def _stop_not_learned(chat: Chat) -> ChatFault | None:
    for answer, stop in zip(chat.layout.answers, chat.stops, strict=True):
        turn = chat.layout.tokens_over(answer.start, answer.end)
        if stop is not None and not chat.mask[stop] and any(chat.mask[turn.start : turn.stop]):
            return ChatFault(
                "stop-token-not-learned",
                "The token that stops generation is outside the generation marks, so the model never learns it.",
                f"In {_message(chat, answer.message)}, the mask is 0 at {_tokens(chat, [stop])}.",
            )
    return None


def _marks_misplaced(chat: Chat) -> ChatFault | None:
    """A template may well mark only the last answer."""
    layout = chat.layout
    if not chat.has_generation_marks or not layout.answers:
        return None
    if not any(ours and theirs for ours, theirs in zip(layout.answer_mask, chat.mask, strict=True)):
        evidence = f"The mask is 0 for all of {_message(chat, layout.answers[-1].message)}."
        return ChatFault("marks-misplaced", "The generation marks hold none of the assistant's answers.", evidence)
    for start, end, field in layout.places:
        number, tokens = field.message or 0, layout.tokens_over(start, end)
        is_learned = len(tokens) > 0 and all(chat.mask[tokens.start : tokens.stop])
        if is_learned and end > start and chat.conversation.messages[number]["role"] in ("system", "user", "tool"):
            evidence = f"In {_message(chat, number)}, the mask is 1 for {quoted(field.text)}."
            return ChatFault("marks-misplaced", "The generation marks hold text that is not the assistant's.", evidence)
    return None


def _unknown_role(chat: Chat) -> ChatFault | None:
    source = chat.layout.template.source
    for number, message in enumerate(chat.conversation.messages):
        role = message["role"]
        if role not in _ROLES and f"'{role}'" not in source and f'"{role}"' not in source:
            return ChatFault(
                "unknown-role",
                "A message has a role that is neither a usual one nor named in the template, so it is not learned.",
                f"That is {_message(chat, number)}. The usual roles are {listed(map(quoted, _ROLES[:4]))}.",
            )
    return None


def _no_marks(chat: Chat) -> ChatFault | None:
    if chat.has_generation_marks or not chat.layout.answers:
        return None
    return ChatFault(
        "no-generation-marks",
        "The template has no `{% generation %}` marks, so the assistant mask from transformers is all zeros.",
        f"Worked out from the turns, it should have {counted(sum(chat.mask), 'learned token')} here: "
        "each answer and its end token.",
    )


def _nothing_to_learn(chat: Chat) -> ChatFault | None:
    if chat.conversation.add_generation_prompt:
        return None
    if any(chat.mask):
        answers = [chat.conversation.messages[answer.message] for answer in chat.layout.answers]
        if answers and not any(str(each[key] or "").strip() for each in answers for key in each if key != "role"):
            return ChatFault("nothing-to-learn", "No text is learned.", "Each of the assistant's messages is empty.")
        return None
    roles = listed(dict.fromkeys(quoted(str(message["role"]), 20) for message in chat.conversation.messages))
    if chat.layout.answers:
        reason = "The template's generation marks hold no token of the assistant's turns."
    else:
        reason = f"The template wrote no turn of the role `assistant`; the messages have {roles}."
    return ChatFault("nothing-to-learn", "No token is learned.", reason)


def _truncated(chat: Chat) -> ChatFault | None:
    learned, left = sum(chat.mask), chat.learned_and_kept
    if learned == left:
        return None
    return ChatFault(
        "answer-truncated",
        f"A max_length of {chat.max_length:,} cuts off tokens that were to be learned.",
        f"There are {len(chat.ids):,} tokens, and {left:,} of the {learned:,} learned ones are left.",
    )


def _content_dropped(chat: Chat) -> ChatFault | None:
    missing = [
        *(field for field in chat.layout.dropped if field.kind in ("content", "reasoning")),
        *_unseen_parts(chat),
    ]
    if not missing:
        return None
    return ChatFault("content-dropped", "The template drops content, which the model never sees.", _lost(chat, missing))


def _tools_dropped(chat: Chat) -> ChatFault | None:
    if not (missing := [field for field in chat.layout.dropped if field.kind in ("tool call", "tool")]):
        return None
    kinds = listed(dict.fromkeys(f"{field.kind}s" for field in missing))
    return ChatFault("tools-dropped", f"The template drops {kinds}, which the model never sees.", _lost(chat, missing))


def _lost(chat: Chat, fields: list[Field]) -> str:
    message, kind, text = fields[0]
    where = "The tool" if message is None else f"In {_message(chat, message)}, the {kind}"
    return f"{where} {quoted(text)} is not in the rendered text."


def _unseen_parts(chat: Chat) -> Iterator[Field]:
    """A part such as an image has no text to look for, so the conversation is rendered without it."""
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


def _control_token(chat: Chat) -> ChatFault | None:
    """The assistant may well write an ordinary added token of the template, such as `<think>`."""
    template = chat.layout.template
    for start, end, field in chat.layout.places:
        tokens = chat.layout.tokens_over(start, end)
        number = field.message or 0
        for token_id in sorted(template.added.keys() & chat.ids[tokens.start : tokens.stop]):
            token = template.added[token_id]
            spelled = token["content"]
            is_the_templates = MARKER.fullmatch(spelled) and spelled in template.source
            is_assistant = chat.conversation.messages[number]["role"] == "assistant"
            if (token["special"] or (is_the_templates and not is_assistant)) and spelled in chat.text[start:end]:
                return ChatFault(
                    "control-token-in-content",
                    "A message spells a control token, which the model cannot tell from one that the template wrote.",
                    f"In {_message(chat, number)}, the text {quoted(spelled)} becomes the id {token_id}.",
                )
    return None


def _double_bos(chat: Chat) -> ChatFault | None:
    template = chat.layout.template
    start = template.start_id
    opening = [at for at in range(min(4, len(chat.ids))) if chat.ids[at] == start or chat.piece(at).text != " "][:2]
    is_start = [chat.ids[at] == start for at in opening]
    if is_start == [True, True]:
        return ChatFault("double-bos", "The start token is doubled.", f"The ids start with {_tokens(chat, opening)}.")
    if is_start[:1] == [True] and template.automatic_start == [start]:
        return ChatFault(
            "double-bos",
            "The chat template and the post-processor each add the start token, so a chat that is rendered and then "
            "encoded has two. Encode it with `add_special_tokens=False`, or let `apply_chat_template` tokenize.",
            f"Encoding the rendered text puts another {_tokens(chat, opening[:1])} before its own.",
        )
    return None


def _around(chat: Chat, answer: Answer) -> tuple[str, str]:
    start, _ = chat.layout.gap_before(answer.message)
    return chat.text[max(0, min(start, answer.start - _CONTEXT)) : answer.start], chat.text[answer.start :][:_CONTEXT]


def _split_differs(chat: Chat, ids: Ids) -> ChatFault | None:
    for answer in chat.layout.answers:
        prompt, completion = _around(chat, answer)
        first, second, together = (ids[text] or [] for text in (prompt, completion, prompt + completion))
        if (apart := first + second) != together:
            shared = next((at for at, pair in enumerate(zip(apart, together, strict=False)) if len(set(pair)) > 1), 0)
            return ChatFault(
                "prompt-and-completion-differ",
                "Tokenized apart, the prompt and the completion give other ids than together. "
                "A mask that goes by the prompt's length is then shifted, or generation starts from other tokens.",
                f"In {_message(chat, answer.message)}, {quoted(prompt[-16:])} and {quoted(completion[:12])} give "
                f"{first_few(apart[shared:], 3)} where they meet, and together {first_few(together[shared:], 3)}.",
            )
    return None


def split_markers(chat: Chat) -> dict[str, range]:
    """Those of the template's markers that are not one token, each with the tokens that it is."""
    layout = chat.layout
    # With tools, a template explains their format in prose, which has placeholders such as <function-name>.
    pattern = _MARKER_WITH_BARS if chat.conversation.tools else MARKER
    found: dict[str, range] = {}
    for gap in layout.gaps:
        for marker in pattern.finditer(chat.text, *gap):
            tokens = layout.tokens_over(*marker.span())
            own = chat.ids[tokens.start : tokens.stop]
            is_whole = layout.template.added_ids.get(marker[0]) in own
            if not is_whole and marker[0] not in (chat.piece(at).text.strip() for at in tokens):
                found.setdefault(marker[0], tokens)
    return found


def _marker_split(chat: Chat) -> ChatFault | None:
    if not (markers := split_markers(chat)):
        return None
    marker, tokens = next(iter(markers.items()))
    return ChatFault(
        "marker-not-one-token",
        f"The template uses markers that are not single tokens: {first_few(map(quoted, markers), 6)}.",
        f"{quoted(marker)} becomes {_tokens(chat, tokens) or 'nothing'}.",
    )


def _stripping(chat: Chat) -> list[Json]:
    return [token for token in chat.layout.template.stripping if token["content"] in chat.text]


def eaten_newlines(chat: Chat, ids: Ids) -> list[tuple[str, str]]:
    """Each marker that loses a newline which the template wrote, with the flag that does it."""
    own = [chat.text[start:end] for start, end in chat.layout.gaps]
    found = []
    for token in _stripping(chat):
        marker = token["content"]
        for flag, written in (("rstrip", f"{marker}\n"), ("lstrip", f"\n{marker}")):
            if token[flag] and ids[written] == ids[marker] and any(written in gap for gap in own):
                found.append((marker, flag))
    return found


def _eats_newline(chat: Chat, ids: Ids) -> ChatFault | None:
    if not (eaten := eaten_newlines(chat, ids)):
        return None
    marker, flag = eaten[0]
    written = f"{marker}\n" if flag == "rstrip" else f"\n{marker}"
    return ChatFault(
        "marker-eats-newline",
        f"A flag on {first_few(dict.fromkeys(quoted(each) for each, _ in eaten), 6)} eats a newline that the "
        "template writes, so the model never sees it.",
        f"With `{flag}=True`, {quoted(written)} gives the same ids as {quoted(marker)}: {ids[marker]}.",
    )
