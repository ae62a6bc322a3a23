"""What a cause's rule may look at."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from rapidfuzz.distance import Prefix

from explorer.core.aspects import IDS, Aspect
from explorer.core.encodings import STAGES, Encoding, Json
from explorer.core.files import Files
from explorer.core.wording import quoted
from explorer.engines.engine import Engine, Releases
from explorer.engines.protocol import Capability, GetStages, Profile
from explorer.engines.table import FILE
from explorer.features.compare.causes.changes import Change
from explorer.features.compare.causes.trials import Trial, TrialRunner
from explorer.tokenizer.value import Origin, Tokenizer, client, files_of, profile_of, setup_of


@dataclass(frozen=True)
class Disagreement:
    """Two engines that differ on a trial."""

    trial: Trial
    engines: tuple[Engine, Engine]
    pair: tuple[Encoding, Encoding]
    runner: TrialRunner
    aspect: Aspect

    @property
    def text(self) -> str:
        return " ".join(self.pair[0].texts)

    @property
    def original(self) -> Tokenizer:
        """Returns the user's tokenizer, before any experiment."""
        return self.runner.original.tokenizer

    @property
    def profile(self) -> Profile:
        return profile_of(self.original)

    @property
    def spelling(self) -> str:
        return self.profile.spelling

    @property
    def options(self) -> Json:
        return setup_of(self.trial.tokenizer).options

    @property
    def stored_stages(self) -> Json:
        """Returns the stages that tokenizer.json holds, which need not be those that an engine runs."""
        return {name: self.stored[name] for name in STAGES} if self.stored else {}

    @property
    def stored(self) -> Json:
        """tokenizer.json without its vocabulary and merges; empty if there is no such file."""
        return _stored(files_of(self.trial.tokenizer))

    def stages_of(self, encoding: Encoding) -> Json:
        """Returns the stages that this engine runs; none for a slow one."""
        return running_stages(self.trial.tokenizer, self.engine_of(encoding), self.trial.tokenizer != self.original)

    @property
    def file_stages(self) -> Json:
        """Returns the stages of tokenizer.json, with the edits."""
        return running_stages(self.trial.tokenizer, FILE, self.trial.tokenizer != self.original) if self.stored else {}

    @property
    def first_difference(self) -> str:
        """Says what differs: the first few tokens, or the last ones if an encoding only goes on further."""
        if self.aspect is not IDS:
            return f"the {self.aspect.noun}"
        first, second = self.pair
        start = Prefix.similarity(first.ids, second.ids)
        is_inside_both = start < min(len(first.ids), len(second.ids))
        pieces = first.pieces[start : start + 3] if is_inside_both else first.pieces[-2:]
        return quoted(b"".join(piece.data for piece in pieces).decode(errors="ignore"))

    @property
    def renderers_differ(self) -> bool:
        """Tells whether a runtime's own renderer wrote another prompt, which no step of a tokenizer can account for."""
        has_runtime = any(engine.program for engine in self.engines)
        return has_runtime and self.trial.input.messages is not None and self.pair[0].text != self.pair[1].text

    def is_unmoved(self, encoding: Encoding, change: Change) -> bool:
        """Says whether this engine gives the same ids with that change."""
        after = self.runner.run(change.apply(self.trial), [self.engine_of(encoding)])
        return after is not None and after[0].ids == encoding.ids

    @property
    def texts(self) -> list[str]:
        """Returns the texts that an engine encodes each by itself."""
        return list(self.pair[0].words or self.pair[0].texts)

    def engine_of(self, encoding: Encoding) -> Engine:
        return self.engines[0] if encoding is self.pair[0] else self.engines[1]

    def is_from(self, encoding: Encoding, *releases: Releases) -> bool:
        return any(self.engine_of(encoding) in some for some in releases)

    def setting(self, name: str) -> Any:
        """Returns a load option, or else what tokenizer_config.json says."""
        return self.options.get(name, self._config.get(name))

    @cached_property
    def _config(self) -> Json:
        return files_of(self.original).json("tokenizer_config.json")

    @cached_property
    def tokens(self) -> list[Json]:
        """Returns the added and special tokens that the text holds, or that an engine found in it."""
        found = {piece.id for encoding in self.pair for piece in encoding.pieces if not piece.automatic}
        text = self.text.lower()
        return [
            token | self.flags_given(token)
            for token in self.profile.added
            if token["id"] in found or token["content"].lower() in text
        ]

    def was_added(self, token: Json) -> bool:
        return token["content"] in setup_of(self.trial.tokenizer).tokens

    def flags_given(self, token: Json) -> dict[str, bool]:
        """Returns the flags that an edit sets on this token."""
        added = setup_of(self.trial.tokenizer).tokens.get(token["content"])
        return added.flags if added else {}

    def neighbours(self, token: Json) -> list[tuple[str, str]]:
        """Returns the characters before and after each place where the token stands; '' at an end of the text."""
        parts = self.text.lower().split(token["content"].lower())
        return [(left[-1:], right[:1]) for left, right in pairwise(parts)]


@lru_cache(maxsize=4)
def _stored(files: Files) -> Json:
    if "tokenizer.json" not in files:
        return {}
    pipeline = files.json("tokenizer.json")
    model = {key: value for key, value in pipeline["model"].items() if key not in ("vocab", "merges")}
    # The library fills in the settings that an old file leaves out.
    stages = client(Tokenizer(files, Origin("")), FILE).ask(GetStages())
    return pipeline | stages | {"model": model}


@lru_cache(maxsize=16)
def running_stages(tokenizer: Tokenizer, engine: Engine, is_trial: bool) -> Json:
    """Returns the stages that the engine runs. A slow class, or a library with steps of its own, has none."""
    if not engine.can(Capability.PIPELINE):
        reads_file = engine.library in ("tokenizers", "transformers.js") and "tokenizer.json" in files_of(tokenizer)
        return running_stages(tokenizer, FILE, is_trial) if reads_file else {}
    return client(tokenizer, engine, is_trial=is_trial).ask(GetStages())


def matches(encoding: Encoding, token: Json) -> int:
    """Counts how often the engine found this token in the text."""
    return sum(piece.id == token["id"] and not piece.automatic for piece in encoding.pieces)


def surrounding_ids(encoding: Encoding) -> tuple[list[int], list[int]]:
    """Returns the ids that add_special_tokens put before the text, and after it."""
    before, after = encoding.automatic
    return encoding.ids[:before], encoding.ids[len(encoding.ids) - after :]
