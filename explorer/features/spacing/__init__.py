"""What a token's flags do to the spaces round it."""

from explorer.features.spacing import view  # noqa: F401 - registers how the result is drawn
