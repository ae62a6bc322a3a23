"""One tokenizer's chat template, and what stands between a conversation's texts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from explorer.core.arguments import for_python
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation
from explorer.engines.protocol import RenderChats, RenderedChats
from explorer.features.chat.contents import Place, WithSentinels, with_sentinels
from explorer.features.chat.samples import TWO_EXCHANGES
from explorer.features.chat.special_ids import automatic_start, role_id, stop_tokens
from explorer.tokenizer.value import Tokenizer, client, profile_of

MARKER = re.compile(r"<[^<>\s]+>|\[/?[A-Z_]+\]")  # as `<|im_end|>` and `[INST]` are spelled
_MARKER_OR_CHARACTER = re.compile(rf"{MARKER.pattern}|.", re.DOTALL)
_MOST_REMEMBERED = 1000


Source = str | dict[str, str]  # a tokenizer may have several templates, by name


def template_of(tokenizer: Tokenizer) -> Source | None:
    return profile_of(tokenizer).settings.get("chat_template") or None


class Template:
    """It remembers what it has learned by rendering, so that a data set is read at the template's own speed."""

    def __init__(self, tokenizer: Tokenizer, draft: Source | None = None) -> None:
        """A `draft` runs in place of the tokenizer's own template."""
        self.draft = draft
        self.tokenizer = tokenizer
        self.client = client(tokenizer)
        self.profile = profile_of(tokenizer)
        sources = draft or template_of(tokenizer)
        if not sources:
            advice = for_python("Set one with with_options(chat_template=...)", "Set one")
            raise ExplorerError(
                f"{tokenizer.name} has no chat template. {advice}, or load an instruction-tuned model's tokenizer, "
                "such as HuggingFaceTB/SmolLM2-135M-Instruct."
            )
        self.source = "\n".join(sources.values()) if isinstance(sources, dict) else str(sources)
        self.added: dict[int, Json] = {token["id"]: token for token in self.profile.added}
        self.added_ids: dict[str, int] = {token["content"]: token["id"] for token in self.profile.added}
        self.stripping = [token for token in self.profile.added if token["lstrip"] or token["rstrip"]]
        self.start_id, self.end_id = role_id(tokenizer, "bos_token"), role_id(tokenizer, "eos_token")
        self.stop_tokens = stop_tokens(tokenizer)
        self._left_over: dict[tuple[object, ...], int | None] = {}

    def render(self, conversations: Sequence[Conversation], *, encodes: bool = False) -> RenderedChats:
        reply = self.client.ask(RenderChats(list(conversations), encodes, self.draft))
        if reply.timeout:
            raise ExplorerError(reply.timeout)
        return reply

    def texts(self, conversations: Sequence[Conversation]) -> list[str | None]:
        """None stands for one that the template refuses."""
        return [None if chat.error else chat.text for chat in self.render(conversations).chats]

    @cached_property
    def automatic_start(self) -> list[int]:
        return automatic_start(self.tokenizer)

    @cached_property
    def end_marker(self) -> str | None:
        """The one that closes the assistant's turn in the middle of a conversation, if any does."""
        asked = with_sentinels(TWO_EXCHANGES, "")
        [rendered] = self.texts([asked.conversation])
        text, places = asked.places(rendered or "")
        if len(places) != len(TWO_EXCHANGES.messages):
            return None
        question, answer, following, _ = places
        gap = text[answer.end : following.start]
        if closing := MARKER.findall(gap[: self.length_before(asked, 2, gap) or 0]):
            return closing[-1]
        # gpt-oss closes its last turn with another marker than all the others.
        after_question, after_answer = MARKER.match(text, question.end), MARKER.match(gap)
        return after_answer[0] if after_question and after_answer and after_question[0] == after_answer[0] else None

    @cached_property
    def endings(self) -> re.Pattern[str]:
        """Finds what ends an answer: the end marker, or a token that stops generation."""
        stops = [*self.stop_tokens.ids, self.end_id]
        spelled = [self.end_marker, *(self.added[each]["content"] for each in stops if each in self.added)]
        return re.compile("|".join(map(re.escape, filter(None, spelled))) or "(?!)")

    def length_before(self, asked: WithSentinels, count: int, gap: str, *, prompted: bool = False) -> int | None:
        """How much of a gap between two texts is written for the first `count` messages, or for their prompt.

        None if the template refuses those alone. No more than their end is compared, since a template such as
        Qwen3's renders a turn differently once it is no longer the last.
        """
        messages = asked.conversation.messages
        roles = tuple(str(message["role"]) for message in messages[max(0, count - 2) : count + 1])
        key = (roles, prompted, re.sub(r"\d+", "0", gap))  # a tool call's numbers stand in the gap too
        if key not in self._left_over:
            if len(self._left_over) == _MOST_REMEMBERED:
                self._left_over.clear()
            ending = self.ending(asked, count, prompted)
            self._left_over[key] = None if ending is None else len(gap) - _shared_start(ending, gap)
        left_over = self._left_over[key]
        return None if left_over is None else max(0, len(gap) - left_over)

    def ending(self, asked: WithSentinels, count: int, prompted: bool) -> str | None:
        """What follows the last text, if only the first `count` messages are rendered."""
        first = replace(asked.conversation, messages=asked.conversation.messages[:count])
        [rendered] = self.texts([replace(first, add_generation_prompt=prompted)])
        if rendered is None:
            return None
        text, places = asked.places(rendered)
        return text[max([0, *(place.end for place in of_messages(places))]) :]

    @cached_property
    def generation_prompt(self) -> str:
        """What the template writes, after the user's turn has ended, to start the assistant's."""
        asked = with_sentinels(TWO_EXCHANGES, "")
        plain, prompted = (self.ending(asked, 1, each) or "" for each in (False, True))
        return prompted[_shared_start(plain, prompted) :]


def of_messages(places: list[Place]) -> list[Place]:
    return [place for place in places if place.field.message is not None]


def _shared_start(first: str, second: str) -> int:
    """Its length. It never ends inside a marker.

    >>> _shared_start("<|end|> <|eos|>", "<|end|> <|user|>")
    8
    """
    length = 0
    for ours, theirs in zip(_MARKER_OR_CHARACTER.finditer(first), _MARKER_OR_CHARACTER.finditer(second), strict=False):
        if ours[0] != theirs[0]:
            break
        length = ours.end()
    return length
