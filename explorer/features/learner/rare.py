"""Counts the learned tokens that the corpus hardly uses."""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np

from explorer.core.batches import batch_by_count
from explorer.core.encodings import BYTE_PIECE, Json
from explorer.features.learner.alphabet import WordTable
from explorer.features.learner.messages import END_CHARACTER, RARE, RareTokens, TrainingRequest
from explorer.features.learner.pairs import Merge
from explorer.features.learner.patterns import END_POINT, text_of
from explorer.formats.pipeline import in_library, tokens_by_id

_EXAMPLES = 6
_UNKNOWN = "\0\0"
_SOME_WORDS = re.compile(r".{1,4000}[^\0]*", re.DOTALL)
_TEXTS_AT_ONCE = 16


class Merged(NamedTuple):
    """The merges that a model was learned by, and by id how often each token was made."""

    merges: list[Merge]
    times_made: np.ndarray


def count_rare(model: Json, merged: Merged | None, words: WordTable, request: TrainingRequest) -> RareTokens:
    tokens = tokens_by_id(model)
    if merged:
        _, lefts, rights, learned = np.fromiter(chain.from_iterable(merged.merges), np.int64).reshape(-1, 4).T
        times = merged.times_made[learned]
    else:
        given = {*request.reserved, *filter(BYTE_PIECE.fullmatch, tokens)}
        learned = np.flatnonzero([len(token) > 1 and token not in given for token in tokens])
    if merged and model["type"] == "BPE":  # it encodes as it learned: a token is used unless a later merge took it
        uses = merged.times_made[: len(tokens)] - np.bincount(np.r_[lefts, rights], np.r_[times, times], len(tokens))
    else:
        uses = _count_uses(model, words, len(tokens))
    rare = learned[uses[learned] < RARE]
    beyond = int((times < RARE).sum()) if merged else len(rare)
    examples = [tokens[each] for each in rare[:: -max(len(rare) // _EXAMPLES, 1)][:_EXAMPLES]]
    return RareTokens(len(rare), len(learned), examples, len(tokens), len(tokens) - beyond if beyond else None)


def _count_uses(model: Json, words: WordTable, size: int) -> np.ndarray:
    """Returns how often the library gives each id. A count is exact below RARE, so words are taken in few groups."""
    # The model gets an unknown token of its own, since the tokenizer's may be missing or not yet numbered.
    unknown = {"unk_id": size, "vocab": [*model["vocab"], [_UNKNOWN, 0.0]]}
    if model["type"] != "Unigram":
        unknown = {"unk_token": _UNKNOWN, "vocab": model["vocab"] | {_UNKNOWN: size}}
    apart = {"type": "CharDelimiterSplit", "delimiter": "\0"}
    library, uses = in_library({"pre_tokenizer": apart, "model": model | unknown}), np.zeros(size + 1, np.int64)
    groups = np.repeat(np.minimum(words.counts, RARE).astype(np.uint8), words.spans)
    groups[words.points == 0] = 0  # it stands between the parts of a word that the model gets whole
    for times in range(1, RARE + 1):
        text = text_of(np.r_[words.points[groups == times], END_POINT]).replace(END_CHARACTER, "\0")
        for texts in batch_by_count(_SOME_WORDS.findall(text), _TEXTS_AT_ONCE):
            ids = chain.from_iterable(encoding.ids for encoding in library.encode_batch_fast(texts))
            uses += times * np.bincount(np.fromiter(ids, np.intp), minlength=size + 1)
    return uses
