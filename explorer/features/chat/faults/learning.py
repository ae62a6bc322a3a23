"""Faults in what a conversation teaches: where an answer stops, and which tokens are learned."""

from explorer.core.edits import LoadOption
from explorer.core.rules import Example
from explorer.core.wording import counted, listed, quoted
from explorer.features.chat.catalogue import (
    ANSWER,
    CHAT_FAULTS,
    QUESTION,
    Ids,
    make_chatml_example,
    make_example_with,
    name_message,
    quote_tokens,
)
from explorer.features.chat.result import Chat
from explorer.probing.conversations import TWO_EXCHANGES
from explorer.probing.findings import Finding
from explorer.tokenizer.special_ids import named_ids

NEVER_STOPS, ENDS_WITHOUT_EOS = "turn-never-stops", "turn-ends-without-eos"
_MARKS_TOO_SHORT = "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}\n{% else %}" + (
    "{% generation %}{{ m.content }}{% endgeneration %}{{ eos_token }}{% endif %}{% endfor %}"
)
_MARKS_ROUND_ALL = "{% for m in messages %}{% generation %}{{ m.content + eos_token }}{% endgeneration %}{% endfor %}"
_ROLES = ("system", "user", "assistant", "tool", "developer", "function", "ipython")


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
    stops = template.stop_tokens
    if not chat.unstopped:
        return None
    answer = chat.unstopped[0]
    stopping = named_ids(template.tokenizer, stops.ids) or "no stop token"
    ending = quote_tokens(chat, chat.layout.tokens_over(answer.start, answer.end)[-1:]) or "nothing"
    has_model_files = stops.source != "eos_token"
    doubt = "" if has_model_files else " The model's generation_config.json may name more, but there is none."
    return Finding(
        "The assistant's turn does not end with a token that stops generation, so the model would run on.",
        f"The turn of {name_message(chat, answer.message)} ends with {ending}, "
        f"but {stops.name} names {stopping}.{doubt}",
        # Where the next role's marker stops generation, as in GLM, only the last answer lacks a stop.
        severity="error" if has_model_files and answer == chat.layout.answers[0] else "warning",
    )


@CHAT_FAULTS.register(
    ENDS_WITHOUT_EOS,
    order=277,
    example=make_chatml_example(
        LoadOption("eos_token", "<|endoftext|>"), patches={"generation_config.json": {"eos_token_id": [0, 601]}}
    ),
    samples=[TWO_EXCHANGES],
)
def turn_ends_without_eos(chat: Chat, ids: Ids) -> Finding | None:
    """The assistant's turn ends with a stop token that is not `eos_token`."""
    template, answers = chat.layout.template, chat.layout.answers
    if not answers or (stop := chat.stops[-1]) is None or template.end_id in (None, chat.ids[stop]):
        return None
    if chat.conversation.messages[answers[-1].message].get("tool_calls"):  # a call may well have a stop of its own
        return None
    return Finding(
        f"`eos_token` is not what ends the assistant's turn. Code that goes by it and not by "
        f"{template.stop_tokens.name} runs past the end, or teaches the wrong one.",
        f"The turn of {name_message(chat, answers[-1].message)} ends with {quote_tokens(chat, [stop])}, "
        f"but `eos_token` is {named_ids(template.tokenizer, [template.end_id or 0])}.",
    )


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
                f"In {name_message(chat, answer.message)}, the mask is 0 at {quote_tokens(chat, [stop])}.",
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
        evidence = f"The mask is 0 for all of {name_message(chat, layout.answers[-1].message)}."
        return Finding("The generation marks hold none of the assistant's answers.", evidence)
    for start, end, field in layout.places:
        number, tokens = field.message or 0, layout.tokens_over(start, end)
        is_learned = len(tokens) > 0 and all(chat.mask[tokens.start : tokens.stop])
        if is_learned and end > start and chat.conversation.messages[number]["role"] in ("system", "user", "tool"):
            evidence = f"In {name_message(chat, number)}, the mask is 1 for {quoted(field.text)}."
            return Finding("The generation marks hold text that is not the assistant's.", evidence)
    return None


@CHAT_FAULTS.register(
    "unknown-role", order=505, example=make_example_with(QUESTION, ANSWER | {"role": "Assistant"}), at_worst="error"
)
def unknown_role(chat: Chat, ids: Ids) -> Finding | None:
    """A message has a role that the chat template does not know, as when it is misspelled."""
    source = chat.layout.template.source
    for number, message in enumerate(chat.conversation.messages):
        role = message["role"]
        if role not in _ROLES and f"'{role}'" not in source and f'"{role}"' not in source:
            return Finding(
                "A message has a role that is neither a usual one nor named in the template, so it is not learned.",
                f"That is {name_message(chat, number)}. The usual roles are {listed(map(quoted, _ROLES[:4]))}.",
            )
    return None


@CHAT_FAULTS.register("no-generation-marks", order=304, example=make_chatml_example(), samples=[TWO_EXCHANGES])
def no_generation_marks(chat: Chat, ids: Ids) -> Finding | None:
    """The chat template has no generation marks, so the library's assistant mask is all zeros."""
    if chat.has_generation_marks or chat.conversation.unlearned or not chat.layout.answers:
        return None
    return Finding(
        "The template has no `{% generation %}` marks, so the assistant mask from transformers is all zeros.",
        f"Worked out from the turns, it should have {counted(sum(chat.mask), 'learned token')} here: "
        "each answer and its end token. TRL swaps a template that it knows for a marked one of its own, "
        "which may give other ids.",
    )


@CHAT_FAULTS.register("nothing-to-learn", order=500, example=make_example_with(QUESTION), at_worst="error")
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
    "answer-truncated", order=510, example=make_example_with(QUESTION, ANSWER, max_length=8), at_worst="error"
)
def answer_truncated(chat: Chat, ids: Ids) -> Finding | None:
    """`max_length` cuts off all or part of an answer."""
    learned, left = sum(chat.mask), chat.learned_and_kept
    if learned == left:
        return None
    return Finding(
        f"A max_length of {chat.max_length:,} cuts off tokens that were to be learned"
        + ("." if left else ", and leaves none of them."),
        f"There are {len(chat.ids):,} tokens, and {left:,} of the {learned:,} learned ones are left.",
    )
