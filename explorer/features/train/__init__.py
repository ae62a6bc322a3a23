"""Training: count the words of a corpus inside a memory budget, then learn a model from the counts.

The training process imports this file, so the view and the result must not import engines or the Tokenizer.
"""

from explorer.features.train import view  # noqa: F401 - registers how the result is drawn
