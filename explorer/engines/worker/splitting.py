"""Why a word split as it did: the model's algorithm replayed step by step, then checked against the model."""

import heapq
import json
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from explorer.core.encodings import Json
from explorer.engines.protocol import ExplainSplit, MatchStep, MergeStep, ScoredPiece, SplitSteps
from explorer.engines.worker.adapter import Adapter

_LONGEST_WORD = 48  # symbols; a tree of more cannot be read
_SPLITS_KEPT = 5
_UNKNOWN_PENALTY = 10  # as in SentencePiece and tokenizers

_models: WeakKeyDictionary[Adapter, Json] = WeakKeyDictionary()


def explain_split(adapter: Adapter, request: ExplainSplit) -> SplitSteps:
    real, word = adapter.backend.model, request.word
    if adapter not in _models:
        _models[adapter] = _index_model(json.loads(real.__getstate__()))
    model = _models[adapter]
    longest = model.get("max_input_chars_per_word", len(word))
    part = word[: longest + 1] if len(word) > longest else _find_leading_part(real, word)
    ids = [token.id for token in real.tokenize(part)]
    tokens = [real.id_to_token(token_id) for token_id in ids]
    split = SplitSteps(model["type"], part, part != word, tokens, ids, model["unk_token"], confirmed=True)
    replays = {"BPE": _replay_bpe, "WordPiece": _replay_wordpiece, "Unigram": _replay_unigram}
    return replays[split.model](model, split) if split.model in replays else split


def _index_model(model: Json) -> Json:
    """Returns the model as in tokenizer.json, with its lists turned into tables."""
    if model["type"] == "Unigram":
        model["unk_token"] = None if model["unk_id"] is None else model["vocab"][model["unk_id"]][0]
        model["vocab"] = dict(model["vocab"])
        model["unk_score"] = min(model["vocab"].values()) - _UNKNOWN_PENALTY
    pairs = (pair.split(" ") if isinstance(pair, str) else pair for pair in model.pop("merges", []))
    return model | {"ranks": {tuple(pair): rank for rank, pair in enumerate(pairs)}}


def _find_leading_part(real: Any, word: str) -> str:
    """Returns the longest start of a long word that, on its own, still splits the same."""
    if len(word) <= _LONGEST_WORD:
        return word
    ids = [token.id for token in real.tokenize(word)]
    for length in range(_LONGEST_WORD, 0, -1):
        start = [token.id for token in real.tokenize(word[:length])]
        if start == ids[: len(start)]:
            return word[:length]
    return word


def _fallback(model: Json, text: str) -> list[str]:
    """Returns what stands for text that the vocabulary lacks: its bytes, the unknown token, or nothing."""
    byte_tokens = [f"<0x{byte:02X}>" for byte in text.encode()]
    if model.get("byte_fallback") and all(token in model["vocab"] for token in byte_tokens):
        return byte_tokens
    return [model["unk_token"]] if model["unk_token"] else []


def _replay_bpe(model: Json, split: SplitSteps) -> SplitSteps:
    is_repeatable = not model.get("dropout")
    if model.get("ignore_merges") and split.word in model["vocab"]:
        return replace(split, whole=True, confirmed=is_repeatable and split.tokens == [split.word])
    first_symbols = _first_symbols(model, split.word)
    symbols, merges, ranks = list(first_symbols), [], model["ranks"]
    prefix = model["continuing_subword_prefix"] or ""
    while possible := [(ranks[pair], at) for at, pair in enumerate(pairwise(symbols)) if pair in ranks]:
        rank, at = min(possible)
        left, right = symbols[at : at + 2]
        symbols[at : at + 2] = [left + right[len(prefix) :]]
        merges.append(MergeStep(at, left, right, symbols[at], rank + 1))
    return replace(split, symbols=first_symbols, merges=merges, confirmed=is_repeatable and symbols == split.tokens)


def _first_symbols(model: Json, word: str) -> list[str]:
    symbols: list[str] = []
    for at, symbol in enumerate(word):
        if at > 0:
            symbol = (model["continuing_subword_prefix"] or "") + symbol
        if at == len(word) - 1:
            symbol += model["end_of_word_suffix"] or ""
        known = [symbol] if symbol in model["vocab"] else _fallback(model, symbol)
        repeats_unknown = known == symbols[-1:] == [model["unk_token"]]
        if not (model["fuse_unk"] and repeats_unknown):
            symbols += known
    return symbols


def _replay_wordpiece(model: Json, split: SplitSteps) -> SplitSteps:
    word, longest = split.word, model["max_input_chars_per_word"]
    is_unknown = split.tokens == [model["unk_token"]]
    if len(word) > longest:
        return replace(split, too_long=longest, confirmed=is_unknown)
    matches: list[MatchStep] = []
    start = 0
    while start < len(word):
        prefix = model["continuing_subword_prefix"] if start else ""
        candidates = [prefix + word[start:end] for end in range(len(word), start, -1)]
        misses = next((at for at, piece in enumerate(candidates) if piece in model["vocab"]), None)
        if misses is None:
            return replace(split, matches=[*matches, MatchStep(candidates, None)], confirmed=is_unknown)
        matches.append(MatchStep(candidates[:misses], candidates[misses]))
        start = len(word) - misses
    return replace(split, matches=matches, confirmed=[match.taken for match in matches] == split.tokens)


class _Path(NamedTuple):
    total: float
    pieces: list[ScoredPiece]


def _replay_unigram(model: Json, split: SplitSteps) -> SplitSteps:
    paths = _find_best_paths(model, split.word)
    # Of the splits that tie but for rounding, the model's own choice goes first.
    for path in paths:
        if paths[0].total - path.total < 1e-9 and _tokens_of(model, path) == split.tokens:
            others = [other.pieces for other in paths if other is not path]
            return replace(split, splits=[path.pieces, *others])
    return replace(split, splits=[path.pieces for path in paths], confirmed=False)


def _find_best_paths(model: Json, word: str) -> list[_Path]:
    """Returns the word's few best splits, by Viterbi's algorithm."""
    scores = model["vocab"]
    best_up_to = [[_Path(0.0, [])]]
    for end in range(1, len(word) + 1):
        options = []
        for start in range(end):
            piece = word[start:end]
            if piece in scores or len(piece) == 1:
                last = ScoredPiece(piece, scores.get(piece, model["unk_score"]), piece in scores)
                options += [_Path(path.total + last.score, [*path.pieces, last]) for path in best_up_to[start]]
        best_up_to.append(heapq.nlargest(_SPLITS_KEPT, options, key=lambda path: path.total))
    return best_up_to[-1]


def _tokens_of(model: Json, path: _Path) -> list[str]:
    tokens: list[str] = []
    for is_known, run in groupby(path.pieces, lambda scored: scored.is_known):
        pieces = [scored.piece for scored in run]
        tokens += pieces if is_known else _fallback(model, "".join(pieces))
    return tokens
