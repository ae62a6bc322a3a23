"""Whether written files give a tokenizer's ids in each engine."""

from explorer.features.export.proof import view  # noqa: F401 - registers how the result is drawn
