"""What a chat template and its tokenizer would do to any fine-tuning. The chat feature finds these faults."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from explorer.core.edits import AddedToken, Edit, LoadOption
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation
from explorer.core.rules import Example
from explorer.core.wording import quoted
from explorer.features.chat.faults import eaten_newlines, split_markers, texts_to_encode
from explorer.features.chat.result import Chat
from explorer.features.chat.rewriting import with_end_token, with_generation_marks
from explorer.features.chat.samples import CHATML, ONE_QUESTION, TWO_EXCHANGES, VARIED
from explorer.features.chat.survey import REFUSED
from explorer.features.chat.template import Source, template_of
from explorer.features.health.checks.catalogue import CHECKS, Fault, fault_in
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import some
from explorer.features.health.checks.repairs import ProposedRepair, register_special
from explorer.formats.definition import Definition
from explorer.tokenizer.value import Tokenizer

_START, _END = AddedToken("<|im_start|>", special=True), AddedToken("<|im_end|>", special=True)
_MARKS_TOO_SHORT = "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}\n{% else %}" + (
    "{% generation %}{{ m.content }}{% endgeneration %}{{ eos_token }}{% endif %}{% endfor %}"
)
_MARKS_ROUND_ALL = "{% for m in messages %}{% generation %}{{ m.content + eos_token }}{% endgeneration %}{% endfor %}"
_MOVING_MARKS = "Put the marks round each whole answer, its end token included. The rendered text stays the same."
_END_VARIABLE = re.compile(r"\beos_token\b")


def chatml(*edits: Edit, **fields: object) -> Example:
    """A sound chat tokenizer but for its lack of marks, and for these edits."""
    sound = [_START, _END, LoadOption("chat_template", CHATML), LoadOption("eos_token", _END.content)]
    return replace(Example("gpt2", [*sound, *edits]), **fields)  # type: ignore[arg-type]


def _template_repair(
    checked: CheckedTokenizer, description: str, rewrite: Callable[[Tokenizer, Sequence[Conversation]], Source | None]
) -> ProposedRepair:
    def make() -> Tokenizer | None:
        source = rewrite(checked.tokenizer, checked.own_conversations)
        return checked.tokenizer.with_options(chat_template=source) if source else None

    return ProposedRepair(description, make)


@CHECKS.register(
    REFUSED,
    order=300,
    severity="warning",
    example=Example("llama3", [LoadOption("chat_template", "{% for %}")], has_fix=False),
    needs_pipeline=False,
    needs_template=True,
)
def template_fails(checked: CheckedTokenizer) -> Fault | None:
    """The chat template fails on a simple chat, or on some of yours."""
    tried = {"a single message from the user": ONE_QUESTION}
    if checked.survey and REFUSED in checked.survey.firsts:
        tried["some of the conversations"] = checked.survey.firsts[REFUSED].conversation
    for subject, conversation in tried.items():
        result = checked.read(conversation)
        if isinstance(result, ExplorerError) and not isinstance(result, NotApplicable):
            return Fault(f"The chat template fails on {subject}.", str(result))
    return None


@CHECKS.register(
    "double-bos",
    order=290,
    severity="warning",
    example=Example("llama3", [LoadOption("chat_template", "{{ bos_token }}{{ messages[0].content }}")], has_fix=False),
    needs_pipeline=False,
    needs_template=True,
)
def double_start(checked: CheckedTokenizer) -> Fault | None:
    """A chat gets the start token twice, as when the template and the post-processor both add it."""
    return fault_in(checked.chats_with("double-bos", ONE_QUESTION), "double-bos")


@CHECKS.register(
    "marker-not-one-token",
    order=272,
    severity="warning",
    example=Example("gpt2", [LoadOption("chat_template", CHATML)]),
    needs_template=True,
)
def marker_not_one_token(checked: CheckedTokenizer) -> Fault | None:
    """The chat template uses markers that are not single tokens."""
    chats = checked.chats_with("marker-not-one-token", TWO_EXCHANGES, *VARIED)
    markers = list(dict.fromkeys(marker for chat in chats for marker in split_markers(chat)))
    is_new = any(marker not in checked.ids for marker in markers)

    def register(draft: Definition) -> None:
        for marker in markers:
            register_special(draft, marker)

    other_way = " Renaming a spare token would need no new id." if is_new else ""
    repair = checked.rewrite(f"Make {some(markers)} special tokens.{other_way}", register)
    return fault_in(chats, "marker-not-one-token", repair)


@CHECKS.register(
    "marker-eats-newline",
    order=274,
    severity="warning",
    example=chatml(replace(_END, rstrip=True)),
    needs_template=True,
)
def marker_eats_newline(checked: CheckedTokenizer) -> Fault | None:
    """`lstrip` or `rstrip` on a marker eats a newline that the chat template writes."""
    chats = checked.chats_with("marker-eats-newline", TWO_EXCHANGES, *VARIED)
    eating = [pair for chat in chats for pair in _eaten(checked, chat)]
    markers = dict.fromkeys(marker for marker, _ in eating)

    def keep_whitespace(draft: Definition) -> None:
        for token in draft.pipeline["added_tokens"]:
            token |= {flag: False for marker, flag in eating if marker == token["content"]}

    repair = checked.rewrite(f"Unset that flag on {some(markers)}.", keep_whitespace)
    return fault_in(chats, "marker-eats-newline", repair)


def _eaten(checked: CheckedTokenizer, chat: Chat) -> list[tuple[str, str]]:
    texts = list(texts_to_encode(chat))
    return eaten_newlines(chat, dict(zip(texts, checked.encode_ids(texts), strict=True)))


@CHECKS.register(
    "turn-never-stops",
    order=276,  # before the padding is told apart from the end token
    severity="error",
    example=chatml(LoadOption("eos_token", "<|endoftext|>"), patches={"generation_config.json": {"eos_token_id": 0}}),
    needs_template=True,
)
def turn_never_stops(checked: CheckedTokenizer) -> Fault | None:
    """The assistant's turn does not end with a token that stops generation."""
    # Where a turn ends with `eos_token`, only the model's files are at fault, which is another check's finding.
    chats = checked.chats_with("turn-never-stops", TWO_EXCHANGES)
    chats = [chat for chat in chats if any(last != chat.layout.template.end_id for last in chat.last_ids)]
    if not chats:
        return None
    template = chats[0].layout.template
    repairs = [_template_repair(checked, "Have the template end each answer with `eos_token`.", with_end_token)]
    if (marker := template.end_marker) in template.added_ids:
        repairs.insert(0, _as_end_token(checked, marker))
    _, message, evidence = next(fault for fault in chats[0].faults if fault.code == "turn-never-stops")
    has_model_files = template.stop_tokens.source != "eos_token"
    if not has_model_files:
        evidence += " The model's generation_config.json may name more, but there is none here."
    # Where the next role's marker stops generation, as in GLM, only a conversation's last answer lacks a stop.
    is_certain = has_model_files and chats[0].layout.answers[0] in chats[0].unstopped
    return Fault(message, evidence, repairs, severity=None if is_certain else "warning")


