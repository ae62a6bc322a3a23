"""Faults in the ids of a conversation: at its markers, and where its turns meet."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz.distance import Prefix

from explorer.core.edits import LoadOption
from explorer.core.encodings import Json
from explorer.core.rules import Example
from explorer.core.wording import first_few, quoted
from explorer.features.chat.catalogue import (
    ANSWER,
    CHAT_FAULTS,
    QUESTION,
    TURN_END,
    Ids,
    make_chatml_example,
    make_example_with,
    name_message,
    quote_tokens,
)
from explorer.features.chat.contents import MARKER
from explorer.features.chat.layout import AssistantTurn
from explorer.features.chat.result import Chat
from explorer.probing.conversations import CHATML, ONE_QUESTION, TWO_EXCHANGES, VARIED, WITH_REASONING, WITH_TOOLS
from explorer.probing.faults import DOUBLE_BOS, find_double_bos
from explorer.probing.findings import Finding

_MARKER_WITH_BARS = re.compile(r"<[|｜][^<>\s]+[|｜]>")
_FIRST_WORD = re.compile(r"\s*\S*")
_MOST_ANSWERS = 8  # that are rendered again as the last
_CONTEXT = 24  # characters on each side of the start of an answer


def texts_to_encode(chat: Chat) -> Iterator[str]:
    """Yields the experiments of the rules below, so that those of many conversations run in one batch."""
    for answer in chat.layout.answers:
        prompt, completion = _around(chat, answer)
        yield from (prompt, completion, prompt + completion)
    for token in _stripping(chat):
        yield from (token["content"], f"\n{token['content']}", f"{token['content']}\n")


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
    return find_double_bos(opening, template.start_id, () if chat.conversation.is_plain else template.automatic_start)


def _around(chat: Chat, answer: AssistantTurn) -> tuple[str, str]:
    """Returns the text on each side of an answer's start, as far as it can matter. Many rows have the same."""
    start, _ = chat.layout.gap_before(answer.message)
    has_marker = not chat.layout.template.added.keys().isdisjoint(
        chat.ids[at] for at in chat.layout.tokens_over(start, answer.start)
    )
    first_word = _FIRST_WORD.match(chat.text, answer.start, answer.start + _CONTEXT)
    prompt = chat.text[start if has_marker else max(0, min(start, answer.start - _CONTEXT)) : answer.start]
    return prompt, first_word[0] if first_word else ""


@CHAT_FAULTS.register(
    "prompt-and-completion-differ", order=550, example=replace(make_example_with(QUESTION, ANSWER), tokenizer="llama2")
)
def prompt_and_completion_differ(chat: Chat, ids: Ids) -> Finding | None:
    """Rendered or tokenized apart, a prompt and its completion give other ids than together."""
    for answer in chat.layout.answers:
        prompt, completion = _around(chat, answer)
        first, second, together = (ids[text] or [] for text in (prompt, completion, prompt + completion))
        if (apart := first + second) != together:
            shared = next((at for at, pair in enumerate(zip(apart, together, strict=False)) if len(set(pair)) > 1), 0)
            return Finding(
                "Tokenized apart, the prompt and the completion give other ids than together. "
                "A mask that goes by the prompt's length is then shifted, or generation starts from other tokens.",
                f"In {name_message(chat, answer.message)}, {quoted(prompt[-16:])} and {quoted(completion[:12])} give "
                f"{first_few(apart[shared:], 3)} where they meet, and together {first_few(together[shared:], 3)}.",
            )
    for answer in chat.layout.answers[-1:]:
        if answer.message == len(chat.conversation.messages) - 1 and (
            rest := chat.layout.unwritten_prompt(answer.message)
        ):
            return Finding(
                "The generation prompt is not what stands before an answer in training, so the model starts its "
                "answers from tokens that it never learned to follow.",
                f"The prompt for {name_message(chat, answer.message)} ends with {quoted(rest)}, where the whole "
                f"conversation goes on with {quoted(chat.text[answer.start :], 20)}.",
            )
    return None


@CHAT_FAULTS.register(
    "earlier-turn-changes",
    order=306,
    example=make_chatml_example(
        LoadOption(
            "chat_template", CHATML.replace("message.content", "('Well. ' if loop.last else '') + message.content")
        )
    ),
    samples=[TWO_EXCHANGES, WITH_TOOLS, WITH_REASONING],
    in_data_sets=False,
)
def earlier_turn_changes(chat: Chat, ids: Ids) -> Finding | None:
    """A further turn changes the ids of earlier ones, which breaks reinforcement learning and prompt caches."""
    messages, template = chat.conversation.messages, chat.layout.template
    answers = [answer for answer in chat.layout.answers if answer.message < len(messages) - 1][-_MOST_ANSWERS:]
    shorter = [
        replace(chat.conversation, messages=messages[: answer.message + 1], add_generation_prompt=False)
        for answer in answers
    ]
    for answer, alone in zip(answers, template.render(shorter, encodes=True).chats if answers else (), strict=True):
        at, (starts, _) = Prefix.similarity(alone.ids, chat.ids), alone.offsets
        # What a template writes after the last turn, such as one more end token, is no part of that turn.
        if at < min(len(starts), chat.layout.tokens_over(answer.start, answer.end).stop):
            before, after = alone.text[starts[at] :], chat.text[chat.layout.token_starts[at] :]
            return Finding(
                "A further turn changes the ids of earlier ones. Reinforcement learning then trains on other tokens "
                "than the model wrote, and a prompt cache cannot be used past that point.",
                f"While {name_message(chat, answer.message)} is the last, the text goes on at token {at:,} with "
                f"{quoted(before, 30)}, and later with {quoted(after, 30)}.",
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
        f"{quoted(marker)} becomes {quote_tokens(chat, tokens) or 'nothing'}.",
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
