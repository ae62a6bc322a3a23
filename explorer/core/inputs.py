"""What a tokenizer is called with."""

from dataclasses import dataclass, field

from explorer.core.encodings import Json


@dataclass(frozen=True)
class Input:
    """A text, a pair of texts, a list of words or a conversation, with the call's options."""

    text: str = ""
    pair: str | None = None  # the second text
    words: tuple[str, ...] | None = None  # in place of `text`: a text that is split into words already
    messages: tuple[Json, ...] | None = field(default=None, hash=False)  # in place of `text`: a conversation
    add_special_tokens: bool = True  # a conversation gets only those that its chat template writes
    add_generation_prompt: bool = False
    max_length: int | None = None  # truncates

    @property
    def texts(self) -> list[str]:
        return [self.text] if self.pair is None else [self.text, self.pair]