def _as_end_token(checked: CheckedTokenizer, marker: str) -> ProposedRepair:
    """Where the template writes `eos_token`, it goes on writing the former one."""
    options: Json = {"eos_token": marker}
    source, former = template_of(checked.tokenizer), checked.profile.roles.get("eos_token")
    if isinstance(source, str) and former and _END_VARIABLE.search(source):
        options["chat_template"] = _END_VARIABLE.sub(lambda _: json.dumps(former, ensure_ascii=False), source)
    return ProposedRepair(f"Set `eos_token` to {quoted(marker)}.", lambda: checked.tokenizer.with_options(**options))


@CHECKS.register(
    "marks-misplaced",
    order=301,
    severity="warning",
    example=Example("gpt2", [LoadOption("chat_template", _MARKS_ROUND_ALL)]),
    needs_template=True,
)
def marks_misplaced(checked: CheckedTokenizer) -> Fault | None:
    """The generation marks miss the assistant's answers, or hold the text of another role."""
    repair = _template_repair(checked, _MOVING_MARKS, with_generation_marks)
    return fault_in(checked.chats_with("marks-misplaced", TWO_EXCHANGES), "marks-misplaced", repair)


@CHECKS.register(
    "stop-token-not-learned",
    order=302,
    severity="error",
    example=Example("gpt2", [LoadOption("chat_template", _MARKS_TOO_SHORT)]),
    needs_template=True,
)
def stop_token_not_learned(checked: CheckedTokenizer) -> Fault | None:
    """The generation marks leave out the token that ends the assistant's turn."""
    repair = _template_repair(checked, _MOVING_MARKS, with_generation_marks)
    return fault_in(checked.chats_with("stop-token-not-learned", TWO_EXCHANGES), "stop-token-not-learned", repair)


@CHECKS.register("no-generation-marks", order=304, severity="warning", example=chatml(), needs_template=True)
def no_generation_marks(checked: CheckedTokenizer) -> Fault | None:
    """The chat template has no generation marks, so the library's assistant mask is all zeros."""
    description = "Add the marks round each answer and its end token. The rendered text stays the same."
    repair = _template_repair(checked, description, with_generation_marks)
    return fault_in(checked.chats_with("no-generation-marks", TWO_EXCHANGES), "no-generation-marks", repair)
