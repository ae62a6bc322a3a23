"""A conversation as the model sees it: its turns, its loss mask and where generation stops."""

from explorer.features.chat import view  # noqa: F401 - registers how the result is drawn
