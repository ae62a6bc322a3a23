"""What a tokenizer's edits come to. This is what travels to a worker, so it needs only the standard library."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from explorer.core.encodings import Json

if TYPE_CHECKING:
    from typing import Self  # a worker may run in Python 3.10


class NewToken(NamedTuple):
    content: str
    special: bool
    flags: dict[str, bool]  # those that are set


@dataclass(frozen=True)
class Setup:
    """What a tokenizer's edits come to. Its fields stand in the order in which an engine applies them."""

    renamed: dict[str, str] = field(default_factory=dict)  # a worker is given files that have the new texts
    options: Json = field(default_factory=dict)  # for from_pretrained
    stages: dict[str, Json | None] = field(default_factory=dict)  # set on backend_tokenizer
    tokens: dict[str, NewToken] = field(default_factory=dict)  # for add_tokens, by their text
    decoding: Json = field(default_factory=dict)  # for every call of decode

    @classmethod
    def from_json(cls, fields: Json) -> "Self":
        tokens = {content: NewToken(*token) for content, token in fields.get("tokens", {}).items()}
        return replace(cls(**fields), tokens=tokens)

    def as_loaded(self) -> "Setup":
        """Returns the setup without what is done after `from_pretrained`."""
        return Setup(self.renamed, self.options)

    def token_calls(self) -> list[tuple[bool, list[NewToken]]]:
        """Returns the fewest calls of `add_tokens` that keep the order, each with its `special_tokens`.

        At each call the library indexes all its added tokens anew, so a call for each token would take quadratic time.
        """
        return [(special, list(run)) for special, run in groupby(self.tokens.values(), lambda token: token.special)]
