"""What the worker needs of a library, so that its handlers need not know which one they run on."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from explorer.core.encodings import Json, Kind, Spelling
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation, Input
from explorer.core.setup import NewToken
from explorer.engines.protocol import Description, Preset, Source

if TYPE_CHECKING:
    from typing import Self  # a worker may run in Python 3.10

_SPELLING_SIGNS: dict[str, Spelling] = {
    "ByteLevel": "bytes",
    "▁": "metaspace",
    "WordPiece": "wordpiece",
    "BPEDecoder": "suffix",
}

# As core/files.py names them. Nobody has seen that folder, so it would tell them nothing.
_TEMPORARY_FOLDER = re.compile(r"""[^\s'"(]*tokenizer-explorer-\w{8}[/\\]tmp\w{8}([/\\])?""")


class Output(NamedTuple):
    ids: list[int]
    type_ids: list[int] | None = None
    details: Any = None  # a tokenizers.Encoding, which has the offsets and word ids


class Adapter:
    libraries: tuple[str, ...]
    versions: dict[str, str]
    native: Any  # the library's own object
    backend: Any = None  # the tokenizers.Tokenizer inside it, if there is one
    class_by_name = False
    preset: Preset | None = None
    decoding: Json
    load_warnings: Sequence[str] = ()

    def __init__(self, source: Source) -> None:
        """Load the files with the options. The rest of `source` is for `edited`."""
        raise NotImplementedError

    def add_tokens(self, tokens: list[NewToken], special: bool) -> None:
        raise NotImplementedError

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        raise NotImplementedError

    def raw_tokens(self, ids: list[int]) -> Sequence[str | None]:
        """None stands for an id that has no token."""
        raise NotImplementedError

    def find_registered(self) -> dict[int, Kind]:
        """'added', 'special' or 'unknown', for each id that is no ordinary entry."""
        raise NotImplementedError

    @classmethod
    def import_library(cls, settings: Json) -> None:
        import_module(cls.libraries[0])
        cls.versions = {name: version(name) for name in cls.libraries}

    @classmethod
    def chooses_class_by(cls, hub_name: str | None) -> bool:
        return False

    def edited(self, source: Source) -> "Self":
        """Changes this adapter in place."""
        for cached in ("registered", "template", "spelling"):
            self.__dict__.pop(cached, None)
        if self.backend is not None:
            for name, stage in source.setup.stages.items():
                self._set_stage(name, stage)
        for special, tokens in source.setup.token_calls():
            self.add_tokens(tokens, special)
        self.decoding = source.setup.decoding
        return self

    def call(self, given: Input) -> Output:
        """Encodes one input. The client sends a library only the kinds that it has the capability for."""
        return Output(self.encode(given.text, given.add_special_tokens))

    def render(self, conversation: Conversation) -> str:
        """Returns what the chat template writes. Only a library that takes conversations has this."""
        raise NotImplementedError

    def call_on_texts(self, texts: list[str], add_special_tokens: bool) -> list[Output]:
        return [self.call(Input(text, add_special_tokens=add_special_tokens)) for text in texts]

    def chooses_type_ids(self, output: Output) -> bool:
        """Tells whether it means something that the output has type ids, or has none."""
        return False

    def sequence_ids(self, given: Input, output: Output) -> list[int | None]:
        """Returns the number of each token's text, or None for a token that was put in."""
        if output.details is None:
            before, after = self.template if given.add_special_tokens else (0, 0)
            return [0 if before <= at < len(output.ids) - after else None for at in range(len(output.ids))]
        marks = zip(output.details.sequence_ids, output.details.special_tokens_mask, strict=True)
        return [None if is_automatic else number or 0 for number, is_automatic in marks]

    def encode_many(self, texts: list[str], add_special_tokens: bool) -> list[list[int]]:
        return [self.encode(text, add_special_tokens) for text in texts]

    def decode(self, ids: list[int], skip_special_tokens: bool = False) -> str:
        return self.native.decode(self.without_special_tokens(ids) if skip_special_tokens else ids)

    def without_special_tokens(self, ids: list[int]) -> list[int]:
        return [each for each in ids if self.registered.get(each) != "special"]

    def has_id(self, token_id: int) -> bool:
        try:
            return self.raw_tokens([token_id])[0] is not None
        except LookupError:
            return False

    def tokens(self, ids: list[int]) -> list[str]:
        raws = zip(ids, self.raw_tokens(ids), strict=True)
        return [f"<no token {token_id}>" if raw is None else raw for token_id, raw in raws]

    def registered_among(self, ids: list[int]) -> dict[int, Kind]:
        return {token_id: self.registered[token_id] for token_id in self.registered.keys() & ids}

    @property
    def description(self) -> Description:
        side = getattr(self.native, "truncation_side", "right")
        return Description(type(self.native).__name__, self.versions, self.spelling, self.class_by_name, side)

    @cached_property
    def registered(self) -> dict[int, Kind]:
        return self.find_registered()

    @cached_property
    def spelling(self) -> Spelling:
        stages = (self.backend.pre_tokenizer, self.backend.decoder, self.backend.normalizer)
        described = " ".join(stage_text(stage) for stage in stages if stage is not None)
        return next((spelling for sign, spelling in _SPELLING_SIGNS.items() if sign in described), "plain")

    @cached_property
    def template(self) -> tuple[int, int]:
        """Returns how many ids add_special_tokens puts before and after a text."""
        try:
            bare, full = self.encode("a", False), self.encode("a", True)
        except Exception:
            return 0, 0
        for start in range(len(full) + 1):
            if full[start : start + len(bare)] == bare:
                return start, len(full) - len(bare) - start
        return 0, 0

    @contextmanager
    def whole_texts(self) -> Iterator[Any]:
        """Yields the backend, neither truncating nor padding. transformers leaves its last call's settings there."""
        backend = self.backend
        if backend is None:
            raise NotApplicable(f"{type(self.native).__name__} is written in Python and has no tokenizer.json.")
        truncation, padding = backend.truncation, backend.padding
        backend.no_truncation()
        backend.no_padding()
        try:
            yield backend
        finally:
            backend.no_truncation()
            if truncation:
                backend.enable_truncation(**truncation)
            if padding:
                backend.enable_padding(**padding)

    def prepare_backend(self) -> None:
        """Has the library set the backend up as for any call, for a handler that then uses it directly."""
        self.encode("", False)

    def _set_stage(self, name: str, stage: Json | None) -> None:
        if stage and stage["type"] == "First":
            normalizers = [stage["step"]]
            if self.backend.normalizer:
                normalizers.append(json.loads(stage_text(self.backend.normalizer)))
            stage = {"type": "Sequence", "normalizers": normalizers}
        # Only a whole tokenizer can be read from JSON.
        empty = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
        holder = self.backend.from_str(json.dumps({"version": "1.0", "model": empty, name: stage}))
        setattr(self.backend, name, getattr(holder, name))


def reason_of(error: BaseException) -> str:
    if isinstance(error, ExplorerError):
        return str(error)
    if "trust_remote_code" in str(error):
        return "its class is code in its own repository, which is never run here. Save it with a tokenizer.json."
    said = _TEMPORARY_FOLDER.sub(lambda path: "" if path[1] else "its folder", " ".join(str(error).split()))
    return f"{type(error).__name__}: {said[:400]}"


def stage_text(stage: Any) -> str:
    state = stage.__getstate__()
    return state.decode() if isinstance(state, bytes) else repr(stage)


def as_given(token: NewToken) -> Any:
    """Returns a plain string unless a flag is set, because that is what most users pass."""
    if not token.flags:
        return token.content
    from tokenizers import AddedToken

    if token.special and hasattr(AddedToken, "special"):  # tokenizers 0.13 lacks it
        return AddedToken(token.content, special=True, **token.flags)
    return AddedToken(token.content, **token.flags)


def read_json(folder: str, name: str) -> Json:
    path = Path(folder, name)
    return json.loads(path.read_bytes()) if path.exists() else {}


def model_unknown(folder: str, backend: Any) -> dict[int, Kind]:
    """Returns the id that the model gives to unseen text, which need not be a registered token."""
    model = read_json(folder, "tokenizer.json").get("model", {})
    token_id = backend.token_to_id(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")
    return {} if token_id is None else {token_id: "unknown"}
