"""What a check is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from explorer.core.encodings import Encoding, Json
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.inputs import Input
from explorer.core.wording import quoted
from explorer.engines.protocol import RenderChat
from explorer.engines.table import FILE
from explorer.formats.definition import Definition
from explorer.formats.folder import pipeline_bytes
from explorer.formats.pipeline import added_token, model_type, model_vocabulary, vocabulary
from explorer.tokenizer.rebuild import definition_of, rebuild
from explorer.tokenizer.value import Origin, Tokenizer, client, files_of, profile_of

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Repair:
    description: str
    make: Callable[[], Tokenizer]
    optional: bool = False  # it has a price that the fault may not be worth, so it is never applied unasked


@dataclass(frozen=True)
class Fault:
    message: str
    evidence: str
    repair: Repair | None = None
    severity: Severity | None = None  # where this case is milder than the check's own


class Subject:
    """A tokenizer under examination. Its views are worked out once, and shared by the checks."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.profile = profile_of(tokenizer)

    @cached_property
    def pipeline(self) -> Json:
        """tokenizer.json with the edits worked in: what an export would write."""
        return definition_of(self.tokenizer).pipeline

    @cached_property
    def stored(self) -> Json:
        """tokenizer.json as it is on disk, before any library has tidied it; empty if there is none."""
        return files_of(self.tokenizer).json("tokenizer.json")

    @cached_property
    def config(self) -> Json:
        return files_of(self.tokenizer).json("tokenizer_config.json")

    @cached_property
    def entries(self) -> dict[str, int]:
        """The model's own vocabulary."""
        return model_vocabulary(self.pipeline["model"])

    @cached_property
    def ids(self) -> dict[str, int]:
        return vocabulary(self.pipeline)

    @cached_property
    def tokens(self) -> dict[int, str]:
        return {token_id: token for token, token_id in self.ids.items()}

    @cached_property
    def as_file(self) -> Tokenizer:
        """For the `file` engine: the pipeline with no class to rebuild any of it."""
        files = Files({"tokenizer.json": pipeline_bytes(self.pipeline)})
        return Tokenizer(files, Origin(self.tokenizer.name))

    @cached_property
    def chat(self) -> Json:
        """The ids of a chat of one message, or the template's error; empty if there is no template."""
        templates = self.profile.settings.get("chat_template")
        if not templates:
            return {}
        chosen = templates.get("default", next(iter(templates.values()))) if isinstance(templates, dict) else None
        running = client(self.tokenizer)
        try:
            text = running.ask(RenderChat([{"role": "user", "content": "Hello"}], False, 200, chosen))
            with_specials, bare = running.encode([Input(text), Input(text, add_special_tokens=False)])
        except ExplorerError as error:
            return {"error": str(error)}
        return {"ids": with_specials.ids, "bare_ids": bare.ids}

    def encode(self, text: str) -> Encoding:
        return client(self.tokenizer).encode_texts([text], False)[0]

    def encode_as_file(self, text: str) -> Encoding:
        return client(self.as_file, FILE).encode_texts([text], False)[0]

    def rewrite(self, description: str, change: Callable[[Definition], object], optional: bool = False) -> Repair:
        """A repair that changes a copy of the definition in place, and writes every file anew from it."""

        def make() -> Tokenizer:
            draft = definition_of(self.tokenizer)
            change(draft)
            return rebuild(self.tokenizer, draft)

        return Repair(description, make, optional)


def append_entries(draft: Definition, tokens: Iterable[str]) -> None:
    """Give each new token the next id in the model's own vocabulary. No other id moves."""
    model = draft.pipeline["model"]
    known = model_vocabulary(model)
    # Added tokens take the ids after the model's on loading, so they must join it to stay where they are.
    added = {t["content"]: t["id"] for t in draft.pipeline["added_tokens"] if t["content"] not in known}
    new = [token for token in tokens if token not in known and token not in added]
    first = max([*known.values(), *added.values()], default=-1) + 1
    if model_type(model) == "Unigram":
        rarest = min((score for _, score in model["vocab"]), default=0.0)
        model["vocab"] += [[token, rarest] for token in (*added, *new)]
    else:
        model["vocab"] |= added | {token: first + at for at, token in enumerate(new)}
    drop_sentencepiece_model(draft)


def drop_sentencepiece_model(draft: Definition) -> None:
    for name in draft.sentencepiece_models:
        del draft.kept_files[name]


def register_special(draft: Definition, token: str) -> None:
    added, ids = draft.pipeline["added_tokens"], vocabulary(draft.pipeline)
    if all(known["content"] != token for known in added):
        added.append(added_token(token, ids.get(token, max(ids.values(), default=-1) + 1)))
        added.sort(key=lambda known: known["id"])


def some(tokens: Iterable[str], most: int = 6) -> str:
    """['a', 'b', 'c'], 2 -> '`a` `b` and 1 more'"""
    everything = list(tokens)
    shown = " ".join(quoted(token) for token in everything[:most])
    return f"{shown} and {len(everything) - most:,} more" if len(everything) > most else shown or "nothing"


def gives(encoding: Encoding) -> str:
    return f"{quoted(encoding.text)} gives {some((piece.text for piece in encoding.pieces), 10)}."


def comes_back(encoding: Encoding) -> str:
    return f"{quoted(encoding.text, 60)} comes back as {quoted(encoding.decoded, 60)}."
