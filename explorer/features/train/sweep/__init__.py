"""How large should the vocabulary be? Compression on held-out text, size by size."""

from explorer.features.train.sweep import view  # noqa: F401 - registers how the result is drawn
