"""What a catalogue entry may look at, and what it hands back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Literal

from explorer.core.encodings import Encoding, Json
from explorer.features.compare.causes.trials import Change, Lab, Trial
from explorer.tokenizer.value import Profile, Tokenizer

Affects = Literal["ids", "decoded"]


@dataclass(frozen=True)
class Suspicion:
    """It becomes a cause only if one of its experiments makes the difference go."""

    explanation: str
    experiments: Sequence[Change]  # the sharpest first; the others are for where it cannot be run
    remedies: Sequence[Change] = ()


@dataclass(frozen=True)
class Scene:
    """Two engines that differ on a trial."""

    trial: Trial
    pair: tuple[Encoding, Encoding]
    original: Tokenizer  # the user's, before any experiment
    lab: Lab

    @property
    def text(self) -> str:
        return self.trial.text

    @property
    def profile(self) -> Profile:
        return self.original.profile

    @property
    def spelling(self) -> str:
        return self.profile.spelling

    def sides(self, *engines: str) -> Iterator[tuple[Encoding, Encoding]]:
        """(that one, the other), if just one of the two is among these. 'slow' and '4.33' name several."""
        first, second = (any(name in (e.engine, *e.engine.split("-")) for name in engines) for e in self.pair)
        if first != second:
            yield self.pair if first else self.pair[::-1]

    def has(self, engine: str) -> bool:
        return any(encoding.engine == engine for encoding in self.pair)

    def setting(self, name: str) -> Any:
        """A load option, or else what tokenizer_config.json says."""
        return self.trial.tokenizer.options.get(name, self._config.get(name))

    @cached_property
    def _config(self) -> Json:
        return self.original.files.json("tokenizer_config.json")

    @property
    def stored_stages(self) -> Json:
        """The stages that tokenizer.json holds, which need not be those that an engine runs."""
        return _stored_stages(self.original.unedited)

    @cached_property
    def tokens(self) -> list[Json]:
        """The added and special tokens that the text holds, or that an engine found in it."""
        found = {piece.id for encoding in self.pair for piece in encoding.pieces if not piece.automatic}
        text = self.text.lower()
        edits = {token.content: token.flags for token in self.trial.tokenizer.added}
        return [
            token | edits.get(token["content"], {})
            for token in self.profile.added
            if token["id"] in found or token["content"].lower() in text
        ]

    def neighbours(self, token: Json) -> list[tuple[str, str]]:
        """The characters before and after each place where the token stands; '' at an end of the text."""
        parts = self.text.lower().split(token["content"].lower())
        return [(left[-1:], right[:1]) for left, right in pairwise(parts)]

    def was_added(self, token: Json) -> bool:
        return any(added.content == token["content"] for added in self.trial.tokenizer.added)


@lru_cache(maxsize=4)
def _stored_stages(tokenizer: Tokenizer) -> Json:
    return tokenizer.run("file", "basic.profile")["stages"] if "tokenizer.json" in tokenizer.files else {}


def matches(encoding: Encoding, token: Json) -> int:
    """How often the engine found this token in the text."""
    return sum(piece.id == token["id"] and not piece.automatic for piece in encoding.pieces)


def surrounding_ids(encoding: Encoding) -> tuple[list[int], list[int]]:
    before, after = encoding.automatic
    return encoding.ids[:before], encoding.ids[len(encoding.ids) - after :]


@dataclass(frozen=True)
class Mechanism:
    affects: Affects
    suspect: Callable[[Scene], Iterator[Suspicion]]

    @property
    def kind(self) -> str:
        return self.suspect.__name__.replace("_", "-")

    @property
    def summary(self) -> str:
        return " ".join((self.suspect.__doc__ or "").split())
