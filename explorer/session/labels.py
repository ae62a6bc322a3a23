"""What messages call the page's fields, by the argument that each one sets."""

from collections.abc import Iterator
from contextlib import contextmanager

from explorer.core import progress
from explorer.core.wording import labelled
from explorer.engines.pool import workload

_FIELDS = {
    "column": "Text column",
    "encoding": "Encoding",
    "document": "A document is a",
    "errors": "Damaged bytes",
    "header": "Header row",
    "quotes": "Quotes",
    "separator": "Separator",
    "sheet": "Sheet",
    "subset": "Subset",
    "split": "Split",
    "pattern": "Split pattern",
    "style": "Style",
    "like": "Like the one on the bench",
    "vocab_size": "Vocabulary size",
    "new_tokens": "New tokens",
    "sizes": "Sizes to compare",
    "special_tokens": "More special tokens",
    "min_frequency": "Min. frequency",
    "max_token_length": "Longest token",
    "max_memory": "Memory budget",
    "digits": "Digits in a token",
    "lowercase": "Letter case",
    "normalizer": "Normalizer",
    "split_regex": "Split regex",
    "weights": "Weights",
    "with_token": "Add a token",
    "reference": "The files are translations of",
    "max_length": "Max. length",
    "chats": "Conversations",
    "pair": "Second text",
    "limit": "Length limit",
    "overwrite": "Overwrite a tokenizer that is there",
}
PAGE_LABELS = {name: f"“{label}”" for name, label in _FIELDS.items()}


@contextmanager
def answering() -> Iterator[None]:
    """For work that someone is waiting for on screen. It names fields, waits for no install and prints nothing."""
    with labelled(PAGE_LABELS), workload("typing"), progress.watched_by(lambda _: None):
        yield
