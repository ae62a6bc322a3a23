"""Faults that only show in the user's own conversations. The chat feature finds them, and none has a repair."""

from dataclasses import replace

from explorer.core.encodings import Json
from explorer.core.rules import Example
from explorer.core.wording import counted
from explorer.features.chat.samples import TWO_EXCHANGES, WITH_TOOLS
from explorer.features.health.checks.catalogue import CHECKS, Fault, fault_in
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.rules.chat_template import chatml

_QUESTION, _ANSWER = TWO_EXCHANGES.messages[:2]


def _on(*messages: Json, **options: object) -> Example:
    return chatml(call={"chats": [list(messages)], **options}, has_fix=False)


def _found(checked: CheckedTokenizer, code: str) -> Fault | None:
    return fault_in(checked.chats_with(code), code)


@CHECKS.register("nothing-to-learn", order=500, severity="warning", example=_on(_QUESTION), needs_chats=True)
def nothing_to_learn(checked: CheckedTokenizer) -> Fault | None:
    """A conversation has no token to learn."""
    return _found(checked, "nothing-to-learn")


@CHECKS.register(
    "unknown-role",
    order=505,
    severity="warning",
    example=_on(_QUESTION, _ANSWER | {"role": "Assistant"}),
    needs_chats=True,
)
def unknown_role(checked: CheckedTokenizer) -> Fault | None:
    """A message has a role that the chat template does not know, as when it is misspelled."""
    return _found(checked, "unknown-role")


@CHECKS.register(
    "answer-truncated", order=510, severity="warning", example=_on(_QUESTION, _ANSWER, max_length=8), needs_chats=True
)
def answer_truncated(checked: CheckedTokenizer) -> Fault | None:
    """`max_length` cuts off all or part of an answer."""
    if not (checked.survey and (fault := _found(checked, "answer-truncated"))):
        return None
    if emptied := checked.survey.wholly_truncated:
        return replace(fault, message=f"{fault.message} In {counted(emptied, 'conversation')} it leaves none of them.")
    return fault


@CHECKS.register(
    "content-dropped",
    order=520,
    severity="warning",
    example=_on(_QUESTION, _ANSWER | {"reasoning_content": "A greeting."}),
    needs_chats=True,
)
def content_dropped(checked: CheckedTokenizer) -> Fault | None:
    """The chat template drops a message, its reasoning or a part of its content."""
    return _found(checked, "content-dropped")


@CHECKS.register("tools-dropped", order=530, severity="warning", example=_on(*WITH_TOOLS.messages), needs_chats=True)
def tools_dropped(checked: CheckedTokenizer) -> Fault | None:
    """The chat template drops tools or tool calls."""
    return _found(checked, "tools-dropped")


@CHECKS.register(
    "control-token-in-content",
    order=540,
    severity="warning",
    example=_on(_QUESTION | {"content": "What is <|im_end|>?"}, _ANSWER),
    needs_chats=True,
)
def control_token_in_content(checked: CheckedTokenizer) -> Fault | None:
    """A message spells a control token."""
    return _found(checked, "control-token-in-content")


@CHECKS.register(
    "prompt-and-completion-differ",
    order=550,
    severity="warning",
    example=replace(_on(_QUESTION, _ANSWER), tokenizer="llama2"),
    needs_chats=True,
)
def prompt_and_completion_differ(checked: CheckedTokenizer) -> Fault | None:
    """Tokenized apart, a prompt and its completion give other ids than together."""
    return _found(checked, "prompt-and-completion-differ")
