"""A small, even sample of a stream of documents, to measure a tokenizer on."""

import json
from dataclasses import dataclass
from zlib import crc32

import tokenizers

from explorer.corpus.text import parts
from explorer.tokens import Json, Spelling, token_bytes

_LONGEST_TEXT = 5000  # characters taken from one document
_FEWEST_HELD_OUT = 5
_ANY_CHECKSUM = 2**32


class Sample:
    """Keeps the documents with the lowest checksums, so copies of a document are all in or all out."""

    def __init__(self, size: int, *, hold_out: bool = False) -> None:
        self.held_out = hold_out
        self._size = size
        self._below = _ANY_CHECKSUM // 10 if hold_out else _ANY_CHECKSUM
        self._kept: list[tuple[int, bytes]] = []
        self._kept_size = 0

    @property
    def texts(self) -> list[str]:
        return [text.decode() for _, text in self._kept]

    def offer(self, documents: list[bytes]) -> list[bytes]:
        """Take a share. Returns what to train on, with anything held out that is no longer needed."""
        for_training = []
        for document, checksum in zip(documents, map(crc32, documents), strict=True):
            if checksum < self._below:
                start = next(parts(document.decode(), _LONGEST_TEXT)).encode()
                self._kept.append((checksum, start))
                self._kept_size += len(start)
                for_training += self._shrink()
                document = document[len(start) :]
            if self.held_out and document:
                for_training.append(document)
        return for_training if self.held_out else documents

    def finish(self) -> list[bytes]:
        """Too few documents to judge by are of more use in training. Returns those."""
        if not self.held_out or len(set(self._kept)) >= _FEWEST_HELD_OUT:
            return []
        self.held_out = False
        return [text for _, text in self._kept]

    def _shrink(self) -> list[bytes]:
        if self._kept_size <= self._size:
            return []
        self._kept.sort()
        released = [text for _, text in self._kept[len(self._kept) * 3 // 4 :]]
        self._below = self._kept[-len(released)][0]
        del self._kept[-len(released) :]
        self._kept_size -= sum(map(len, released))
        return released


@dataclass(frozen=True)
class Compression:
    size: int  # of the text, in bytes
    tokens: int
    unknown: int

    @property
    def bytes_per_token(self) -> float:
        return self.size / max(self.tokens, 1)

    @property
    def unknown_rate(self) -> float:
        return self.unknown / max(self.tokens, 1)


def compression(pipeline: Json, texts: list[str]) -> Compression:
    library, model = _library(pipeline), pipeline["model"]
    unknown_id = library.token_to_id(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")
    size = tokens = unknown = 0
    for text in texts:
        try:
            ids = library.encode(text, add_special_tokens=False).ids
        except Exception:  # a model with no unknown token raises on a character that it lacks
            continue
        size, tokens, unknown = size + len(text.encode()), tokens + len(ids), unknown + ids.count(unknown_id)
    return Compression(size, tokens, unknown)


def example_tokens(pipeline: Json, text: str, spelling: Spelling) -> list[str]:
    return [
        readable(token, spelling)
        for token in _library(pipeline).encode(text, add_special_tokens=False).tokens
    ]


def readable(token: str, spelling: Spelling) -> str:
    return token_bytes(token, spelling).decode(errors="backslashreplace")


def _library(pipeline: Json) -> tokenizers.Tokenizer:
    return tokenizers.Tokenizer.from_str(json.dumps(pipeline | {"padding": None, "truncation": None}))
