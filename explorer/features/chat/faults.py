"""What can be wrong with one conversation. Each function reports the first place where its fault shows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from explorer.core.edits import LoadOption
from explorer.core.encodings import Json
from explorer.core.rules import Example
from explorer.core.wording import counted, first_few, listed, quoted
from explorer.features.chat.catalogue import CHAT_FAULTS, TURN_END, Ids, make_chatml_example
from explorer.features.chat.contents import MARKER, Field
from explorer.features.chat.layout import AssistantTurn
from explorer.features.chat.result import Chat
from explorer.probing.conversations import CHATML, ONE_QUESTION, TWO_EXCHANGES, VARIED, WITH_TOOLS
from explorer.probing.faults import DOUBLE_BOS, find_double_bos
from explorer.probing.findings import Finding, mildest, sort_findings
from explorer.tokenizer.special_ids import named_ids

NEVER_STOPS = "turn-never-stops"
_QUESTION, _ANSWER = TWO_EXCHANGES.messages[:2]
_MARKS_TOO_SHORT = "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}\n{% else %}" + (
    "{% generation %}{{ m.content }}{% endgeneration %}{{ eos_token }}{% endif %}{% endfor %}"
)
_MARKS_ROUND_ALL = "{% for m in messages %}{% generation %}{{ m.content + eos_token }}{% endgeneration %}{% endfor %}"
_MARKER_WITH_BARS = re.compile(r"<[|｜][^<>\s]+[|｜]>")
_ROLES = ("system", "user", "assistant", "tool", "developer", "function", "ipython")
_CONTEXT = 24  # characters on each side of the start of an answer


def texts_to_encode(chat: Chat) -> Iterator[str]:
    """Yields the experiments of the rules below, so that those of many conversations run in one batch."""
    for answer in chat.layout.answers:
        prompt, completion = _around(chat, answer)
        yield from (prompt, completion, prompt + completion)
    for token in _stripping(chat):
        yield from (token["content"], f"\n{token['content']}", f"{token['content']}\n")


def find_chat_faults(chat: Chat, ids: Ids) -> list[Finding]:
    """Returns what every rule finds, the gravest first."""
    return sort_findings(
        replace(found, code=rule.code, severity=mildest(found.severity, rule.severity))
        for rule in CHAT_FAULTS
        if (found := rule.function(chat, ids))
    )


def _example_with(*messages: Json, **options: object) -> Example:
    return make_chatml_example(call={"chats": [list(messages)], **options}, has_fix=False)


def _message(chat: Chat, number: int) -> str:
    return f"message {number + 1} ({quoted(str(chat.conversation.messages[number]['role']), 20)})"


def _tokens(chat: Chat, positions: Iterable[int]) -> str:
    return first_few((quoted(chat.piece(at).text) for at in positions), 10)


@CHAT_FAULTS.register(
    NEVER_STOPS,
    order=276,  # its repair comes before the padding is told apart from the end token
    example=make_chatml_example(
        LoadOption("eos_token", "<|endoftext|>"), patches={"generation_config.json": {"eos_token_id": 0}}
    ),
    severity="error",
    samples=[TWO_EXCHANGES],
)
def turn_never_stops(chat: Chat, ids: Ids) -> Finding | None:
    """The assistant's turn does not end with a token that stops generation."""
    template = chat.layout.template
    stop_ids, source = template.stop_tokens
    for answer, stop in zip(chat.layout.answers, chat.stops, strict=True):
        if answer in chat.unstopped:
            stopping = named_ids(template.tokenizer, stop_ids) or "no stop token"
            turn = chat.layout.tokens_over(answer.start, answer.end)
            ending = _tokens(chat, turn[-1:]) or "nothing"
            has_model_files = source != "eos_token"
            doubt = "" if has_model_files else " The model's generation_config.json may name more, but there is none."
            return Finding(
                "The assistant's turn does not end with a token that stops generation, so the model would run on.",
                f"The turn of {_message(chat, answer.message)} ends with {ending}, but `{source}` names {stopping}."
                + doubt,
                # Where the next role's marker stops generation, as in GLM, only the last answer lacks a stop.
                severity="error" if has_model_files and answer == chat.layout.answers[0] else "warning",
            )
        if stop is not None and template.end_id is not None and template.end_id not in stop_ids:
            return Finding(
                f"The assistant's turn does not end with `eos_token`, so it stops only where {source} is read.",
                f"The turn of {_message(chat, answer.message)} ends with {_tokens(chat, [stop])}, "
                f"but `eos_token` is {named_ids(template.tokenizer, [template.end_id])}.",
                severity="warning",
            )
    return None


@CHAT_FAULTS.register(
    "stop-token-not-learned",
    order=302,
    example=Example("gpt2", [LoadOption("chat_template", _MARKS_TOO_SHORT)]),
    severity="error",
    samples=[TWO_EXCHANGES],
)
def stop_token_not_learned(chat: Chat, ids: Ids) -> Finding | None:
    """The generation marks leave out the token that ends the assistant's turn."""
    for answer, stop in zip(chat.layout.answers, chat.stops, strict=True):
        turn = chat.layout.tokens_over(answer.start, answer.end)
        if stop is not None and not chat.mask[stop] and any(chat.mask[turn.start : turn.stop]):
            return Finding(
                "The token that stops generation is outside the generation marks, so the model never learns it.",
                f"In {_message(chat, answer.message)}, the mask is 0 at {_tokens(chat, [stop])}.",
            )
    return None


