"""The causes of a disagreement, each confirmed by an experiment."""

from explorer.features.compare.causes import rules  # noqa: F401 - so that CAUSES is complete wherever it is imported
