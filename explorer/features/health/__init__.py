"""The faults that tokenizers have, and their repairs."""

from explorer.features.health import view  # noqa: F401 - registers how the result is drawn
