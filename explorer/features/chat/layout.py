"""Which characters of a rendered conversation belong to which turn, and which the assistant is to learn."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from explorer.core.inputs import Conversation
from explorer.features.chat.contents import Field, Place, WithSentinels, dropped
from explorer.features.chat.template import Template, of_messages


class AssistantTurn(NamedTuple):
    """An assistant's turn, from the end of its generation prompt to the end of its end token."""

    message: int
    start: int
    end: int


@dataclass(frozen=True)
class Layout:
    template: Template
    conversation: Conversation
    asked: WithSentinels
    text: str
    all_places: list[Place]
    token_starts: Sequence[int]
    token_ends: Sequence[int]

    @cached_property
    def places(self) -> list[Place]:
        """Returns the places of the messages' texts. A tool's definition is no part of a turn."""
        return of_messages(self.all_places)

    @cached_property
    def dropped(self) -> list[Field]:
        return dropped(self.asked.fields, self.all_places, self.text)

    @cached_property
    def gaps(self) -> list[tuple[int, int]]:
        """Returns what the template wrote before each place, and after the last."""
        edges = [0, *(edge for place in self.places for edge in (place.start, place.end)), len(self.text)]
        return list(zip(edges[::2], edges[1::2], strict=True))

    @cached_property
    def answers(self) -> list[AssistantTurn]:
        """Returns the assistant's turns that are to be learned."""
        found = []
        for number, message in enumerate(self.conversation.messages):
            is_learned = message["role"] == "assistant" and number not in self.conversation.unlearned
            if is_learned and (start := self._answer_start(number)) is not None:
                found.append(AssistantTurn(number, start, self._answer_end(number, start)))
        return found

    @property
    def answer_mask(self) -> list[int]:
        """1 for each token of an answer."""
        mask = [0] * len(self.token_starts)
        for answer in (*self.answers, *self._continuations):
            tokens = self.tokens_over(answer.start, answer.end)
            mask[tokens.start : tokens.stop] = [1] * len(tokens)
        return mask

    def gap_before(self, message: int) -> tuple[int, int]:
        """Returns the gap in which that message's turn starts."""
        if own := self._places_of.get(message):
            return self.gaps[own[0]]
        earlier = [own[-1] for number, own in self._places_of.items() if number < message]
        return self.gaps[max(earlier, default=-1) + 1]

    def turn_start(self, message: int) -> int:
        start, end = self.gap_before(message)
        return start + (self.template.length_before(self.asked, message, self.text[start:end]) or 0)

    def marker_before(self, answer: AssistantTurn) -> tuple[int, int]:
        """Returns where the template's text stands that opens this answer."""
        start = self.turn_start(answer.message)
        if start >= answer.start:  # as in Mistral's template, where the user's `[/INST]` is all the prompt
            start, _ = self.gap_before(answer.message)
        return answer.start - len(self.text[start : answer.start].lstrip()), answer.start

    def tokens_over(self, start: int, end: int) -> range:
        """Returns those that overlap these characters, which is the rule by which the library makes its mask."""
        return range(bisect_right(self.token_ends, start), bisect_left(self.token_starts, end))

    @cached_property
    def _places_of(self) -> dict[int, list[int]]:
        """Returns the indices of each message's places, as far as no other message's text stands between them."""
        indices: dict[int, list[int]] = {}
        for message, run in self._runs:
            indices.setdefault(message, run)
        return indices

    @cached_property
    def _runs(self) -> list[tuple[int, list[int]]]:
        runs = groupby(range(len(self.places)), lambda index: self.places[index].field.message or 0)
        return [(message, list(run)) for message, run in runs]

    @property
    def _continuations(self) -> list[AssistantTurn]:
        """Returns what an answer says after its tools have replied, where Gemma 4 puts the text beside a call."""
        learned = {answer.message for answer in self.answers}
        found = []
        for message, run in self._runs:
            if message in learned and run is not self._places_of[message]:
                after, limit = self.gaps[run[-1] + 1]
                ending = self.template.endings.search(self.text, after, limit)
                found.append(AssistantTurn(message, self.places[run[0]].start, ending.end() if ending else after))
        return found

    def unwritten_prompt(self, message: int) -> str:
        """Returns the end of the generation prompt that the template leaves out once this answer follows it."""
        if self.conversation.is_plain or message not in self._places_of:
            return ""
        return self.template.unwritten_prompt(self.asked, message, self.text[slice(*self.gap_before(message))])

    def _answer_start(self, message: int) -> int | None:
        """Returns where the answer starts, or None if the template wrote no turn for it."""
        if self.conversation.is_plain:
            return len(self.conversation.messages[0]["content"])
        start, end = self.gap_before(message)
        gap, prompt = self.text[start:end], self.template.generation_prompt
        length = self.template.length_before(self.asked, message, gap, prompted=True)
        if length is None:  # a conversation that starts with the assistant has no prompt
            length = gap.rfind(prompt) + len(prompt) if prompt and prompt in gap else len(gap.rstrip(" "))
        elif gap[length:].lstrip().startswith(prompt) and prompt and not gap[:length].endswith(prompt):
            length = gap.index(prompt, length) + len(prompt)  # the template ignores `add_generation_prompt`
        is_written = message in self._places_of or start + length < self.turn_start(message + 1)
        return start + length if is_written else None

    def _answer_end(self, message: int, start: int) -> int:
        own = self._places_of.get(message)
        after, limit = self.gaps[own[-1] + 1] if own else (start, self.gap_before(message)[1])
        if ending := self.template.endings.search(self.text, after, limit):
            return ending.end()
        return after + len(self.text[after : self.turn_start(message + 1)].rstrip())

    @cached_property
    def turns(self) -> list[tuple[str, range]]:
        """Returns each role with its tokens. What belongs to no message has the role "template" or "prompt"."""
        roles = [str(message["role"]) for message in self.conversation.messages]
        starts = [0, *map(self.turn_start, range(1, len(roles) + 1))]
        for answer in self.answers:
            starts[answer.message + 1] = max(starts[answer.message + 1], answer.end)
        roles.append("prompt" if self.conversation.add_generation_prompt else "template")
        # A default system prompt is a turn that no message stands for.
        opening, marker = self.text[: self.gaps[0][1]], self.template.end_marker
        if marker and marker in opening and 0 in self._places_of:
            roles.insert(0, "template")
            starts.insert(1, len(opening) - len(opening.rpartition(marker)[2].lstrip()))
        edges = [0]
        for start in starts[1:]:
            edges.append(max(edges[-1], bisect_left(self.token_starts, start)))
        spans = [range(*pair) for pair in pairwise([*edges, len(self.token_starts)])]
        return [(role, span) for role, span in zip(roles, spans, strict=True) if span]
