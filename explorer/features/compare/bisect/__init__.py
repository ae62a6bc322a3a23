"""The release of transformers at which an encoding changed."""

from explorer.features.compare.bisect import view  # noqa: F401 - registers how the result is shown
