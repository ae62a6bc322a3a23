"""A tokenizer.json as the `tokenizers` library runs it, in this process."""

import json

import tokenizers

from explorer.core.encodings import Json


def in_library(pipeline: Json) -> tokenizers.Tokenizer:
    """Without padding, truncation or dropout, so that a text gives its own tokens and always the same."""
    plain = {"padding": None, "truncation": None, "model": pipeline["model"] | {"dropout": None}}
    return tokenizers.Tokenizer.from_str(json.dumps(pipeline | plain))
