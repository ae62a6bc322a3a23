"""Measure a tokenizer.json on sample texts, with the `tokenizers` library in this process."""

import json
from itertools import chain, islice

import tokenizers

from explorer.core.encodings import Json, Spelling, token_bytes
from explorer.features.train.result import Compression
from explorer.sources.corpora.text import parts

_EXCERPT_LENGTH = 70
_MOST_EXCERPTS = 1000


def compression(library: tokenizers.Tokenizer, model: Json, texts: list[str]) -> Compression:
    unknown_token = unknown_id(library, model)
    size = tokens = unknown = 0
    for text in texts:
        try:
            ids = library.encode(text, add_special_tokens=False).ids
        except Exception:  # a model with no unknown token raises on a character that it lacks
            continue
        size += len(text.encode())
        tokens += len(ids)
        unknown += ids.count(unknown_token)
    return Compression(size, tokens, unknown)


def unknown_id(library: tokenizers.Tokenizer, model: Json) -> int | None:
    return library.token_to_id(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")


def first_difference(before: Json, after: Json, texts: list[str], spelling: Spelling) -> dict[str, list[str]]:
    """The tokens of the first short excerpt that two tokenizers split differently."""
    old_library, new_library = in_library(before), in_library(after)
    excerpts = chain.from_iterable(parts(text, _EXCERPT_LENGTH) for text in texts)
    for excerpt in islice(excerpts, _MOST_EXCERPTS):
        old = old_library.encode(excerpt, add_special_tokens=False).tokens
        new = new_library.encode(excerpt, add_special_tokens=False).tokens
        if old != new:
            return {"before": readable(old, spelling), "after": readable(new, spelling)}
    return {}


def readable(tokens: list[str], spelling: Spelling) -> list[str]:
    """
    >>> readable(["Ġlow", "Ã©"], "bytes")
    [' low', 'é']
    """
    return [token_bytes(token, spelling).decode(errors="backslashreplace") for token in tokens]


def in_library(pipeline: Json) -> tokenizers.Tokenizer:
    return tokenizers.Tokenizer.from_str(json.dumps(pipeline | {"padding": None, "truncation": None}))
