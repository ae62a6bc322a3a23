"""The rows of a model's embeddings under another tokenizer."""

from explorer.features.embeddings import view  # noqa: F401 - registers how the result is drawn
