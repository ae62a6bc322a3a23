"""Training: count the words of a corpus inside a memory budget, then learn a model from the counts."""
