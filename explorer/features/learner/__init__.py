"""The training process: it counts the words of a corpus inside a memory budget, and learns a model from the counts.

It imports little, since every training waits for it to start.
"""

from explorer.features.learner.messages import (
    END,
    INHERITED,
    RARE,
    Learned,
    RareTokens,
    Rules,
    TrainingRequest,
    script_of,
)

__all__ = ["END", "INHERITED", "RARE", "Learned", "RareTokens", "Rules", "TrainingRequest", "script_of"]
