"""One small class for each library, so that operations need not know which they run on."""

import base64
import json
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class NotApplicable(Exception):
    pass


class Adapter:
    libraries: tuple[str, ...]
    versions: dict[str, str]
    native: Any  # the library's own object
    backend: Any = None  # the tokenizers.Tokenizer inside it, if there is one
    decode_options: Json = {}  # noqa: RUF012 - replaced, never changed

    def __init__(self, folder: str, options: Json, hub_name: str | None) -> None:
        raise NotImplementedError

    @classmethod
    def import_library(cls) -> None:
        import_module(cls.libraries[0])
        cls.versions = {name: version(name) for name in cls.libraries}

    def edited(self, edits: Json) -> "Adapter":
        for cached in ("registered", "template", "spelling"):
            self.__dict__.pop(cached, None)
        for name, stage in edits.get("stages", {}).items():
            self.set_stage(name, stage)
        for token in edits.get("added", []):
            self.add(token["content"], token["special"], token["flags"])
        self.decode_options = edits.get("decode", {})
        return self

    def set_stage(self, name: str, stage: Json | None) -> None:
        if self.backend is not None:
            if stage and stage["type"] == "First":  # one more normalizer, ahead of those that it has
                rest = [json.loads(self.backend.normalizer.__getstate__())] if self.backend.normalizer else []
                stage = {"type": "Sequence", "normalizers": [stage["step"], *rest]}
            # Only a whole tokenizer can be read from JSON.
            empty = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
            holder = self.backend.from_str(json.dumps({"version": "1.0", "model": empty, name: stage}))
            setattr(self.backend, name, getattr(holder, name))

    def add(self, content: str, special: bool, flags: dict[str, bool]) -> None:
        raise NotImplementedError

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        raise NotImplementedError

    def encode_many(self, texts: list[str], add_special_tokens: bool) -> list[list[int]]:
        return [self.encode(text, add_special_tokens) for text in texts]

    def tokens(self, ids: list[int]) -> list[str]:
        raise NotImplementedError

    def decode(self, ids: list[int]) -> str:
        return self.native.decode(ids)

    def find_registered(self) -> dict[int, str]:
        """'added', 'special' or 'unknown', for each id that is no ordinary entry."""
        raise NotImplementedError

    @cached_property
    def registered(self) -> dict[int, str]:
        return self.find_registered()

    @cached_property
    def spelling(self) -> str:
        return spelling_of(self.backend.pre_tokenizer, self.backend.decoder, self.backend.normalizer)

    @cached_property
    def template(self) -> tuple[list[int], list[int]]:
        """The ids that add_special_tokens puts before and after a text."""
        try:
            bare, full = self.encode("a", False), self.encode("a", True)
        except Exception:
            return [], []
        starts = [at for at in range(len(full) + 1) if full[at : at + len(bare)] == bare]
        return (full[: starts[0]], full[starts[0] + len(bare) :]) if starts else ([], [])


def spelling_of(*stages: Any) -> str:
    described = " ".join(stage_text(stage) for stage in stages if stage is not None)
    marks = {"ByteLevel": "bytes", "▁": "metaspace", "WordPiece": "wordpiece", "BPEDecoder": "suffix"}
    return next((spelling for mark, spelling in marks.items() if mark in described), "plain")


def stage_text(stage: Any) -> str:
    state = stage.__getstate__()
    return state.decode() if isinstance(state, bytes) else repr(stage)


def added_token(content: str, special: bool, flags: dict[str, bool]) -> Any:
    """A plain string unless a flag is set, because that is what most users pass."""
    from tokenizers import AddedToken

    if not flags:
        return content
    has_special = hasattr(AddedToken, "special")
    return AddedToken(content, **flags, **({"special": True} if special and has_special else {}))


def read_json(path: Path) -> Json:
    return json.loads(path.read_bytes()) if path.exists() else {}


