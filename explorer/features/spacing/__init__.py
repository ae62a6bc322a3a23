"""What a token's flags do to the spaces around it."""

from explorer.features.spacing import view  # noqa: F401 - registers how the result is drawn
