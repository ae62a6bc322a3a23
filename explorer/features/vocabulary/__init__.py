"""What is in a vocabulary, and how two differ."""

from explorer.features.vocabulary import view  # noqa: F401 - registers how the result is drawn
