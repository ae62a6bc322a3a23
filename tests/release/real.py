"""The real libraries, which say what is expected."""

import tokenizers
from transformers import AutoTokenizer


def auto(folder, **options):
    return AutoTokenizer.from_pretrained(folder, **options)


def plain(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
