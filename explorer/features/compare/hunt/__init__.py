"""The search for texts on which engines differ."""

from explorer.features.compare.hunt import view  # noqa: F401 - registers how the result is drawn
