"""Which tokenizer is better for which text."""

from explorer.features.measure import view  # noqa: F401 - registers how the result is drawn
