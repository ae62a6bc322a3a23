"""What messages call the page's fields, by the argument that each one sets. It is for `arguments.labelled`."""

_FIELDS = {
    "column": "Text column",
    "encoding": "Encoding",
    "document": "A document is a",
    "style": "Style",
    "like": "Like the one on the bench",
    "vocab_size": "Vocabulary size",
    "new_tokens": "New tokens",
    "sizes": "Sizes to compare",
    "special_tokens": "More special tokens",
    "min_frequency": "Min. frequency",
    "max_token_length": "Longest token",
    "max_memory": "Memory budget",
    "with_token": "Add a token",
    "reference": "The files are translations of",
    "limit": "Length limit",
    "overwrite": "Overwrite a tokenizer that is there",
}
PAGE_LABELS = {name: f"“{label}”" for name, label in _FIELDS.items()}
