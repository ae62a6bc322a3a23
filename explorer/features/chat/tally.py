"""How many conversations of a data set have each fault. Only the first example of each is kept."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from explorer.core import progress
from explorer.core.batches import batch_by_size
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation
from explorer.engines.parallel import overlapped
from explorer.features.chat.result import Chat
from explorer.features.chat.template import Template
from explorer.features.chat.work import read_chats
from explorer.sources.conversations import Conversations

REFUSED = "chat-template-fails"
_BATCH_CHARACTERS = 200_000
_MOST_MESSAGES, _LONGEST_MESSAGE = 200, 2000


class Occurrence(NamedTuple):
    where: str  # such as "row 7"
    conversation: Conversation


@dataclass
class Tally:
    max_length: int | None = None
    total: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # by the fault's code
    firsts: dict[str, Occurrence] = field(default_factory=dict)
    wholly_truncated: int = 0  # truncation leaves these no learned token at all
    messages: list[str] = field(default_factory=list)  # the first, on which the tokenizer's faults are weighed
    notes: list[str] = field(default_factory=list)

    def add(self, occurrence: Occurrence, result: Chat | ExplorerError) -> None:
        self.total += 1
        if len(self.messages) < _MOST_MESSAGES:
            contents = (message.get("content") for message in occurrence.conversation.messages)
            self.messages += [each[:_LONGEST_MESSAGE] for each in contents if each and isinstance(each, str)]
        for code in [finding.code for finding in result.findings] if isinstance(result, Chat) else [REFUSED]:
            self.counts[code] += 1
            self.firsts.setdefault(code, occurrence)
        if isinstance(result, Chat) and any(result.mask) and not result.learned_and_kept:
            self.wholly_truncated += 1


def tally_chats(template: Template, conversations: Conversations, max_length: int | None) -> Tally:
    def read(batch: list[Occurrence]) -> Iterable[tuple[Occurrence, Chat | ExplorerError]]:
        return zip(batch, read_chats(template, [each.conversation for each in batch], max_length), strict=True)

    found = Tally(max_length)
    occurrences = (Occurrence(*each) for each in conversations)
    batches = batch_by_size(occurrences, lambda each: len(repr(each.conversation)), _BATCH_CHARACTERS)
    with progress.phase("Reading the chats", unit="conversations") as advance:
        for results in overlapped(read, batches):
            for occurrence, result in results:
                found.add(occurrence, result)
            advance(found.total)
    found.notes = conversations.notes
    return found
