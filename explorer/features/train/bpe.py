"""Models made by merging: BPE, WordPiece, and a BPE continued from where it stopped."""

import json
from array import array
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import tokenizers

from explorer.core import progress
from explorer.features.train.alphabet import BYTE_TOKENS, WordTable
from explorer.features.train.merging import GrowingVocabulary, Merge, Pairs, learn_merges
from explorer.features.train.messages import TrainingRequest
from explorer.formats.pipeline import merge_pairs


def learn_bpe(words: WordTable, request: TrainingRequest) -> Iterator[dict[str, Any]]:
    """A model for each size. Sizes that start from the same alphabet are cut from one run."""
    prefix, suffix = _affixes(request)
    for initial_tokens, group in groupby(request.sizes, lambda size: _initial_tokens(words, request, size)):
        sizes = [max(size, len(initial_tokens)) for size in group]
        vocabulary = GrowingVocabulary(list(initial_tokens), unused=len(request.reserved), prefix=prefix)
        symbols = words.symbols(vocabulary.ids, sizes[-1], prefix, suffix)
        merges = _merge(symbols, words.spans, words.counts, vocabulary, sizes[-1], request)
        for size in sizes:
            model = {**request.model, "vocab": {token: i for i, token in enumerate(vocabulary.tokens[:size])}}
            if model["type"] == "BPE":
                count = 0 if size == len(initial_tokens) else _merges_until(merges, size)
                model["merges"] = _spelled(merges[:count], vocabulary)
            yield model


def extend_bpe(words: WordTable, request: TrainingRequest) -> Iterator[dict[str, Any]]:
    """New merges rank below all the old ones, so they start from what the old ones make of each word."""
    old = request.model
    (size,) = request.sizes
    prefix, suffix = _affixes(request)
    tokens = [""] * (max(old["vocab"].values()) + 1)  # "" marks an id that has no token
    for token, number in old["vocab"].items():
        tokens[number] = token
    if not prefix and not suffix:
        missing = [character for character in words.common_characters if character not in old["vocab"]]
        tokens += missing[: (size - len(tokens)) // 2]  # at least half of the new ids are left for merges
    vocabulary = GrowingVocabulary(tokens, prefix=prefix)

    def model() -> dict[str, Any]:
        return {**old, "vocab": old["vocab"] | {token: i for token, i in vocabulary.ids.items() if token}}

    symbols, spans = _encoded(words, model(), boundary=size)
    merges = _merge(symbols, spans, words.counts, vocabulary, size, request)
    old_merges = [list(pair) for pair in merge_pairs(old)]
    yield {**model(), "merges": old_merges + _spelled(merges, vocabulary)}


def _affixes(request: TrainingRequest) -> tuple[str, str]:
    return request.model.get("continuing_subword_prefix") or "", request.model.get("end_of_word_suffix") or ""


def _initial_tokens(words: WordTable, request: TrainingRequest, size: int) -> list[str]:
    byte_fallback = bool(request.model.get("byte_fallback"))
    fixed = request.reserved + (BYTE_TOKENS if byte_fallback else [])
    alphabet = words.alphabet(size - len(fixed), byte_fallback=byte_fallback)
    return list(dict.fromkeys(fixed + alphabet + words.with_affixes(alphabet, *_affixes(request))))


def _merge(
    symbols: np.ndarray,
    spans: np.ndarray,
    counts: np.ndarray,
    vocabulary: GrowingVocabulary,
    size: int,
    request: TrainingRequest,
) -> list[Merge]:
    with progress.phase("Learning merges", size) as advance:
        lengths = np.array([len(token) for token in vocabulary.tokens]) if request.extend else None
        pairs = Pairs(symbols, spans, counts, boundary=size, lengths=lengths, max_length=request.max_token_length)
        return learn_merges(pairs, vocabulary, size, min_frequency=request.min_frequency, advance=advance)


def _merges_until(merges: list[Merge], size: int) -> int:
    """How many of the merges it takes to reach a vocabulary of this size."""
    for count, merge in enumerate(merges, 1):
        if merge.token == size - 1:
            return count
    return len(merges)


def _spelled(merges: list[Merge], vocabulary: GrowingVocabulary) -> list[list[str]]:
    return [[vocabulary.tokens[merge.left], vocabulary.tokens[merge.right]] for merge in merges]


def _encoded(words: WordTable, model: dict[str, Any], boundary: int) -> tuple[np.ndarray, np.ndarray]:
    """The words' ids under `model`, with a boundary after each word, and the positions that each word takes."""
    library = tokenizers.Tokenizer.from_str(json.dumps({"model": {**model, "dropout": None}}))
    tokenize = library.model.tokenize
    ids, spans = array("i", [boundary]), array("i")
    with progress.phase("Encoding with the old merges", len(words.counts)) as advance:
        for done, (word, _) in enumerate(words):
            tokens = tokenize(word)
            ids.extend([token.id for token in tokens])
            ids.append(boundary)
            spans.append(len(tokens) + 1)
            if done % 5000 == 0:
                advance(done)
    symbols = np.array(ids, np.min_scalar_type(boundary))
    # These tokens do not spell the text that they encode, so a merge with one would decode wrongly.
    fallbacks = [model.get("unk_token")]
    if model.get("byte_fallback"):
        fallbacks += BYTE_TOKENS
    fallback_ids = [model["vocab"][token] for token in fallbacks if token in model["vocab"]]
    symbols[np.isin(symbols, fallback_ids)] = boundary
    return symbols, np.array(spans)
