"""What a check is given."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from explorer.core.aspects import DECODED, IDS
from explorer.core.encodings import Encoding, Json
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.inputs import Conversation, Input
from explorer.engines.client import Answer
from explorer.engines.table import FILE
from explorer.features.chat import Chat, Tally, Template, Templates, read_chat, template_of
from explorer.features.health.checks.model import Model
from explorer.features.health.checks.upgrade import Upgrade, survey_releases
from explorer.features.ids import BatchTally
from explorer.formats.definition import Definition
from explorer.formats.folder import pipeline_bytes
from explorer.formats.pipeline import merge_pairs, model_vocabulary, vocabulary
from explorer.probing.findings import Remedy, Samples, Weight, list_inputs, weigh
from explorer.probing.gate import source_to_write
from explorer.probing.samples import ordinary_inputs
from explorer.tokenizer.rebuild import definition_of, rebuild
from explorer.tokenizer.stated import FAST_4
from explorer.tokenizer.value import Origin, Tokenizer, client, files_of, profile_of, reference_engine

BRACKETED = re.compile(r"<.+>|\[.+\]")  # as special and spare tokens are spelled
_ONLY_FOR_ENCODERS = ("CLIP", "Siglip")  # how the names of those tokenizer classes start
_HEADS_THAT_ONLY_SCORE = ("Classification", "ForMaskedLM", "ForMultipleChoice", "EncoderModel")


@dataclass(frozen=True)
class Given:
    """What the user gave beside the tokenizer. It is read once, and a repair is tried on its examples."""

    chats: Tally | None = None
    batches: BatchTally | None = None
    variables: Json = field(default_factory=dict)
    model: Model = field(default_factory=Model)


class CheckedTokenizer:
    """A tokenizer with the facts that checks ask about. Each is worked out once, and shared by all checks."""

    def __init__(self, tokenizer: Tokenizer, given: Given) -> None:
        self.tokenizer, self.given, self.tally = tokenizer, given, given.chats
        self._chats: dict[str, Chat | ExplorerError] = {}
        self.profile = profile_of(tokenizer)
        self.has_pipeline = self.profile.has_pipeline
        self.has_release_4 = FAST_4.installed

    @cached_property
    def pipeline(self) -> Json:
        """Returns tokenizer.json with the edits worked in: what an export would write."""
        return definition_of(self.tokenizer).pipeline

    @cached_property
    def source(self) -> Tokenizer:
        """Returns the form of the tokenizer from which a repair writes its files."""
        return source_to_write(self.tokenizer)

    @cached_property
    def stored(self) -> Json:
        """Returns tokenizer.json as it is on disk, before any library has tidied it, or else nothing."""
        return files_of(self.tokenizer).json("tokenizer.json")

    @cached_property
    def config(self) -> Json:
        return files_of(self.tokenizer).json("tokenizer_config.json")

    @cached_property
    def model_config(self) -> Json:
        return files_of(self.tokenizer).json("config.json")

    @property
    def is_loaded_by_transformers(self) -> bool:
        return reference_engine(self.tokenizer) != FILE

    @cached_property
    def entries(self) -> dict[str, int]:
        """Returns the model's own vocabulary."""
        return model_vocabulary(self.pipeline["model"])

    @cached_property
    def in_merges(self) -> set[str]:
        """Returns the entries that a merge takes or makes."""
        return {part for left, right in merge_pairs(self.pipeline["model"]) for part in (left, right, left + right)}

    @cached_property
    def ids(self) -> dict[str, int]:
        return vocabulary(self.pipeline)

    @cached_property
    def tokens(self) -> dict[int, str]:
        return {token_id: token for token, token_id in self.ids.items()}

    @cached_property
    def as_file(self) -> Tokenizer:
        """Returns the pipeline alone, with no class to rebuild any of it, for the `file` engine."""
        files = Files({"tokenizer.json": pipeline_bytes(self.pipeline)})
        return Tokenizer(files, Origin(self.tokenizer.name))

    @cached_property
    def upgrade(self) -> Upgrade | None:
        """Returns how the two releases differ, or None unless 4.57 and 5 are both installed and load it."""
        return survey_releases(self.tokenizer, self.samples) if self.has_release_4 else None

    @cached_property
    def generates_nothing(self) -> bool:
        """Tells whether the files name a model that only scores, and so need not learn to stop."""
        if self.profile.class_name.startswith(_ONLY_FOR_ENCODERS):
            return True
        architectures = self.model_config.get("architectures")
        names = architectures if isinstance(architectures, list) else []
        return bool(names) and all(str(name).endswith(_HEADS_THAT_ONLY_SCORE) for name in names)

    @cached_property
    def template(self) -> Template | None:
        """Returns None if there is no chat template."""
        plain = Conversation([], variables=self.given.variables)
        return self._templates.find(plain) if template_of(self.tokenizer) else None

    @cached_property
    def _templates(self) -> Templates:
        sources = template_of(self.tokenizer)
        lacks_default = isinstance(sources, dict) and "default" not in sources
        return Templates(self.tokenizer, next(iter(sources.values())) if lacks_default else None)  # type: ignore[union-attr]

    @cached_property
    def own_conversations(self) -> list[Conversation]:
        """Returns those of the user's that stand for a fault."""
        return [first.conversation for first in self.tally.firsts.values()] if self.tally else []

    def read(self, conversation: Conversation) -> Chat | ExplorerError:
        """In place of a chat there may be the reason why there is none."""
        key = repr(conversation)
        if key not in self._chats:
            max_length = self.tally.max_length if self.tally else None
            try:
                asked = conversation.with_defaults(self.given.variables)
                self._chats[key] = read_chat(self._templates, asked, max_length)
            except ExplorerError as error:
                self._chats[key] = error
        return self._chats[key]

    def chats_with(self, code: str, *samples: Conversation) -> list[Chat]:
        """Returns those that have this fault, the user's first such conversation before the samples."""
        own = [self.tally.firsts[code].conversation] if self.tally and code in self.tally.firsts else []
        results = map(self.read, [*own, *samples])
        return [result for result in results if isinstance(result, Chat) and result.find(code)]

    @cached_property
    def samples(self) -> Samples:
        """Returns the inputs on which a fault is weighed: ordinary ones, and the first messages of the user's chats."""
        own = [Input(text) for text in self.tally.messages] if self.tally else []
        return ordinary_inputs(self.tokenizer) | ({"message": own} if own else {})

    @cached_property
    def _sample_answers(self) -> dict[Input, Answer]:
        texts = [given for given in list_inputs(self.samples) if given.is_plain and given.add_special_tokens]
        bare = [replace(given, add_special_tokens=False) for given in texts]
        return dict(zip(texts, client(self.tokenizer).encode_each(bare, [IDS, DECODED]), strict=True))

    def weigh(self, is_harmed: Callable[[Encoding], bool], *, or_raises: bool = False) -> Weight:
        """Returns the share of the sample texts whose encoding is harmed."""
        answers = self._sample_answers.items()
        harmed = {given for given, own in answers if (is_harmed(own) if isinstance(own, Encoding) else or_raises)}
        return weigh(self.samples, harmed)

    def weigh_tokens(self, tokens: Iterable[str]) -> Weight:
        """Returns the share of the sample texts that get the id of one of these tokens."""
        ids = {self.ids[token] for token in tokens}
        return self.weigh(lambda encoding: not ids.isdisjoint(encoding.ids))

    def encode_ids(self, texts: Iterable[str]) -> list[list[int] | None]:
        """Returns the ids with no special tokens around them, or None for a text on which the library raises."""
        return client(self.tokenizer).ids(texts, False)

    def encode_ids_as_file(self, texts: Iterable[str]) -> list[list[int] | None]:
        return client(self.as_file, FILE).ids(texts, False)

    def encode(self, text: str) -> Encoding:
        return client(self.tokenizer).encode_texts([text], False)[0]

    def encode_as_file(self, text: str) -> Encoding:
        return client(self.as_file, FILE).encode_texts([text], False)[0]

    def rewrite(self, description: str, change: Callable[[Definition], object]) -> Remedy:
        """Returns a repair that changes a copy of the definition in place, and writes every file anew from it."""

        def make() -> Tokenizer:
            draft = definition_of(self.source)
            change(draft)
            return rebuild(self.source, draft)

        return Remedy(description, make)
