"""The real libraries, which say what is expected."""

import tokenizers
from transformers import AutoTokenizer


def auto(folder, **options):
    return AutoTokenizer.from_pretrained(folder, **options)


def plain(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


def with_added(folder, content, **flags):
    tokenizer = auto(folder)
    tokenizer.add_tokens([tokenizers.AddedToken(content, **flags)])
    return tokenizer


def count(tokenizer, texts):
    """How many tokens the texts take in a `tokenizers.Tokenizer`."""
    return sum(len(tokenizer.encode(text, add_special_tokens=False).ids) for text in texts)
