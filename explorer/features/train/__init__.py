"""Training and extending: what to learn, the process that learns it, and the report."""

from explorer.features.train import view  # noqa: F401 - registers how the result is drawn
