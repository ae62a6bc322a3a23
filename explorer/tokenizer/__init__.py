"""The Tokenizer value, and the one way to rebuild it."""

from explorer.render import encodings  # noqa: F401 - registers how an encoding is drawn
from explorer.tokenizer import view  # noqa: F401 - and a tokenizer
