"""One tokenizer's chat template, and what stands between a conversation's texts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation
from explorer.core.wording import for_python
from explorer.engines.protocol import RenderChats, RenderedChats
from explorer.features.chat.contents import MARKER, Place, WithSentinels, with_sentinels
from explorer.probing.conversations import TWO_EXCHANGES
from explorer.tokenizer.special_ids import automatic_start, role_id, stop_tokens
from explorer.tokenizer.value import Tokenizer, client, files_of, profile_of

_MARKER_OR_CHARACTER = re.compile(rf"{MARKER.pattern}|.", re.DOTALL)
_DIGITS = re.compile(r"\d+")
_MOST_REMEMBERED = 1000
_LONGEST_SWITCH = 20  # characters; a longer value is text to write, and changes no turn's shape
# A trainer joins a prompt and a completion that are texts, and ends them with `eos_token`.
_JOINED = (
    "{% for m in messages %}{{ m.content }}{% endfor %}"
    "{% if messages[-1].role == 'assistant' and not messages[-1].content.endswith(eos_token | default('')) %}"
    "{{ eos_token }}{% endif %}"
)

Source = str | dict[str, str]  # a tokenizer may have several templates, by name


def template_of(tokenizer: Tokenizer) -> Source | None:
    return profile_of(tokenizer).settings.get("chat_template") or None


class Template:
    """It remembers what it has learned by rendering, so that a data set is read at the template's own speed."""

    def __init__(self, tokenizer: Tokenizer, draft: Source | None = None, variables: Json | None = None) -> None:
        """A `draft` runs in place of the tokenizer's own template. Its turns are studied under these `variables`."""
        self._sample = with_sentinels(TWO_EXCHANGES.with_defaults(variables or {}), "")
        self.draft = draft
        self.tokenizer = tokenizer
        self.client = client(tokenizer)
        self.profile = profile_of(tokenizer)
        sources = draft or template_of(tokenizer)
        if not sources:
            raise _explain_no_template(tokenizer)
        self.source = "\n".join(sources.values()) if isinstance(sources, dict) else str(sources)
        self.added: dict[int, Json] = {token["id"]: token for token in self.profile.added}
        self.added_ids: dict[str, int] = {token["content"]: token["id"] for token in self.profile.added}
        self.stripping = [token for token in self.profile.added if token["lstrip"] or token["rstrip"]]
        self.start_id, self.end_id = role_id(tokenizer, "bos_token"), role_id(tokenizer, "eos_token")
        self.stop_tokens = stop_tokens(tokenizer)
        self._endings: dict[tuple[object, ...], tuple[int, str] | None] = {}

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
        """Returns the one that closes the assistant's turn in the middle of a conversation, if any does."""
        if not self._sample_gaps:
            return None
        after_question, after_answer, *_ = self._sample_gaps
        closing = MARKER.findall(after_answer[: self.length_before(self._sample, 2, after_answer) or 0])
        if closing:
            return next((each for each in closing if self.added_ids.get(each) in self.stop_tokens.ids), closing[-1])
        marker = MARKER.match(after_answer)
        return marker[0] if marker and after_question.startswith(marker[0]) else None

    @cached_property
    def stops_only_the_last_turn(self) -> bool:
        """Tells whether a stop token closes only the last answer, as gpt-oss has it on purpose."""
        last = MARKER.match(self._sample_gaps[-1]) if self.end_marker else None
        return bool(last and last[0] != self.end_marker and self.added_ids.get(last[0]) in self.stop_tokens.ids)

    @cached_property
    def _sample_gaps(self) -> list[str]:
        """Returns what follows each of the texts of two exchanges. Empty if the template does not write all four."""
        [rendered] = self.texts([self._sample.conversation])
        text, places = self._sample.places(rendered or "")
        if len(places) != len(TWO_EXCHANGES.messages):
            return []
        ends = [*(place.start for place in places[1:]), len(text)]
        return [text[place.end : end] for place, end in zip(places, ends, strict=True)]

    @cached_property
    def endings(self) -> re.Pattern[str]:
        """Finds what ends an answer: the end marker, or a token that stops generation."""
        stops = [*self.stop_tokens.ids, self.end_id]
        spelled = [self.end_marker, *(self.added[each]["content"] for each in stops if each in self.added)]
        return re.compile("|".join(map(re.escape, filter(None, spelled))) or "(?!)")

    @cached_property
    def control_tokens(self) -> set[str]:
        """Returns the added tokens that have a role, stop generation or stand between any two turns."""
        between = "".join(self._sample_gaps[1:2])  # from an answer's end to a question
        stops = (self.added[each]["content"] for each in self.stop_tokens.ids if each in self.added)
        return {*self.profile.roles.values(), *stops, *(each for each in self.added_ids if each in between)}

    def length_before(self, asked: WithSentinels, count: int, gap: str, *, prompted: bool = False) -> int | None:
        """Returns how much of a gap between two texts is written for the first `count` messages, or for their prompt.

        None if the template refuses those alone. No more than their end is compared, since a template such as
        Qwen3's renders a turn differently once it is no longer the last.
        """
        compared = self._compare_ending(asked, count, gap, prompted)
        return None if compared is None else max(0, len(gap) - compared[0])

    def unwritten_prompt(self, asked: WithSentinels, count: int, gap: str) -> str:
        """Returns the end of the prompt after `count` messages that the gap before their answer does not have."""
        compared = self._compare_ending(asked, count, gap, True)
        return compared[1] if compared else ""

    def _compare_ending(self, asked: WithSentinels, count: int, gap: str, prompted: bool) -> tuple[int, str] | None:
        """Returns how much of the gap is left after the start that it shares with the ending, and what of that is."""
        messages = asked.conversation.messages
        roles = tuple(str(message["role"]) for message in messages[max(0, count - 2) : count + 1])
        key = (roles, prompted, _DIGITS.sub("0", gap))  # a tool call's numbers stand in the gap too
        remembered = self._endings  # other threads use it too, so a full one is replaced and not emptied
        if key not in remembered:
            if len(remembered) >= _MOST_REMEMBERED:
                self._endings = {}
            ending = self.ending(asked, count, prompted)
            shared = _shared_start(ending or "", gap)
            remembered[key] = None if ending is None else (len(gap) - shared, ending[shared:])
        return remembered[key]

    def ending(self, asked: WithSentinels, count: int, prompted: bool) -> str | None:
        """Returns what follows the last text, if only the first `count` messages are rendered."""
        first = replace(asked.conversation, messages=asked.conversation.messages[:count])
        [rendered] = self.texts([replace(first, add_generation_prompt=prompted)])
        if rendered is None:
            return None
        text, places = asked.places(rendered)
        return text[max([0, *(place.end for place in of_messages(places))]) :]

    @cached_property
    def generation_prompt(self) -> str:
        """Returns what the template writes, after the user's turn has ended, to start the assistant's."""
        plain, prompted = (self.ending(self._sample, 1, each) or "" for each in (False, True))
        if plain != prompted or not self._sample_gaps:
            return prompted[_shared_start(plain, prompted) :]
        # It ignores `add_generation_prompt`, so this is read from a turn that has its answer.
        gap = self._sample_gaps[0]
        start = len(self.end_marker or "") if gap.startswith(self.end_marker or "\0") else _shared_start(plain, gap)
        return gap[start:].lstrip().rstrip(" ")