@CHAT_FAULTS.register(
    "marks-misplaced",
    order=301,
    example=Example("gpt2", [LoadOption("chat_template", _MARKS_ROUND_ALL)]),
    samples=[TWO_EXCHANGES],
)
def marks_misplaced(chat: Chat, ids: Ids) -> Finding | None:
    """The generation marks miss the assistant's answers, or hold the text of another role.

    A template may well mark only the last answer.
    """
    layout = chat.layout
    if not chat.has_generation_marks or not layout.answers:
        return None
    if not any(ours and theirs for ours, theirs in zip(layout.answer_mask, chat.mask, strict=True)):
        evidence = f"The mask is 0 for all of {_message(chat, layout.answers[-1].message)}."
        return Finding("The generation marks hold none of the assistant's answers.", evidence)
    for start, end, field in layout.places:
        number, tokens = field.message or 0, layout.tokens_over(start, end)
        is_learned = len(tokens) > 0 and all(chat.mask[tokens.start : tokens.stop])
        if is_learned and end > start and chat.conversation.messages[number]["role"] in ("system", "user", "tool"):
            evidence = f"In {_message(chat, number)}, the mask is 1 for {quoted(field.text)}."
            return Finding("The generation marks hold text that is not the assistant's.", evidence)
    return None


@CHAT_FAULTS.register(
    "unknown-role", order=505, example=_example_with(_QUESTION, _ANSWER | {"role": "Assistant"}), at_worst="error"
)
def unknown_role(chat: Chat, ids: Ids) -> Finding | None:
    """A message has a role that the chat template does not know, as when it is misspelled."""
    source = chat.layout.template.source
    for number, message in enumerate(chat.conversation.messages):
        role = message["role"]
        if role not in _ROLES and f"'{role}'" not in source and f'"{role}"' not in source:
            return Finding(
                "A message has a role that is neither a usual one nor named in the template, so it is not learned.",
                f"That is {_message(chat, number)}. The usual roles are {listed(map(quoted, _ROLES[:4]))}.",
            )
    return None


@CHAT_FAULTS.register("no-generation-marks", order=304, example=make_chatml_example(), samples=[TWO_EXCHANGES])
def no_generation_marks(chat: Chat, ids: Ids) -> Finding | None:
    """The chat template has no generation marks, so the library's assistant mask is all zeros."""
    if chat.has_generation_marks or not chat.layout.answers:
        return None
    return Finding(
        "The template has no `{% generation %}` marks, so the assistant mask from transformers is all zeros.",
        f"Worked out from the turns, it should have {counted(sum(chat.mask), 'learned token')} here: "
        "each answer and its end token.",
    )


@CHAT_FAULTS.register("nothing-to-learn", order=500, example=_example_with(_QUESTION), at_worst="error")
def nothing_to_learn(chat: Chat, ids: Ids) -> Finding | None:
    """A conversation has no token to learn."""
    if chat.conversation.add_generation_prompt:
        return None
    if any(chat.mask):
        answers = [chat.conversation.messages[answer.message] for answer in chat.layout.answers]
        if answers and not any(str(each[key] or "").strip() for each in answers for key in each if key != "role"):
            return Finding("No text is learned.", "Each of the assistant's messages is empty.")
        return None
    roles = listed(dict.fromkeys(quoted(str(message["role"]), 20) for message in chat.conversation.messages))
    if chat.layout.answers:
        reason = "The template's generation marks hold no token of the assistant's turns."
    else:
        reason = f"The template wrote no turn of the role `assistant`; the messages have {roles}."
    return Finding("No token is learned.", reason)


@CHAT_FAULTS.register(
    "answer-truncated", order=510, example=_example_with(_QUESTION, _ANSWER, max_length=8), at_worst="error"
)
def answer_truncated(chat: Chat, ids: Ids) -> Finding | None:
    """`max_length` cuts off all or part of an answer."""
    learned, left = sum(chat.mask), chat.learned_and_kept
    if learned == left:
        return None
    return Finding(
        f"A max_length of {chat.max_length:,} cuts off tokens that were to be learned.",
        f"There are {len(chat.ids):,} tokens, and {left:,} of the {learned:,} learned ones are left.",
    )


