"""The Tokenizer value, and the one way to rebuild it."""

from explorer.render import encodings  # noqa: F401 - registers how an encoding is drawn