class Templates:
    """A tokenizer's template as it writes each kind of conversation, since a variable may change a turn's shape."""

    def __init__(self, tokenizer: Tokenizer, draft: Source | None = None) -> None:
        @lru_cache(maxsize=64)
        def make(is_plain: bool, switches: tuple[tuple[str, object], ...]) -> Template:
            return Template(tokenizer, _JOINED if is_plain else draft, dict(switches))

        self._make = make

    def find(self, conversation: Conversation) -> Template:
        variables = conversation.variables.items()
        switches = tuple((name, value) for name, value in variables if _is_switch(value))
        return self._make(conversation.is_plain, switches)


def _is_switch(value: object) -> bool:
    return not isinstance(value, list | dict) and len(str(value)) <= _LONGEST_SWITCH


def _explain_no_template(tokenizer: Tokenizer) -> ExplorerError:
    advice = for_python("Set one with with_options(chat_template=...)", "Set one")
    if "chat_template.json" in files_of(tokenizer):
        return ExplorerError(
            f"{tokenizer.name} has its chat template in chat_template.json, which a processor reads and a tokenizer "
            f"does not. {advice}, with the text under that file's key `chat_template`."
        )
    return ExplorerError(
        f"{tokenizer.name} has no chat template. {advice}, or load an instruction-tuned model's tokenizer, "
        "such as HuggingFaceTB/SmolLM2-135M-Instruct."
    )


def of_messages(places: list[Place]) -> list[Place]:
    """Returns the places in the messages' own turns. A tool's turn may repeat the name of the call that it answers."""
    found, calls = [], set()
    for place in places:
        if place.field.message is not None and id(place.field) not in calls:
            found.append(place)
            if place.field.kind == "tool call":
                calls.add(id(place.field))
    return found


def _shared_start(first: str, second: str) -> int:
    """Returns the length of the shared start, which never ends inside a marker.

    >>> _shared_start("<|end|> <|eos|>", "<|end|> <|user|>")
    8
    """
    length = 0
    for ours, theirs in zip(_MARKER_OR_CHARACTER.finditer(first), _MARKER_OR_CHARACTER.finditer(second), strict=False):
        if ours[0] != theirs[0]:
            break
        length = ours.end()
    return length
