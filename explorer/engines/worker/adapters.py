"""The adapters for tokenizers, sentencepiece and tiktoken."""

import base64
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.core.encodings import BYTE_LETTERS, Kind
from explorer.core.errors import NotApplicable
from explorer.core.inputs import Input
from explorer.core.setup import NewToken
from explorer.engines.protocol import Source
from explorer.engines.worker.adapter import Adapter, Output, as_given, model_unknown, read_json

if TYPE_CHECKING:
    from typing import Self  # a worker may run in Python 3.10


class Tokenizers(Adapter):
    """What tokenizers 0.x and 1.0 have in common."""

    libraries = ("tokenizers",)

    def __init__(self, source: Source) -> None:
        from tokenizers import Tokenizer

        path = Path(source.folder, "tokenizer.json")
        if not path.exists():
            raise NotApplicable("This tokenizer has no tokenizer.json. An export writes one.")
        self.native = self.backend = Tokenizer.from_file(str(path))
        self._folder = source.folder

    def add_tokens(self, tokens: list[NewToken], special: bool) -> None:
        add = self.backend.add_special_tokens if special else self.backend.add_tokens
        add([as_given(token) for token in tokens])

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return list(self.native.encode(text, add_special_tokens=add_special_tokens).ids)

    def raw_tokens(self, ids: list[int]) -> Sequence[str | None]:
        return [self.native.id_to_token(token_id) for token_id in ids]

    def decode(self, ids: list[int], skip_special_tokens: bool = False) -> str:
        return self.native.decode(ids, skip_special_tokens=skip_special_tokens)

    def find_registered(self) -> dict[int, Kind]:
        kinds: dict[int, Kind] = {}
        for token_id, token in self.native.get_added_tokens_decoder().items():
            kinds[token_id] = "special" if token.special else "added"
        return kinds | model_unknown(self._folder, self.native)


class File(Tokenizers):
    def call(self, given: Input) -> Output:
        if given.max_length is None:
            return self._call(given)
        with self.whole_texts() as backend:
            backend.enable_truncation(given.max_length)
            return self._call(given)

    def chooses_type_ids(self, output: Output) -> bool:
        """Tells whether the file's template sets a type id. Otherwise the library numbers the texts unasked."""
        type_ids = output.type_ids or []
        return any(type_ids) and any(compress(type_ids, output.details.special_tokens_mask))

    def _call(self, given: Input) -> Output:
        specials = given.add_special_tokens
        if given.words is None:
            encoding = self.native.encode(*given.texts, add_special_tokens=specials)
        else:
            encoding = self.native.encode(
                given.words, given.pair_words, is_pretokenized=True, add_special_tokens=specials
            )
        return Output(encoding.ids, encoding.type_ids, encoding)


class Compiled(Tokenizers):
    """tokenizers 1.0, which encodes only after `compile`."""

    def edited(self, source: Source) -> "Self":
        super().edited(source)
        self.native = self.backend.compile()
        return self


class SentencePiece(Adapter):
    libraries = ("sentencepiece",)
    spelling = "metaspace"

    def __init__(self, source: Source) -> None:
        from sentencepiece import SentencePieceProcessor

        models = sorted(Path(source.folder).glob("*.model"))
        if not models:
            raise NotApplicable("This tokenizer has no SentencePiece model.")
        self.native = SentencePieceProcessor(model_file=str(models[0]))

    def add_tokens(self, tokens: list[NewToken], special: bool) -> None:
        """Does nothing, since SentencePiece has no added tokens. The engine's caveat says so."""

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return self.native.encode(text)

    def raw_tokens(self, ids: list[int]) -> Sequence[str]:
        return [self.native.id_to_piece(token_id) for token_id in ids]

    def find_registered(self) -> dict[int, Kind]:
        return {self.native.unk_id(): "unknown"}


class Tiktoken(Adapter):
    libraries = ("tiktoken",)
    spelling = "bytes"

    def __init__(self, source: Source) -> None:
        settings = read_json(source.folder, "tiktoken.json")
        lines = Path(source.folder, "ranks.tiktoken").read_bytes().splitlines()
        self._ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, lines)}
        self._pattern = settings["pat_str"]
        self._added: dict[str, int] = settings["special_tokens"]

    def edited(self, source: Source) -> "Self":
        from tiktoken import Encoding

        super().edited(source)
        self.native = Encoding("edited", pat_str=self._pattern, mergeable_ranks=self._ranks, special_tokens=self._added)
        return self

    def add_tokens(self, tokens: list[NewToken], special: bool) -> None:
        next_id = max([*self._ranks.values(), *self._added.values()]) + 1
        for token in tokens:
            if token.content not in self._added and token.content.encode() not in self._ranks:
                self._added[token.content] = next_id
                next_id += 1

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return self.native.encode(text, allowed_special="all")

    def raw_tokens(self, ids: list[int]) -> Sequence[str]:
        return [self._raw_token(token_id) for token_id in ids]

    def _raw_token(self, token_id: int) -> str:
        data = self.native.decode_single_token_bytes(token_id)
        return data.decode() if token_id in self.registered else "".join(BYTE_LETTERS[byte] for byte in data)

    def find_registered(self) -> dict[int, Kind]:
        return dict.fromkeys(self._added.values(), "special")
