"""One text through several engines, and the causes of their differences."""

from explorer.features.compare import view  # noqa: F401 - registers how the result is drawn