def model_unknown(folder: str, backend: Any) -> dict[int, str]:
    """The id that the model gives to unseen text, which need not be a registered token."""
    model = read_json(Path(folder, "tokenizer.json")).get("model", {})
    token_id = backend.token_to_id(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")
    return {} if token_id is None else {token_id: "unknown"}


class Fast(Adapter):
    libraries: tuple[str, ...] = ("transformers", "tokenizers")

    @classmethod
    def import_library(cls) -> None:
        super().import_library()
        import_module("transformers.models.auto.tokenization_auto")

    def __init__(self, folder: str, options: Json, hub_name: str | None) -> None:
        from fnmatch import fnmatch

        from transformers.models.auto import tokenization_auto as auto

        # Release 5 chooses the class of a few repositories by their name, which a folder does not have.
        patterns = getattr(auto, "MODEL_IDS_TO_TOKENIZERS_BACKEND", [])
        by_name = hub_name and any(fnmatch(hub_name.lower(), pattern) for pattern in patterns)
        loader = auto.TokenizersBackend if by_name else auto.AutoTokenizer
        self.native = loader.from_pretrained(folder, trust_remote_code=False, **options)
        self._folder = folder
        self.backend = getattr(self.native, "backend_tokenizer", None)
        if self.backend is None and self.versions["transformers"].startswith("4."):
            raise NotApplicable(f"{type(self.native).__name__} has no fast class in this release.")

    def add(self, content: str, special: bool, flags: dict[str, bool]) -> None:
        self.native.add_tokens([added_token(content, special, flags)], special_tokens=special)

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return self.native(text, add_special_tokens=add_special_tokens)["input_ids"]

    def encode_many(self, texts: list[str], add_special_tokens: bool) -> list[list[int]]:
        ids_only = {"return_attention_mask": False, "return_token_type_ids": False}
        return self.native(texts, add_special_tokens=add_special_tokens, **ids_only)["input_ids"]

    def tokens(self, ids: list[int]) -> list[str]:
        return self.native.convert_ids_to_tokens(ids)

    def decode(self, ids: list[int]) -> str:
        return self.native.decode(ids, **self.decode_options)

    def find_registered(self) -> dict[int, str]:
        native = self.native
        added = getattr(native, "added_tokens_decoder", None)
        if added is None:
            added = {token_id: content for content, token_id in native.get_added_vocab().items()}
        kinds = {i: "special" if getattr(token, "special", False) else "added" for i, token in added.items()}
        kinds |= dict.fromkeys(native.all_special_ids, "special")
        if native.unk_token_id is None and self.backend is not None:
            return kinds | model_unknown(self._folder, self.backend)
        # GPT-2 gives its end-of-text token the unknown role too, and never needs it as that.
        if native.unk_token_id not in (None, native.eos_token_id):
            kinds[native.unk_token_id] = "unknown"
        return kinds

    @cached_property
    def spelling(self) -> str:
        if self.backend is not None:
            return super().spelling
        marks = {"sp_model": "metaspace", "wordpiece_tokenizer": "wordpiece", "byte_decoder": "bytes"}
        return next((spelling for mark, spelling in marks.items() if hasattr(self.native, mark)), "plain")


class Slow(Fast):
    libraries = ("transformers",)

    def __init__(self, folder: str, options: Json, hub_name: str | None) -> None:
        import transformers

        config = read_json(Path(folder, "tokenizer_config.json"))
        named = config.get("explorer_slow_class")
        if not named and config.get("tokenizer_class") in ("PreTrainedTokenizerFast", "TokenizersBackend"):
            raise NotApplicable("This tokenizer has no slow class: its folder names the generic fast one.")
        loader = getattr(transformers, named or "AutoTokenizer")
        try:
            self.native = loader.from_pretrained(folder, use_fast=False, trust_remote_code=False, **options)
        except Exception:
            if any(path.suffix in (".txt", ".model", ".spm") for path in Path(folder).iterdir()):
                raise
            raise NotApplicable(
                "The folder lacks the files that slow classes read (vocab.json with merges.txt, vocab.txt "
                "or a SentencePiece model). An export writes them where it can."
            ) from None
        if self.native.is_fast:
            raise NotApplicable(f"{type(self.native).__name__} has no slow class in this release.")


class File(Adapter):
    libraries = ("tokenizers",)

    def __init__(self, folder: str, options: Json, hub_name: str | None) -> None:
        from tokenizers import Tokenizer

        path = Path(folder, "tokenizer.json")
        if not path.exists():
            raise NotApplicable("This tokenizer has no tokenizer.json. An export writes one.")
        self.native = self.backend = Tokenizer.from_file(str(path))
        self._folder = folder

    def add(self, content: str, special: bool, flags: dict[str, bool]) -> None:
        add = self.backend.add_special_tokens if special else self.backend.add_tokens
        add([added_token(content, special, flags)])

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return list(self.native.encode(text, add_special_tokens=add_special_tokens).ids)

    def tokens(self, ids: list[int]) -> list[str]:
        return [self.native.id_to_token(token_id) for token_id in ids]

    def decode(self, ids: list[int]) -> str:
        return self.native.decode(ids, skip_special_tokens=False)

    def find_registered(self) -> dict[int, str]:
        added = self.native.get_added_tokens_decoder()
        kinds = {token_id: "special" if token.special else "added" for token_id, token in added.items()}
        return kinds | model_unknown(self._folder, self.native)


class Compiled(File):
    """tokenizers 1.0, which encodes only after `compile`."""

    def edited(self, edits: Json) -> "Adapter":
        super().edited(edits)
        self.native = self.backend.compile()
        return self


class SentencePiece(Adapter):
    libraries = ("sentencepiece",)
    spelling = "metaspace"

    def __init__(self, folder: str, options: Json, hub_name: str | None) -> None:
        from sentencepiece import SentencePieceProcessor

        models = sorted(Path(folder).glob("*.model"))
        if not models:
            raise NotApplicable("This tokenizer has no SentencePiece model.")
        self.native = SentencePieceProcessor(model_file=str(models[0]))

    def add(self, content: str, special: bool, flags: dict[str, bool]) -> None:
        """SentencePiece has no added tokens; the engine's caveat says so."""

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return self.native.encode(text)

    def tokens(self, ids: list[int]) -> list[str]:
        return [self.native.id_to_piece(token_id) for token_id in ids]

    def find_registered(self) -> dict[int, str]:
        return {self.native.unk_id(): "unknown"}


class Tiktoken(Adapter):
    libraries = ("tiktoken",)
    spelling = "bytes"

    def __init__(self, folder: str, options: Json, hub_name: str | None) -> None:
        self._settings = read_json(Path(folder, "tiktoken.json"))
        lines = Path(folder, "ranks.tiktoken").read_bytes().splitlines()
        self._ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, lines)}
        self._added: dict[str, int] = self._settings["special_tokens"]

    def edited(self, edits: Json) -> "Adapter":
        from tiktoken import Encoding

        super().edited(edits)
        pattern = self._settings["pat_str"]
        self.native = Encoding("bench", pat_str=pattern, mergeable_ranks=self._ranks, special_tokens=self._added)
        return self

    def add(self, content: str, special: bool, flags: dict[str, bool]) -> None:
        if content not in self._added and content.encode() not in self._ranks:
            self._added[content] = max([*self._ranks.values(), *self._added.values()]) + 1

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return self.native.encode(text, allowed_special="all")

    def tokens(self, ids: list[int]) -> list[str]:
        unprintable = [*range(33), *range(127, 161), 173]
        letters = {byte: 256 + index for index, byte in enumerate(unprintable)}
        return [
            data.decode() if token_id in self.registered else data.decode("latin-1").translate(letters)
            for token_id, data in zip(ids, self.native.decode_tokens_bytes(ids), strict=True)
        ]

    def find_registered(self) -> dict[int, str]:
        return dict.fromkeys(self._added.values(), "special")


ADAPTERS: dict[str, type[Adapter]] = {
    "fast": Fast,
    "slow": Slow,
    "file": File,
    "compiled": Compiled,
    "sentencepiece": SentencePiece,
    "tiktoken": Tiktoken,
}
