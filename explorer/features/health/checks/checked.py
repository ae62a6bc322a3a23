"""What a check is given."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from explorer.core.encodings import Encoding, Json
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.inputs import Input
from explorer.engines.protocol import RenderChat
from explorer.engines.table import FILE
from explorer.features.health.checks.repairs import ProposedRepair
from explorer.features.health.checks.upgrade import Upgrade, last_releases_of_4, upgrade_of
from explorer.formats.definition import Definition
from explorer.formats.folder import pipeline_bytes
from explorer.formats.pipeline import merge_pairs, model_vocabulary, vocabulary
from explorer.tokenizer.rebuild import definition_of, rebuild
from explorer.tokenizer.value import Origin, Tokenizer, client, files_of, profile_of

BRACKETED = re.compile(r"<.+>|\[.+\]")  # as special and spare tokens are spelled


@dataclass(frozen=True)
class EncodedChat:
    """A chat of one message, as the template writes it. It has no ids if there is no template, or if that fails."""

    ids: list[int] = field(default_factory=list)
    bare_ids: list[int] = field(default_factory=list)  # with add_special_tokens=False
    error: str | None = None


class CheckedTokenizer:
    """A tokenizer with the facts that checks ask about. Each is worked out once, and shared by all checks."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.profile = profile_of(tokenizer)
        self.has_pipeline = self.profile.model != "Python"
        self.has_release_4 = all(engine.installed for engine in last_releases_of_4())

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
    def in_merges(self) -> set[str]:
        """The entries that a merge takes or makes."""
        return {part for left, right in merge_pairs(self.pipeline["model"]) for part in (left, right, left + right)}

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
    def upgrade(self) -> Upgrade | None:
        """None unless both transformers 4.57 and 5 are installed and load it."""
        return upgrade_of(self.tokenizer) if self.has_release_4 else None

    @cached_property
    def chat(self) -> EncodedChat:
        templates = self.profile.settings.get("chat_template")
        if not templates:
            return EncodedChat()
        chosen = None
        if isinstance(templates, dict):
            chosen = templates.get("default", next(iter(templates.values())))
        messages = [{"role": "user", "content": "Hello"}]
        running = client(self.tokenizer)
        try:
            text = running.ask(RenderChat(messages, add_generation_prompt=False, longest=200, template=chosen))
            with_specials, bare = running.encode([Input(text), Input(text, add_special_tokens=False)])
        except ExplorerError as error:
            return EncodedChat(error=str(error))
        return EncodedChat(with_specials.ids, bare.ids)

    def encode_ids(self, texts: Iterable[str]) -> list[list[int] | None]:
        """With no special tokens around them. None stands for a text on which the library raises."""
        return client(self.tokenizer).ids(texts, False)

    def encode_ids_as_file(self, texts: Iterable[str]) -> list[list[int] | None]:
        return client(self.as_file, FILE).ids(texts, False)

    def encode(self, text: str) -> Encoding:
        return client(self.tokenizer).encode_texts([text], False)[0]

    def encode_as_file(self, text: str) -> Encoding:
        return client(self.as_file, FILE).encode_texts([text], False)[0]

    def rewrite(
        self, description: str, change: Callable[[Definition], object], optional: bool = False
    ) -> ProposedRepair:
        """A repair that changes a copy of the definition in place, and writes every file anew from it."""

        def make() -> Tokenizer:
            draft = definition_of(self.tokenizer)
            change(draft)
            return rebuild(self.tokenizer, draft)

        return ProposedRepair(description, make, optional)
