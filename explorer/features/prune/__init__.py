"""A smaller vocabulary for a model's tokenizer."""

from explorer.features.prune import view  # noqa: F401 - registers how the result is drawn
from explorer.features.prune.result import PruningReport
from explorer.features.prune.work import prune

__all__ = ["PruningReport", "prune"]
