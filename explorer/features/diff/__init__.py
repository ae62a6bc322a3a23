"""What changed between two tokenizers."""

from explorer.features.diff import view  # noqa: F401 - registers how the result is shown
