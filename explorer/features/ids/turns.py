"""The runs of ids at which a chat template passes the word, so that a row of ids alone shows who speaks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation
from explorer.features.chat import Chat, Templates, read_chats
from explorer.probing.conversations import TWO_EXCHANGES, WITH_TOOLS
from explorer.tokenizer.value import Tokenizer

ASSISTANT, OTHER = "assistant", "other"
_LONGEST_RUN = 8
_SAMPLES = (
    TWO_EXCHANGES,
    Conversation([{"role": "system", "content": "Answer briefly."}, *TWO_EXCHANGES.messages]),
    Conversation([*WITH_TOOLS.messages, *TWO_EXCHANGES.messages[2:]], WITH_TOOLS.tools),
)


@dataclass(frozen=True)
class TurnMarkers:
    openers: dict[tuple[int, ...], str] = field(default_factory=dict)  # each with who speaks after it
    first_ids: frozenset[int] = frozenset()  # with which a conversation starts
    answer_ends: frozenset[int] = frozenset()  # the added tokens that end an answer, or follow the last
    turn_ends: frozenset[int] = frozenset()  # and those that end any turn
    ends_last_answer: bool = False  # GLM leaves that to the next turn's marker


def find_turn_markers(tokenizer: Tokenizer) -> TurnMarkers:
    """Returns what the template's own sample conversations show. Without a template that works, it is empty."""
    try:
        results = read_chats(Templates(tokenizer), _SAMPLES, in_a_data_set=True)
    except ExplorerError:
        return TurnMarkers()
    # A turn whose text the template drops would lie between two others, and pass for a part of the next.
    written = (each for each in results if isinstance(each, Chat) and each.layout.places)
    chats = [each for each in written if all(field.message is None for field in each.layout.dropped)]
    speakers = [_list_next_speakers(chat) for chat in chats]

    def find_speakers(run: tuple[int, ...]) -> set[str | None]:
        return {
            following[at]
            for chat, following in zip(chats, speakers, strict=True)
            for at, each in enumerate(chat.ids)
            if each == run[0] and tuple(chat.ids[at : at + len(run)]) == run
        }

    openers = {}
    for chat, following in zip(chats, speakers, strict=True):
        for at, runs in _list_candidates(chat, following):
            if run := next((run for run in runs if find_speakers(run) == {following[at]}), None):
                openers[run] = str(following[at])
    answer_ends, turn_ends = set(), set()
    for chat in chats:
        added = chat.layout.template.added
        after = [[each for each in chat.ids[gap.start : gap.stop] if each in added] for gap in _list_gaps(chat)]
        answer_ends |= {*(added.keys() & chat.last_ids), *after[-1]}
        turn_ends |= {ids[0] for ids in after if ids}
    return TurnMarkers(
        openers if set(openers.values()) == {ASSISTANT, OTHER} else {},
        frozenset(chat.ids[0] for chat in chats),
        frozenset(answer_ends),
        frozenset(answer_ends | turn_ends),
        bool(chats) and all(answer_ends.intersection(chat.last_ids[-1:]) for chat in chats),
    )


def _list_gaps(chat: Chat) -> list[range]:
    """Returns the template's own tokens after each text of a message."""
    texts = [chat.layout.tokens_over(place.start, place.end) for place in chat.layout.places]
    return [range(own.stop, later.start) for own, later in pairwise([*texts, range(len(chat.ids), 0)])]


def _list_next_speakers(chat: Chat) -> list[str | None]:
    """Returns for each token of the template who speaks next, and None for the messages' own tokens."""
    speakers: list[str | None] = [None] * len(chat.ids)
    opening = range(chat.layout.tokens_over(chat.layout.places[0].start, len(chat.text)).start)
    for gap, place in zip([opening, *_list_gaps(chat)], chat.layout.places, strict=False):
        role = chat.conversation.messages[place.field.message or 0]["role"]
        speakers[gap.start : gap.stop] = [ASSISTANT if role == ASSISTANT else OTHER] * len(gap)
    return speakers


def _list_candidates(chat: Chat, speakers: list[str | None]) -> Iterator[tuple[int, list[tuple[int, ...]]]]:
    """Yields each position between two texts at which an opener may start, and the runs from there, shortest first."""
    in_answer = [*chat.layout.answer_mask, 0]
    for gap in _list_gaps(chat)[:-1]:
        solid = [at for at in gap if chat.piece(at).data.strip()]
        markers = [at for at in solid if chat.ids[at] in chat.layout.template.added]
        for at in markers:
            if speakers[at] == ASSISTANT or not in_answer[at + 1]:
                yield at, [tuple(chat.ids[at : end + 1]) for end in solid if at <= end < at + _LONGEST_RUN]
        # A label in plain words, such as `### User:`, counts only whole, since a part of it may stand in any text.
        label = [at for at in solid if not in_answer[at]]
        if label and not set(label).intersection(markers):
            yield label[0], [tuple(chat.ids[label[0] : label[-1] + 1])]
