"""How a text became its tokens, stage by stage."""

from explorer.features.trace import view  # noqa: F401 - registers how the result is drawn
