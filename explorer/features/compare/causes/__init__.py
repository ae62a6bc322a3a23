"""The causes of a disagreement, each confirmed by an experiment."""
