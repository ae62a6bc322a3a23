"""The Tokenizer value: files plus edits, immutable and identified by content."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from explorer.core import limits
from explorer.core.encodings import FLAGS, AddedToken, Encoding, Json, Spelling
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.inputs import checked_text
from explorer.core.options import checked_options
from explorer.engines import pool
from explorer.engines.table import find_engine
from explorer.formats.definition import GENERIC_CLASSES, Definition
from explorer.formats.pipeline import STAGES, portable_stage
from explorer.formats.ranks import tiktoken_files
from explorer.tokenizer.view import tokenizer_html, tokenizer_text

_DECODE_OPTIONS = ("clean_up_tokenization_spaces", "spaces_between_special_tokens")
_ID_BATCH_CHARACTERS = 200_000  # keeps each request far inside the engine time limit


@dataclass(frozen=True)
class Origin:
    name: str
    made: str = ""  # a sentence on how it came to be
    location: str | None = None  # what `load` takes to get the same files again
    on_hub: bool = False


@dataclass(frozen=True)
class Profile:
    """A tokenizer as an engine sees it once loaded."""

    class_name: str
    model: str
    spelling: Spelling
    vocab_size: int
    roles: dict[str, str]
    added: list[Json]  # as in tokenizer.json: id, content and every flag
    settings: Json
    stages: dict[str, Json | None]


@dataclass(frozen=True, eq=False, repr=False)
class Tokenizer:
    """Made by `explorer.load` and `explorer.train`. Every edit returns a new one."""

    files: Files
    origin: Origin
    options: Json = field(default_factory=dict)  # for from_pretrained
    added: tuple[AddedToken, ...] = ()
    stages: dict[str, Json | None] = field(default_factory=dict)  # set on backend_tokenizer after loading
    decode_options: Json = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was assumed, or came out other than asked
    report: Any = None  # of the training that made it

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def vocab_size(self) -> int:
        return self.profile.vocab_size

    @property
    def kind(self) -> str:
        """Such as 'byte-level BPE' or 'WordPiece'."""
        return ("byte-level " if self.profile.spelling == "bytes" else "") + self.profile.model

    def encode(self, text: str, engine: str = "fast", add_special_tokens: bool = True) -> Encoding:
        return self.encodings([text], engine, add_special_tokens)[0]

    def with_token(
        self,
        token: str,
        special: bool = False,
        *,
        lstrip: bool | None = None,
        rstrip: bool | None = None,
        single_word: bool | None = None,
        normalized: bool | None = None,
    ) -> "Tokenizer":
        """Add a token as `add_tokens` would. Adding it again replaces its flags and keeps its id."""
        if not isinstance(token, str) or not token:
            raise ExplorerError("A token needs some text, such as '<NEW_TOKEN>'.")
        limits.TOKEN.enforce(len(checked_text(token)), "The token")
        new = AddedToken(token, special, lstrip, rstrip, single_word, normalized)
        if not all(isinstance(value, bool) for value in (special, *new.flags.values())):
            raise ExplorerError(f"special, {', '.join(FLAGS)} each take True or False.")
        by_content = {added.content: added for added in self.added} | {token: new}
        return replace(self, added=tuple(by_content.values()))

    def without_token(self, token: str) -> "Tokenizer":
        """Take back a `with_token`."""
        if all(added.content != token for added in self.added):
            raise ExplorerError(f"{token!r} was not added with with_token, so it cannot be taken back.")
        return replace(self, added=tuple(added for added in self.added if added.content != token))

    def with_options(self, /, **options: Any) -> "Tokenizer":
        """Set options for `from_pretrained`. None unsets one."""
        merged = self.options | options
        return replace(self, options=checked_options({k: v for k, v in merged.items() if v is not None}))

    def with_decoding(self, **options: bool) -> "Tokenizer":
        """Set options for `decode`, in the transformers engines."""
        if not all(name in _DECODE_OPTIONS and isinstance(value, bool) for name, value in options.items()):
            raise ExplorerError(f"with_decoding takes True or False for {' and '.join(_DECODE_OPTIONS)}.")
        return replace(self, decode_options=self.decode_options | options)

    def with_stage(self, name: str, stage: Json | None) -> "Tokenizer":
        """Replace a stage after loading, in the fast engines. It is spelled as in tokenizer.json.

        {"type": "First", "step": ...} puts a normalizer ahead of the present one.
        """
        if name not in STAGES or not (stage is None or (isinstance(stage, dict) and "type" in stage)):
            raise ExplorerError(f"with_stage takes one of {', '.join(STAGES)}, and its JSON or None.")
        return replace(self, stages=self.stages | {name: portable_stage(checked_options({name: stage})[name])})

    # The rest is for this package's own use.

    def run(self, engine: str, operation: str, *, once: bool = False, **arguments: Any) -> Any:
        """Call "module.function" of the worker. `once` says that these edits are only being tried."""
        chosen = find_engine(engine)
        # Held until the reply is in: the folder lasts only as long as its Files.
        files = _tiktoken_files(self.files) if chosen.adapter == "tiktoken" else self.files
        setup = {
            "folder": str(files.folder()),
            "digest": files.digest,
            "weight": max(map(len, files.values()), default=0),
            "hub_name": self.origin.location if self.origin.on_hub else None,
            "options": self.options,
            "edits": self._edits,
        }
        return pool.ask(chosen, {"setup": setup, "operation": operation, "once": once, "arguments": arguments})

    def encodings(
        self, texts: Sequence[str], engine: str, add_special_tokens: bool, *, once: bool = False
    ) -> list[Encoding]:
        texts = [checked_text(text) for text in texts]
        replies = self.run(engine, "basic.encode", once=once, texts=texts, add_special_tokens=add_special_tokens)
        name = find_engine(engine).name
        return [Encoding(text, engine=name, **reply) for text, reply in zip(texts, replies, strict=True)]

    def ids(
        self, texts: Sequence[str], engine: str, add_special_tokens: bool, *, once: bool = False
    ) -> list[list[int] | None]:
        """Ids alone, which is much quicker. None stands for a text on which the library raises."""
        batches: list[list[str]] = [[]]
        size = 0
        for text in texts:
            if size > _ID_BATCH_CHARACTERS:
                batches.append([])
                size = 0
            batches[-1].append(text)
            size += len(text)
        arguments = {"once": once, "add_special_tokens": add_special_tokens}
        return [ids for batch in batches for ids in self.run(engine, "basic.ids", texts=batch, **arguments)]

    @cached_property
    def reference_engine(self) -> str:
        """The engine that speaks for this tokenizer: 5-fast or, if that cannot load it, `file`."""
        try:
            self.run("fast", "basic.ids", texts=[], add_special_tokens=False)
        except ExplorerError as error:
            try:
                self.run("file", "basic.ids", texts=[], add_special_tokens=False)
            except ExplorerError:
                raise error from None
            return "file"
        return "5-fast"

    @cached_property
    def profile(self) -> Profile:
        return Profile(**self.run(self.reference_engine, "basic.profile"))

    @property
    def definition(self) -> Definition:
        """A fresh copy of everything that defines it, with the edits and load options worked in."""
        pipeline = json.loads(self.run(self.reference_engine, "basic.pipeline"))
        if "tokenizer.json" in self.files:
            # A model's class in transformers 5 swaps in its own stages. Keep the file's, unless edited.
            stored = json.loads(self.unedited.run("file", "basic.pipeline"))
            pipeline["model"] = stored["model"]
            for name in ("normalizer", "pre_tokenizer", "decoder"):
                if name not in self.stages and self.profile.stages[name] == self.unedited.profile.stages[name]:
                    pipeline[name] = stored[name]
        class_name = self.profile.class_name
        return Definition(
            pipeline,
            roles=dict(self.profile.roles),
            settings=json.loads(json.dumps(self.profile.settings)),
            class_name=None if class_name in (*GENERIC_CLASSES, "Tokenizer") else class_name,
        )

    @cached_property
    def unedited(self) -> "Tokenizer":
        return Tokenizer(self.files, self.origin)

    @cached_property
    def _edits(self) -> Json:
        added = [{"content": t.content, "special": t.special, "flags": t.flags} for t in self.added]
        edits = {"stages": self.stages, "added": added, "decode": self.decode_options}
        return {name: value for name, value in edits.items() if value}

    @cached_property
    def digest(self) -> str:
        content = json.dumps([self.files.digest, self.options, self._edits], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Tokenizer":
        return self

    def __repr__(self) -> str:
        return tokenizer_text(self)

    def _repr_html_(self) -> str:
        return tokenizer_html(self)


@lru_cache(maxsize=2)
def _tiktoken_files(files: Files) -> Files:
    """The folder's own ranks if it has them, else the ones that an export would write."""
    has_own = "ranks.tiktoken" in files and "tiktoken.json" in files
    return files if has_own else Files(tiktoken_files(files.json("tokenizer.json")))
