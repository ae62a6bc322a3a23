"""What the rule for a conversation's fault is, and what the rules share. `chat` and `check` both run them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from explorer.core.edits import AddedToken, Edit, LoadOption
from explorer.core.encodings import Json
from explorer.core.inputs import Conversation
from explorer.core.rules import Catalogue, Example, Rule
from explorer.core.wording import first_few, quoted
from explorer.features.chat.result import Chat
from explorer.probing.conversations import CHATML, TWO_EXCHANGES
from explorer.probing.findings import Finding, Severity

Ids = Mapping[str, list[int] | None]  # of the texts that `texts_to_encode` names
TURN_START, TURN_END = AddedToken("<|im_start|>", special=True), AddedToken("<|im_end|>", special=True)
QUESTION, ANSWER = TWO_EXCHANGES.messages[:2]


@dataclass(frozen=True)
class ChatRule(Rule[Callable[[Chat, Ids], Finding | None]]):
    severity: Severity = "warning"
    at_worst: Severity | None = None  # in a data set, where the share of its conversations raises the severity
    samples: Sequence[Conversation] = ()  # those that `check` tries. With none, only the user's own can have the fault.
    in_data_sets: bool = True  # False: it renders a conversation again for each turn, which a data set cannot afford


CHAT_FAULTS = Catalogue(ChatRule)


def make_chatml_example(*edits: Edit, **fields: object) -> Example:
    """Returns a sound chat tokenizer but for its lack of marks, and for these edits."""
    sound = [TURN_START, TURN_END, LoadOption("chat_template", CHATML), LoadOption("eos_token", TURN_END.content)]
    return replace(Example("gpt2", [*sound, *edits]), **fields)  # type: ignore[arg-type]


def make_example_with(*messages: Json, **options: object) -> Example:
    return make_chatml_example(call={"chats": [list(messages)], **options}, has_fix=False)


def name_message(chat: Chat, number: int) -> str:
    return f"message {number + 1} ({quoted(str(chat.conversation.messages[number]['role']), 20)})"


def quote_tokens(chat: Chat, positions: Iterable[int]) -> str:
    return first_few((quoted(chat.piece(at).text) for at in positions), 10)
