"""The gate that every repair, fix and export passes: what does a change do to the input of a trained model?

The same texts, pairs and conversations are encoded before and after the change, in each engine. A change may be
made unasked only if every encoding that it changes becomes the one that the tokenizer's own files state.
"""

from explorer.features.compare.gate.result import Effect, Sample, plainest
from explorer.features.compare.gate.work import effect_of, source_to_write, without_dropout

__all__ = ["Effect", "Sample", "effect_of", "plainest", "source_to_write", "without_dropout"]
