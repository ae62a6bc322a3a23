"""Why a word split as it did: the model's algorithm replayed step by step, then checked against the model."""

import heapq
import json
from itertools import groupby, pairwise
from typing import Any

from adapters import Adapter

Json = dict[str, Any]

_LONGEST_WORD = 48  # symbols; a tree of more cannot be read
_SPLITS_KEPT = 5
_UNKNOWN_PENALTY = 10  # as in SentencePiece and tokenizers


def explain(adapter: Adapter, word: str) -> Json:
    model = adapter.backend.model
    settings = _settings(adapter)
    longest = settings.get("max_input_chars_per_word", len(word))
    part = word[: longest + 1] if len(word) > longest else _leading_part(model, word)
    actual = [model.id_to_token(token.id) for token in model.tokenize(part)]
    replay = {"BPE": _merges, "WordPiece": _longest_matches, "Unigram": _best_splits}.get(settings["type"])
    steps, pieces = replay(settings, part, actual) if replay else ({}, actual)
    return {
        "model": settings["type"],
        "word": part,
        "shortened": part != word,
        "tokens": actual,
        "ids": [model.token_to_id(token) for token in actual],
        "unknown": settings["unk_token"],
        "confirmed": pieces == actual and not settings.get("dropout"),
    } | steps


def _settings(adapter: Adapter) -> Json:
    """The model as in tokenizer.json, with its tables ready for look-up. Kept as long as the adapter."""
    if "model_settings" not in vars(adapter):
        model = json.loads(adapter.backend.model.__getstate__())
        if model["type"] == "Unigram":
            model["unk_token"] = None if model["unk_id"] is None else model["vocab"][model["unk_id"]][0]
            model["vocab"] = dict(model["vocab"])
            model["unk_score"] = min(model["vocab"].values()) - _UNKNOWN_PENALTY
        pairs = (pair.split(" ") if isinstance(pair, str) else pair for pair in model.pop("merges", []))
        vars(adapter)["model_settings"] = model | {"ranks": {tuple(p): at for at, p in enumerate(pairs)}}
    return vars(adapter)["model_settings"]


def _leading_part(model: Any, word: str) -> str:
    """The longest start of a long word that, on its own, still splits the same."""
    if len(word) <= _LONGEST_WORD:
        return word
    ids = [token.id for token in model.tokenize(word)]
    for length in range(_LONGEST_WORD, 0, -1):
        start = [token.id for token in model.tokenize(word[:length])]
        if start == ids[: len(start)]:
            return word[:length]
    return word


def _fallback(model: Json, text: str) -> list[str]:
    """What stands for text that the vocabulary lacks: its bytes, the unknown token, or nothing."""
    spelled = [f"<0x{byte:02X}>" for byte in text.encode()]
    if model.get("byte_fallback") and all(piece in model["vocab"] for piece in spelled):
        return spelled
    return [model["unk_token"]] if model["unk_token"] else []


def _merges(model: Json, word: str, actual: list[str]) -> tuple[Json, list[str]]:
    """A merge is (position among the symbols of that moment, left, right, result, rank)."""
    if model.get("ignore_merges") and word in model["vocab"]:
        return {"whole": True}, [word]
    prefix, suffix = model["continuing_subword_prefix"] or "", model["end_of_word_suffix"] or ""
    symbols: list[str] = []
    for at, character in enumerate(word):
        symbol = prefix * (at > 0) + character + suffix * (at == len(word) - 1)
        known = [symbol] if symbol in model["vocab"] else _fallback(model, symbol)
        if not (model["fuse_unk"] and known == symbols[-1:] == [model["unk_token"]]):
            symbols += known
    start, merges, ranks = list(symbols), [], model["ranks"]
    while possible := [(ranks[pair], at) for at, pair in enumerate(pairwise(symbols)) if pair in ranks]:
        rank, at = min(possible)
        left, right = symbols[at : at + 2]
        symbols[at : at + 2] = [left + right[len(prefix) :]]
        merges.append((at, left, right, symbols[at], rank + 1))
    return {"symbols": start, "merges": merges}, symbols


def _longest_matches(model: Json, word: str, actual: list[str]) -> tuple[Json, list[str]]:
    """A match is (the longer pieces that the vocabulary lacks, the piece taken or None)."""
    if len(word) > model["max_input_chars_per_word"]:
        return {"too_long": model["max_input_chars_per_word"]}, [model["unk_token"]]
    matches: list[tuple[list[str], str | None]] = []
    start = 0
    while start < len(word):
        prefix = model["continuing_subword_prefix"] * (start > 0)
        candidates = [prefix + word[start:end] for end in range(len(word), start, -1)]
        misses = next((at for at, piece in enumerate(candidates) if piece in model["vocab"]), None)
        if misses is None:
            return {"matches": [*matches, (candidates, None)]}, [model["unk_token"]]
        matches.append((candidates[:misses], candidates[misses]))
        start = len(word) - misses
    return {"matches": matches}, [str(piece) for _, piece in matches]


def _best_splits(model: Json, word: str, actual: list[str]) -> tuple[Json, list[str]]:
    """A split is a list of (piece, score, whether the vocabulary has it). The best comes first."""
    scores = model["vocab"]
    best_up_to: list[list[tuple[float, list[tuple[str, float, bool]]]]] = [[(0.0, [])]]
    for end in range(1, len(word) + 1):
        options = []
        for start in range(end):
            piece = word[start:end]
            if piece in scores or len(piece) == 1:
                score = scores.get(piece, model["unk_score"])
                last = (piece, score, piece in scores)
                options += [(total + score, [*split, last]) for total, split in best_up_to[start]]
        best_up_to.append(heapq.nlargest(_SPLITS_KEPT, options, key=lambda option: option[0]))

    def spelled(split: list[tuple[str, float, bool]]) -> list[str]:
        pieces: list[str] = []
        for known, run in groupby(split, lambda entry: entry[2]):
            texts = [text for text, *_ in run]
            pieces += texts if known else _fallback(model, "".join(texts))
        return pieces

    top = best_up_to[-1][0][0]
    # Of splits that tie but for rounding, the model's own choice goes first.
    ranked = sorted(best_up_to[-1], key=lambda o: not (top - o[0] < 1e-9 and spelled(o[1]) == actual))
    return {"splits": [split for _, split in ranked]}, spelled(ranked[0][1])