@CHAT_FAULTS.register(
    "content-dropped", order=520, example=_example_with(_QUESTION, _ANSWER | {"reasoning_content": "A greeting."})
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


@CHAT_FAULTS.register("tools-dropped", order=530, example=_example_with(*WITH_TOOLS.messages), at_worst="error")
def tools_dropped(chat: Chat, ids: Ids) -> Finding | None:
    """The chat template drops tools or tool calls."""
    if not (missing := [field for field in chat.layout.dropped if field.kind in ("tool call", "tool")]):
        return None
    kinds = listed(dict.fromkeys(f"{field.kind}s" for field in missing))
    return Finding(f"The template drops {kinds}, which the model never sees.", _lost(chat, missing))


def _lost(chat: Chat, fields: list[Field]) -> str:
    message, kind, text = fields[0]
    where = "The tool" if message is None else f"In {_message(chat, message)}, the {kind}"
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
    example=_example_with(_QUESTION | {"content": "What is <|im_end|>?"}, _ANSWER),
)
def control_token_in_content(chat: Chat, ids: Ids) -> Finding | None:
    """A message spells a control token.

    The assistant may well write an ordinary added token of the template, such as `<think>`.
    """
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
                return Finding(
                    "A message spells a control token, which the model cannot tell from one that the template wrote.",
                    f"In {_message(chat, number)}, the text {quoted(spelled)} becomes the id {token_id}.",
                )
    return None


@CHAT_FAULTS.register(
    DOUBLE_BOS,
    order=290,
    example=Example("llama3", [LoadOption("chat_template", "{{ bos_token }}{{ messages[0].content }}")], has_fix=False),
    samples=[ONE_QUESTION],
)
def double_bos(chat: Chat, ids: Ids) -> Finding | None:
    """A chat gets the start token twice, as when the template and the post-processor both add it."""
    template = chat.layout.template
    opening = [chat.piece(at) for at in range(min(4, len(chat.ids)))]
    return find_double_bos(opening, template.start_id, template.automatic_start)


def _around(chat: Chat, answer: AssistantTurn) -> tuple[str, str]:
    start, _ = chat.layout.gap_before(answer.message)
    return chat.text[max(0, min(start, answer.start - _CONTEXT)) : answer.start], chat.text[answer.start :][:_CONTEXT]


@CHAT_FAULTS.register(
    "prompt-and-completion-differ", order=550, example=replace(_example_with(_QUESTION, _ANSWER), tokenizer="llama2")
)
def prompt_and_completion_differ(chat: Chat, ids: Ids) -> Finding | None:
    """Tokenized apart, a prompt and its completion give other ids than together."""
    for answer in chat.layout.answers:
        prompt, completion = _around(chat, answer)
        first, second, together = (ids[text] or [] for text in (prompt, completion, prompt + completion))
        if (apart := first + second) != together:
            shared = next((at for at, pair in enumerate(zip(apart, together, strict=False)) if len(set(pair)) > 1), 0)
            return Finding(
                "Tokenized apart, the prompt and the completion give other ids than together. "
                "A mask that goes by the prompt's length is then shifted, or generation starts from other tokens.",
                f"In {_message(chat, answer.message)}, {quoted(prompt[-16:])} and {quoted(completion[:12])} give "
                f"{first_few(apart[shared:], 3)} where they meet, and together {first_few(together[shared:], 3)}.",
            )
    return None


def split_markers(chat: Chat) -> dict[str, range]:
    """Returns those of the template's markers that are not one token, each with the tokens that it is."""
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


@CHAT_FAULTS.register(
    "marker-not-one-token",
    order=272,
    example=Example("gpt2", [LoadOption("chat_template", CHATML)]),
    samples=[TWO_EXCHANGES, *VARIED],
)
def marker_not_one_token(chat: Chat, ids: Ids) -> Finding | None:
    """The chat template uses markers that are not single tokens."""
    if not (markers := split_markers(chat)):
        return None
    marker, tokens = next(iter(markers.items()))
    return Finding(
        f"The template uses markers that are not single tokens: {first_few(map(quoted, markers), 6)}.",
        f"{quoted(marker)} becomes {_tokens(chat, tokens) or 'nothing'}.",
    )


def _stripping(chat: Chat) -> list[Json]:
    return [token for token in chat.layout.template.stripping if token["content"] in chat.text]


def eaten_newlines(chat: Chat, ids: Ids) -> list[tuple[str, str]]:
    """Returns each marker that loses a newline which the template wrote, with the flag that does it."""
    own = [chat.text[start:end] for start, end in chat.layout.gaps]
    found = []
    for token in _stripping(chat):
        marker = token["content"]
        for flag, written in (("rstrip", f"{marker}\n"), ("lstrip", f"\n{marker}")):
            if token[flag] and ids[written] == ids[marker] and any(written in gap for gap in own):
                found.append((marker, flag))
    return found


@CHAT_FAULTS.register(
    "marker-eats-newline",
    order=274,
    example=make_chatml_example(replace(TURN_END, rstrip=True)),
    samples=[TWO_EXCHANGES, *VARIED],
)
def marker_eats_newline(chat: Chat, ids: Ids) -> Finding | None:
    """`lstrip` or `rstrip` on a marker eats a newline that the chat template writes."""
    if not (eaten := eaten_newlines(chat, ids)):
        return None
    marker, flag = eaten[0]
    written = f"{marker}\n" if flag == "rstrip" else f"\n{marker}"
    return Finding(
        f"A flag on {first_few(dict.fromkeys(quoted(each) for each, _ in eaten), 6)} eats a newline that the "
        "template writes, so the model never sees it.",
        f"With `{flag}=True`, {quoted(written)} gives the same ids as {quoted(marker)}: {ids[marker]}.",
    )
