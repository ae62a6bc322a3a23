"""Several tokenizers on one text."""

from explorer.features.side_by_side import view  # noqa: F401 - registers how the result is drawn
