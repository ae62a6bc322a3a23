"""What the rule for a conversation's fault is. `chat` and `check` both run these rules."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from explorer.core.edits import AddedToken, Edit, LoadOption
from explorer.core.inputs import Conversation
from explorer.core.rules import Catalogue, Example, Rule
from explorer.features.chat.result import Chat
from explorer.probing.conversations import CHATML
from explorer.probing.findings import Finding, Severity

Ids = Mapping[str, list[int] | None]  # of the texts that `texts_to_encode` names
TURN_START, TURN_END = AddedToken("<|im_start|>", special=True), AddedToken("<|im_end|>", special=True)


@dataclass(frozen=True)
class ChatRule(Rule[Callable[[Chat, Ids], Finding | None]]):
    severity: Severity = "warning"
    at_worst: Severity | None = None  # in a data set, where the share of its conversations raises the severity
    samples: Sequence[Conversation] = ()  # those that `check` tries. With none, only the user's own can have the fault.


CHAT_FAULTS = Catalogue(ChatRule)


def make_chatml_example(*edits: Edit, **fields: object) -> Example:
    """Returns a sound chat tokenizer but for its lack of marks, and for these edits."""
    sound = [TURN_START, TURN_END, LoadOption("chat_template", CHATML), LoadOption("eos_token", TURN_END.content)]
    return replace(Example("gpt2", [*sound, *edits]), **fields)  # type: ignore[arg-type]
