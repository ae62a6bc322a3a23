"""A row of a training batch as text: its padding, its labels, and how it streams."""

from explorer.features.ids import view  # noqa: F401 - registers how the result is drawn
