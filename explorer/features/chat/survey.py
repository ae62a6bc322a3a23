"""How many conversations of a data set have each fault. Only the first example of each is kept."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation
from explorer.engines.parallel import overlapped
from explorer.features.chat.result import Chat
from explorer.features.chat.template import Template
from explorer.features.chat.work import read_chats
from explorer.sources.conversations import Conversations

REFUSED = "chat-template-fails"
_BATCH_CHARACTERS = 200_000


class Occurrence(NamedTuple):
    where: str  # such as "row 7"
    conversation: Conversation


@dataclass
class Survey:
    max_length: int | None = None
    total: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # by the fault's code
    firsts: dict[str, Occurrence] = field(default_factory=dict)
    wholly_truncated: int = 0  # truncation leaves these no learned token at all
    notes: list[str] = field(default_factory=list)

    def add(self, occurrence: Occurrence, result: Chat | ExplorerError) -> None:
        self.total += 1
        for code in [fault.code for fault in result.faults] if isinstance(result, Chat) else [REFUSED]:
            self.counts[code] += 1
            self.firsts.setdefault(code, occurrence)
        if isinstance(result, Chat) and any(result.mask) and not result.learned_and_kept:
            self.wholly_truncated += 1


def survey(template: Template, conversations: Conversations, max_length: int | None) -> Survey:
    def read(batch: list[Occurrence]) -> Iterable[tuple[Occurrence, Chat | ExplorerError]]:
        return zip(batch, read_chats(template, [each.conversation for each in batch], max_length), strict=True)

    found = Survey(max_length)
    with progress.phase("Reading the chats", unit="conversations") as advance:
        for results in overlapped(read, _batches(Occurrence(*each) for each in conversations)):
            for occurrence, result in results:
                found.add(occurrence, result)
            advance(found.total)
    found.notes = conversations.notes
    return found


def _batches(occurrences: Iterable[Occurrence]) -> Iterator[list[Occurrence]]:
    batch: list[Occurrence] = []
    size = 0
    for each in occurrences:
        batch.append(each)
        size += len(repr(each.conversation))
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
