"""More tokens for a trained model, learned by merging what it makes of each word. So they serve every kind of model."""

import math
from array import array
from collections.abc import Iterator

import numpy as np

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.features.learner.alphabet import BYTE_TOKENS, WordTable
from explorer.features.learner.bpe import GrowingVocabulary, run_merges, spell_merges
from explorer.features.learner.messages import TrainingRequest
from explorer.features.learner.rare import Merged
from explorer.formats.pipeline import (
    affixes,
    in_library,
    merge_pairs,
    model_vocabulary,
    tokens_by_id,
    unknown_token,
    with_entries,
)
from explorer.formats.segmenting import best_split

_MARGIN = 1  # by which a new Unigram piece outscores the best other way to spell it


def extend_model(words: WordTable, request: TrainingRequest) -> Iterator[tuple[Json, Merged]]:
    old = request.model
    (size,) = request.sizes
    tokens = tokens_by_id(old)
    characters = _missing_characters(words, request, free_ids=size - len(tokens))
    with_characters = with_entries(old, characters)
    vocabulary = GrowingVocabulary(tokens + characters, prefix=affixes(old)[0])
    first_merged = len(vocabulary.tokens)
    size = max(size, first_merged)
    symbols, spans = _encoded(words, with_characters, boundary=size)
    merged = run_merges(symbols, spans, words.counts, vocabulary, size, request)

    learned = vocabulary.tokens[first_merged:]
    model = (_with_pieces if old["type"] == "Unigram" else with_entries)(with_characters, learned)
    if old["type"] == "BPE":  # the new merges rank below all the old ones, so those still do what they did
        model |= {"merges": [*merge_pairs(old), *spell_merges(merged.merges, vocabulary)]}
    yield model, merged


def _missing_characters(words: WordTable, request: TrainingRequest, free_ids: int) -> list[str]:
    """Returns the characters to add. A model with no other way to spell one gets all, even beyond `free_ids`."""
    model = request.model
    known = model_vocabulary(model)
    if model.get("byte_fallback") or words.is_byte_level:
        missing = [character for character in words.common_characters if character not in known]
        return missing[: free_ids // 2]  # at least half of the new ids are left for merges
    alphabet = words.characters
    return [token for token in alphabet + words.with_affixes(alphabet, *affixes(model)) if token not in known]


def _with_pieces(model: Json, pieces: list[str]) -> Json:
    """Adds pieces that just outscore their best split. Scores by frequency would take over the old language."""
    scores = dict(model["vocab"])
    for piece in sorted(pieces, key=len):
        split = sum(scores[part] for part in best_split(piece, scores))
        scores[piece] = math.ceil((split + _MARGIN) * 256) / 256  # on the grid of `learn_unigram`
    return model | {"vocab": model["vocab"] + [[piece, scores[piece]] for piece in pieces]}


def _encoded(words: WordTable, model: Json, boundary: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the words' ids under `model`, with a boundary after each, and the positions that each takes."""
    tokenize = in_library({"model": model}).model.tokenize
    ids, spans = array("i", [boundary]), array("i")
    with progress.phase("Encoding with the old vocabulary", len(words.counts)) as advance:
        for done, (word, _) in enumerate(words):
            tokens = tokenize(word)
            ids.extend([token.id for token in tokens])
            ids.append(boundary)
            spans.append(len(tokens) + 1)
            if done % 5000 == 0:
                advance(done)
    symbols = np.array(ids, np.min_scalar_type(boundary))
    # These tokens do not spell the text that they encode, so a merge with one would decode wrongly.
    fallbacks = [unknown_token(model), *(BYTE_TOKENS if model.get("byte_fallback") else [])]
    known = model_vocabulary(model)
    symbols[np.isin(symbols, [known[token] for token in fallbacks if token in known])] = boundary
    return symbols, np.array(spans)
