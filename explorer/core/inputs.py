"""What a tokenizer is called with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from explorer.core.encodings import Json

InputKind = Literal["text", "pair of texts", "list of words", "conversation"]


@dataclass(frozen=True)
class Input:
    """A text, a pair of texts, a list of words or a conversation, with the call's options."""

    text: str = ""
    pair: str | None = None  # the second text
    words: tuple[str, ...] | None = None  # in place of `text`: a text that is split into words already
    messages: tuple[Json, ...] | None = None  # in place of `text`: a conversation
    add_special_tokens: bool = True  # a conversation gets only those that its chat template writes
    add_generation_prompt: bool = False
    max_length: int | None = None  # truncates

    def __hash__(self) -> int:
        return hash((*self.parts, self.max_length))  # a message is a dict, which has no hash

    @property
    def kind(self) -> InputKind:
        if self.messages is not None:
            return "conversation"
        if self.words is not None:
            return "list of words"
        return "text" if self.pair is None else "pair of texts"

    @property
    def features(self) -> list[str]:
        """What sets it apart from a plain text."""
        features: list[str] = [] if self.kind == "text" else [self.kind]
        return features if self.max_length is None else [*features, "max_length"]

    @property
    def is_plain(self) -> bool:
        """One text, which is not truncated."""
        return self.pair is None and self.words is None and self.messages is None and self.max_length is None

    @property
    def texts(self) -> list[str]:
        return [self.text] if self.pair is None else [self.text, self.pair]

    @property
    def parts(self) -> list[str]:
        """All that the user wrote: the one or two texts, the words, or the messages' contents."""
        if self.messages is not None:
            return [message["content"] for message in self.messages if _has_text(message)]
        return self.texts if self.words is None else list(self.words)

    def with_parts(self, parts: Iterable[str]) -> "Input":
        """
        >>> Input("a", pair="b").with_parts(["c", "d"]).texts
        ['c', 'd']
        """
        new = iter(parts)
        if self.messages is not None:
            messages = [each | {"content": next(new)} if _has_text(each) else each for each in self.messages]
            return replace(self, messages=tuple(messages))
        if self.words is not None:
            return replace(self, words=tuple(new))
        return replace(self, text=next(new), pair=next(new, None))

    def changed(self, change: Callable[[str], str]) -> "Input":
        """With that change to each of its parts."""
        return self.with_parts(map(change, self.parts))

    @property
    def argument(self) -> str | list[str] | list[Json]:
        """What `encode` and `compare` take as `text`."""
        if self.messages is not None:
            return list(self.messages)
        return self.text if self.words is None else list(self.words)

    @property
    def options(self) -> Json:
        """Their other arguments, where those are not the defaults."""
        options: Json = {} if self.add_special_tokens else {"add_special_tokens": False}
        if self.pair is not None:
            options["pair"] = self.pair
        if self.max_length is not None:
            options["max_length"] = self.max_length
        return options


@dataclass(frozen=True)
class Conversation:
    """What a chat template is given."""

    messages: list[Json]
    tools: list[Json] | None = None
    add_generation_prompt: bool = False


def _has_text(message: Json) -> bool:
    return isinstance(message.get("content"), str)
