"""The faults of conversations as checks. The chat feature finds them, and their remedies are here."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from explorer.core.edits import LoadOption
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation, quoted_input
from explorer.core.rules import Example
from explorer.core.wording import quoted
from explorer.features.chat import (
    CHAT_FAULTS,
    ENDS_WITHOUT_EOS,
    NEVER_STOPS,
    REFUSED,
    UNREADABLE,
    Chat,
    ChatRule,
    Source,
    eaten_newlines,
    find_small_change,
    list_hidden_tokens,
    split_markers,
    template_of,
    texts_to_encode,
    with_end_token,
    with_generation_marks,
)
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import some
from explorer.features.health.checks.repairs import register_special
from explorer.formats.definition import Definition
from explorer.probing.conversations import ONE_QUESTION
from explorer.probing.faults import DOUBLE_BOS
from explorer.probing.findings import Finding, Remedy, Weight
from explorer.tokenizer.value import Tokenizer

_END_VARIABLE = re.compile(r"\beos_token\b")


@CHECKS.register(
    REFUSED,
    order=300,
    severity="warning",
    at_worst="error",
    example=Example("llama3", [LoadOption("chat_template", "{% for %}")], has_fix=False),
    needs_pipeline=False,
    needs_template=True,
)
def template_fails(checked: CheckedTokenizer) -> Finding | None:
    """The chat template fails on a simple chat, or on some of yours."""
    tried = {"a single message from the user": ONE_QUESTION}
    if checked.tally and REFUSED in checked.tally.firsts:
        tried["some of the conversations"] = checked.tally.firsts[REFUSED].conversation
    for subject, conversation in tried.items():
        result = checked.read(conversation)
        if isinstance(result, ExplorerError) and not isinstance(result, NotApplicable):
            own = "" if conversation is ONE_QUESTION else f" It was given {quoted_input(conversation.as_input())}."
            return Finding(f"The chat template fails on {subject}.", f"{result}{own}")
    return None


@CHECKS.register(
    UNREADABLE,
    order=490,
    severity="warning",
    at_worst="error",
    example=Example(
        "gpt2", call={"chats": [{"prompt": "Up", "completion": " the hill"}, {"messages": 7}]}, has_fix=False
    ),
    needs_pipeline=False,
    needs_chats=True,
)
def unreadable_row(checked: CheckedTokenizer) -> Finding | None:
    """A row of your data is damaged, too large, or holds no conversation."""
    if not (checked.tally and (row := checked.tally.first_unreadable)):
        return None
    count = checked.tally.counts[UNREADABLE]
    weight = Weight(count, checked.tally.total, "row", row.where)
    message = "A row cannot be read as a conversation. The other rows were checked."
    return Finding(message, row.problem, weight=weight, count=count, where=row.where)


def _check_chats(rule: ChatRule, checked: CheckedTokenizer) -> Finding | None:
    chats = checked.chats_with(rule.code, *rule.samples)
    if rule.code == NEVER_STOPS:  # where a turn ends with `eos_token`, another check blames the model's files
        chats = [chat for chat in chats if any(last != chat.layout.template.end_id for last in chat.last_ids)]
    if not (chats and (finding := chats[0].find(rule.code))):
        return None
    templated = [chat for chat in chats if not chat.conversation.is_plain]
    has_remedies = rule.code in _REMEDIES and templated
    return replace(finding, remedies=_REMEDIES[rule.code](checked, templated)) if has_remedies else finding


def _rewrite_template(
    checked: CheckedTokenizer, description: str, rewrite: Callable[[Tokenizer, Sequence[Conversation]], Source | None]
) -> Remedy:
    def make() -> Tokenizer | None:
        source = rewrite(checked.tokenizer, checked.own_conversations)
        return checked.tokenizer.with_options(chat_template=source) if source else None

    return Remedy(description, make)


def _place_marks(checked: CheckedTokenizer, chats: list[Chat]) -> list[Remedy]:
    description = "Put generation marks round each whole answer and its end token. The rendered text stays the same."
    return [_rewrite_template(checked, description, with_generation_marks)]


def _register_markers(checked: CheckedTokenizer, chats: list[Chat]) -> list[Remedy]:
    markers = list(dict.fromkeys(marker for chat in chats for marker in split_markers(chat)))

    def register(draft: Definition) -> None:
        for marker in markers:
            register_special(draft, marker)

    other_way = "" if checked.ids.keys() >= set(markers) else " Renaming a spare token would need no new id."
    return [checked.rewrite(f"Make {some(markers)} special tokens.{other_way}", register)]


def _keep_newlines(checked: CheckedTokenizer, chats: list[Chat]) -> list[Remedy]:
    texts = [text for chat in chats for text in texts_to_encode(chat)]
    ids = dict(zip(texts, checked.encode_ids(texts), strict=True))
    eating = [pair for chat in chats for pair in eaten_newlines(chat, ids)]

    def unset_flags(draft: Definition) -> None:
        for token in draft.pipeline["added_tokens"]:
            token |= {flag: False for marker, flag in eating if marker == token["content"]}

    return [checked.rewrite(f"Unset that flag on {some(dict.fromkeys(marker for marker, _ in eating))}.", unset_flags)]


def _end_turns(checked: CheckedTokenizer, chats: list[Chat]) -> list[Remedy]:
    template = chats[0].layout.template
    remedies = [_rewrite_template(checked, "Have the template end each answer with `eos_token`.", with_end_token)]
    if (marker := template.end_marker) in template.added_ids:
        remedies.insert(0, _set_end_token(checked, marker))
    return remedies


def _set_end_token(checked: CheckedTokenizer, marker: str) -> Remedy:
    """Returns a remedy after which a template that writes `eos_token` goes on writing the former one."""
    options: Json = {"eos_token": marker}
    source, former = template_of(checked.tokenizer), checked.profile.roles.get("eos_token")
    if isinstance(source, str) and former and _END_VARIABLE.search(source):
        options["chat_template"] = _END_VARIABLE.sub(lambda _: json.dumps(former, ensure_ascii=False), source)
    return Remedy(f"Set `eos_token` to {quoted(marker)}.", lambda: checked.tokenizer.with_options(**options))


def _end_with_marker(checked: CheckedTokenizer, chats: list[Chat]) -> list[Remedy]:
    added, last = chats[0].layout.template.added, chats[0].last_ids[-1]
    return [_set_end_token(checked, added[last]["content"])] if last in added else []


def _make_ordinary(checked: CheckedTokenizer, chats: list[Chat]) -> list[Remedy]:
    hidden = list_hidden_tokens(chats[0])

    def unset_special(draft: Definition) -> None:
        for token in draft.pipeline["added_tokens"]:
            token["special"] &= token["content"] not in hidden

    remedy = checked.rewrite(f"Make {some(hidden)} an ordinary added token, with the same id.", unset_special)
    return [replace(remedy, optional=True)]


def _change_template(code: str, checked: CheckedTokenizer, chats: list[Chat]) -> Iterator[Remedy]:
    """Yields what a search finds, which runs only if a remedy is asked for."""
    tokenizer, source = checked.tokenizer, template_of(checked.tokenizer)
    faulty = [chat.conversation for chat in chats]
    if isinstance(source, str) and (change := find_small_change(tokenizer, source, code, faulty)):
        yield Remedy(change.description, partial(tokenizer.with_options, chat_template=change.source), optional=True)


_MENDED_BY_SMALL_CHANGES = ("content-dropped", "tools-dropped", "prompt-and-completion-differ", "earlier-turn-changes")
_FORETOLD = {
    "no-generation-marks": "nothing-to-learn",
    "marks-misplaced": "learns-other-roles",
    "stop-token-not-learned": "stop-token-not-learned",
    ENDS_WITHOUT_EOS: "stop-token-not-learned",
    DOUBLE_BOS: DOUBLE_BOS,
}
_REMEDIES: dict[str, Callable[[CheckedTokenizer, list[Chat]], Iterable[Remedy]]] = {
    **{code: partial(_change_template, code) for code in _MENDED_BY_SMALL_CHANGES},
    ENDS_WITHOUT_EOS: _end_with_marker,
    "special-token-in-answer": _make_ordinary,
    "marker-not-one-token": _register_markers,
    "marker-eats-newline": _keep_newlines,
    NEVER_STOPS: _end_turns,
    "marks-misplaced": _place_marks,
    "stop-token-not-learned": _place_marks,
    "no-generation-marks": _place_marks,
}

for _rule in CHAT_FAULTS:
    CHECKS.add(
        partial(_check_chats, _rule),
        _rule.summary,
        _rule.code,
        order=_rule.order,
        example=_rule.example,
        severity=_rule.severity,
        at_worst=_rule.at_worst,
        needs_pipeline=_rule.code != DOUBLE_BOS,
        needs_template=bool(_rule.samples),
        needs_chats=not _rule.samples,
        foretells=_FORETOLD.get(_rule.code),
    )
