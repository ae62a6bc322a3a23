"""Models made by merging: BPE and WordPiece."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from explorer.core import progress
from explorer.features.learner.alphabet import BYTE_TOKENS, WordTable
from explorer.features.learner.merging import GrowingVocabulary, learn_merges
from explorer.features.learner.messages import TrainingRequest
from explorer.features.learner.pairs import Merge, Pairs
from explorer.formats.pipeline import affixes


def learn_bpe(words: WordTable, request: TrainingRequest) -> Iterator[dict[str, Any]]:
    """A model for each size. Sizes that start from the same alphabet are cut from one run."""
    prefix, suffix = affixes(request.model)
    for initial_tokens, group in groupby(request.sizes, lambda size: _initial_tokens(words, request, size)):
        sizes = [max(size, len(initial_tokens)) for size in group]
        vocabulary = GrowingVocabulary(list(initial_tokens), unused=len(request.reserved), prefix=prefix)
        symbols = words.symbols(vocabulary.ids, sizes[-1], prefix, suffix)
        merges = merged(symbols, words.spans, words.counts, vocabulary, sizes[-1], request)
        for size in sizes:
            model = {**request.model, "vocab": {token: i for i, token in enumerate(vocabulary.tokens[:size])}}
            if model["type"] == "BPE":
                count = 0 if size == len(initial_tokens) else _merges_until(merges, size)
                model["merges"] = spelled(merges[:count], vocabulary)
            yield model


def _initial_tokens(words: WordTable, request: TrainingRequest, size: int) -> list[str]:
    byte_fallback = bool(request.model.get("byte_fallback"))
    fixed = request.reserved + (BYTE_TOKENS if byte_fallback else [])
    alphabet = words.alphabet(size - len(fixed), byte_fallback=byte_fallback)
    return list(dict.fromkeys(fixed + alphabet + words.with_affixes(alphabet, *affixes(request.model))))


def merged(
    symbols: np.ndarray,
    spans: np.ndarray,
    counts: np.ndarray,
    vocabulary: GrowingVocabulary,
    size: int,
    request: TrainingRequest,
) -> list[Merge]:
    with progress.phase("Learning merges", size) as advance:
        prefix, suffix = affixes(request.model)
        lengths = np.array([len(token.removeprefix(prefix).removesuffix(suffix)) for token in vocabulary.tokens])
        pairs = Pairs(symbols, spans, counts, boundary=size, lengths=lengths, max_length=request.max_token_length)
        return learn_merges(pairs, vocabulary, size, min_frequency=request.min_frequency, advance=advance)


def _merges_until(merges: list[Merge], size: int) -> int:
    """How many of the merges it takes to reach a vocabulary of this size."""
    for count, merge in enumerate(merges, 1):
        if merge.token == size - 1:
            return count
    return len(merges)


def spelled(merges: list[Merge], vocabulary: GrowingVocabulary) -> list[list[str]]:
    return [[vocabulary.tokens[merge.left], vocabulary.tokens[merge.right]] for merge in merges]
