"""How many rows of a data set have each fault. Only the first example of each is kept."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from explorer.core import progress
from explorer.core.batches import batch_by_size
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation
from explorer.engines.parallel import overlapped
from explorer.features.chat.result import Chat
from explorer.features.chat.template import Templates
from explorer.features.chat.work import read_chats
from explorer.sources.conversations import ChatRow, Conversations

REFUSED, UNREADABLE = "chat-template-fails", "unreadable-row"
_BATCH_CHARACTERS = 200_000
_MOST_MESSAGES, _LONGEST_MESSAGE = 200, 2000
Results = list[Chat | ExplorerError]


class Occurrence(NamedTuple):
    where: str  # such as "row 7"
    conversation: Conversation


@dataclass
class Tally:
    max_length: int | None = None
    total: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # by the fault's code
    firsts: dict[str, Occurrence] = field(default_factory=dict)
    first_unreadable: ChatRow | None = None
    wholly_truncated: int = 0  # truncation leaves these no learned token at all
    ways: set[str] = field(default_factory=set)  # in which the rows are taken to be trained on
    messages: list[str] = field(default_factory=list)  # the first, on which the tokenizer's faults are weighed
    used_ids: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def add(self, row: ChatRow, results: Results) -> None:
        """Counts a row once for each fault, though a preference pair is two conversations."""
        self.total += 1
        if row.problem:
            self.counts[UNREADABLE] += 1
            self.first_unreadable = self.first_unreadable or row
            return
        self.ways.add(_describe_training(row.conversations))
        if len(self.messages) < _MOST_MESSAGES:
            contents = (message.get("content") for message in row.conversations[0].messages)
            self.messages += [each[:_LONGEST_MESSAGE] for each in contents if each and isinstance(each, str)]
        found: dict[str, Conversation] = {}
        for conversation, result in zip(row.conversations, results, strict=True):
            for code in [finding.code for finding in result.findings] if isinstance(result, Chat) else [REFUSED]:
                found.setdefault(code, conversation)
        for code, conversation in found.items():
            self.counts[code] += 1
            if code not in self.firsts:
                self.firsts[code] = Occurrence(row.where, conversation)
        chats = [result for result in results if isinstance(result, Chat)]
        self.used_ids.update(*(chat.ids for chat in chats))
        self.wholly_truncated += any(not chat.learned_and_kept and any(chat.mask) for chat in chats)


def _describe_training(conversations: list[Conversation]) -> str:
    first = conversations[0]
    if len(conversations) > 1:
        learned = "both answers of a pair count, and not their prompt"
    else:
        learned = "only the completion is learned" if first.unlearned else "only the assistant's answers are learned"
    return f"texts are joined with no template and end with `eos_token`, and {learned}" if first.is_plain else learned


def tally_chats(templates: Templates, rows: Conversations, max_length: int | None, variables: Json) -> Tally:
    def read(batch: list[ChatRow]) -> Iterable[tuple[ChatRow, Results]]:
        conversations = [each.with_defaults(variables) for row in batch for each in row.conversations]
        results = iter(read_chats(templates, conversations, max_length, in_a_data_set=True))
        return [(row, list(islice(results, len(row.conversations)))) for row in batch]

    found = Tally(max_length)
    batches = batch_by_size(rows, lambda row: len(repr(row)), _BATCH_CHARACTERS)
    with progress.phase("Reading the chats", unit="conversations") as advance:
        for results in overlapped(read, batches):
            for row, own in results:
                found.add(row, own)
            advance(found.total)
    found.notes = rows.notes
    return found
