"""A tokenizer as files that are proven to load. The work is in `export` for a disk, and in `push` for the Hub."""

from explorer.features.export import view  # noqa: F401 - registers how the results are drawn
