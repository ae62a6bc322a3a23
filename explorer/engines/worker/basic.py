"""The operations that every part of the product uses. Each returns built-in types only."""

import json
import unicodedata
from typing import Any

from adapters import Adapter, NotApplicable

Json = dict[str, Any]

STAGES = ("normalizer", "pre_tokenizer", "post_processor", "decoder")
FLAGS = ("lstrip", "rstrip", "single_word", "normalized", "special")
SETTINGS = (
    "chat_template",
    "model_max_length",
    "model_input_names",
    "padding_side",
    "truncation_side",
    "split_special_tokens",
    "clean_up_tokenization_spaces",
)


def encode(adapter: Adapter, texts: list[str], add_special_tokens: bool) -> list[Json]:
    return [_encoding(adapter, text, add_special_tokens) for text in texts]


def _encoding(adapter: Adapter, text: str, add_special_tokens: bool) -> Json:
    ids = adapter.encode(text, add_special_tokens)
    before, after = adapter.template if add_special_tokens else ([], [])
    return {
        "ids": ids,
        "tokens": [f"<no token {i}>" if t is None else t for i, t in zip(ids, adapter.tokens(ids), strict=True)],
        "decoded": adapter.decode(ids),
        "versions": adapter.versions,
        "implementation": type(adapter.native).__name__,
        "spelling": adapter.spelling,
        "registered": {i: adapter.registered[i] for i in set(ids) if i in adapter.registered},
        "automatic": (len(before), len(after)),
    }


def ids(adapter: Adapter, texts: list[str], add_special_tokens: bool) -> list[list[int] | None]:
    """None for a text on which the library raises."""
    try:
        return list(adapter.encode_many(texts, add_special_tokens)) if texts else []
    except MemoryError:
        raise
    except BaseException:  # a Rust panic is no Exception
        if len(texts) == 1:
            return [None]
    half = len(texts) // 2
    return ids(adapter, texts[:half], add_special_tokens) + ids(adapter, texts[half:], add_special_tokens)


def unassigned(adapter: Adapter, text: str) -> tuple[str, str]:
    """The characters that this Python's Unicode tables lack, and the version of those tables."""
    unknown = sorted(letter for letter in set(text) if unicodedata.category(letter) == "Cn")
    return "".join(unknown), unicodedata.unidata_version


def pipeline(adapter: Adapter) -> str:
    if adapter.backend is None:
        raise NotApplicable(f"{type(adapter.native).__name__} is written in Python and has no tokenizer.json.")
    return adapter.backend.to_str()


def profile(adapter: Adapter) -> Json:
    native, backend = adapter.native, adapter.backend
    added = native.added_tokens_decoder if backend is None else backend.get_added_tokens_decoder()
    roles = getattr(native, "special_tokens_map", {})
    stages = {name: getattr(backend, name, None) for name in STAGES}
    return {
        "class_name": type(native).__name__,
        "model": "Python" if backend is None else type(backend.model).__name__,
        "spelling": adapter.spelling,
        "vocab_size": backend.get_vocab_size() if native is backend else len(native),
        "roles": {role: token for role, token in roles.items() if isinstance(token, str)},
        "added": [
            {"id": token_id, "content": token.content} | {flag: getattr(token, flag) for flag in FLAGS}
            for token_id, token in sorted(added.items())
        ],
        "settings": {name: getattr(native, name) for name in SETTINGS if hasattr(native, name)},
        "stages": {name: None if s is None else json.loads(s.__getstate__()) for name, s in stages.items()},
    }
