"""How the model splits a word."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import accumulate

from rapidfuzz.distance import Levenshtein, Prefix

from explorer.core.encodings import Encoding, Json
from explorer.core.files import Files
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted
from explorer.features.compare.causes.catalogue import (
    CAUSES,
    TIKTOKEN,
    Hypothesis,
)
from explorer.features.compare.causes.changes import (
    edit_file,
    leave_out,
    set_in_file,
    substitute,
    with_json,
)
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.features.compare.causes.trials import ExperimentOutcome
from explorer.formats.pipeline import merge_pairs, portable
from explorer.formats.sentencepiece_model import piece_scores, read_model
from explorer.tokenizer.value import Origin, Tokenizer, files_of, running_pipeline


@CAUSES.register(
    "unigram-score-tie",
    order=300,
    example=Example("google-t5/t5-small", text="we counted 88888 fish", has_fix=False),
)
def unigram_score_tie(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Two ways to split a word have the same total score, and rounding decides between them."""
    if case.profile.model != "Unigram":
        return
    scores = _scores(files_of(case.original))
    ours, theirs = _word_splits(first), _word_splits(second)
    their_split = {"".join(split): split for split in sorted(theirs - ours)}
    ties = []
    for split in sorted(ours - theirs) or sorted(ours):
        other = their_split.get("".join(split))
        if other and _score_alike(split, other, scores):
            ties.append((split, other))
    if ties:
        one, another = map(_quoted_split, ties[0])
        yield Hypothesis(
            f"{one} and {another} have the same total score. {first.engine} and "
            f"{second.engine} round the sum differently, and so break the tie differently.",
            experiments=[
                leave_out(*("".join(split).lstrip("▁") for split, _ in ties)),
                substitute("shortening the repeats", r"(.{1,3}?)\1+", r"\1"),
            ],
        )


def _quoted_split(split: tuple[str, ...]) -> str:
    pieces = [quoted(piece).strip("`") for piece in split[:12]]
    return f"`{' '.join(pieces)}`"


@lru_cache(maxsize=2)
def _scores(files: Files) -> dict[str, float]:
    vocab = files.json("tokenizer.json").get("model", {}).get("vocab")
    return dict(vocab) if isinstance(vocab, list) else {}


def _word_splits(encoding: Encoding) -> set[tuple[str, ...]]:
    words: list[list[str]] = [[]]
    for piece in encoding.pieces:
        if piece.kind != "plain" or piece.raw.startswith("▁"):
            words.append([])
        if piece.kind == "plain":
            words[-1].append(piece.raw)
    return {tuple(word) for word in words}


def _score_alike(first: tuple[str, ...], second: tuple[str, ...], scores: dict[str, float]) -> bool:
    if sorted(first) == sorted(second):
        return True
    ours, theirs = (sum(scores.get(piece, 0) for piece in split) for split in (first, second))
    return bool(scores) and abs(ours - theirs) < 1e-4


@CAUSES.register(
    "ignore-merges-not-read",
    order=302,
    changed_in=["4.40.0-fast", "5.0.0-fast"],
    example=Example(
        "gpt2",
        text=" zq",
        engines=["4.33-fast", "file"],
        patches={"tokenizer.json": {"model": {"ignore_merges": True, "vocab": {"Ġzq": 600}}}},
        has_fix=False,
    ),
)
def ignore_merges_not_read(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """With `ignore_merges`, and always in tiktoken, a word of the vocabulary stays whole. Other engines merge it."""
    if case.profile.model != "BPE" or not case.stored or not (split := _split_of_a_token(first, second)):
        return
    whole, merger, token = split
    is_set = bool(case.stored["model"].get("ignore_merges"))
    if case.is_from(whole, TIKTOKEN) and not is_set:
        reason = f"{whole.engine} always keeps such a word whole, and tokenizer.json has no `ignore_merges`"
    elif is_set:
        reason = f"tokenizer.json sets `ignore_merges`, so {whole.engine} keeps it whole"
    else:
        return
    # This is no fix: the engines would agree, but on ids that the model was not trained with.
    change = set_in_file(f"`ignore_merges={not is_set}` in tokenizer.json", ("model", "ignore_merges"), not is_set)
    yield Hypothesis(
        f"{quoted(token)} is in the vocabulary, but the merges do not lead to it. {reason}. "
        f"{merger.engine} goes by the merges alone, and splits it.",
        experiments=[change],
    )


def _split_of_a_token(first: Encoding, second: Encoding) -> tuple[Encoding, Encoding, str] | None:
    """Returns the engine that has a token, the one that has it in pieces, and the token's text."""
    for step in Levenshtein.opcodes(first.ids, second.ids, score_hint=8):
        if step.tag == "equal":
            continue
        for whole, at, merger in ((first, step.src_start, second), (second, step.dest_start, first)):
            for piece in whole.pieces[max(at - 1, 0) : at + 2]:
                if piece.kind == "plain" and piece.id not in merger.ids and _has_in_pieces(merger, piece.raw):
                    return whole, merger, piece.text
    return None


def _has_in_pieces(encoding: Encoding, raw: str) -> bool:
    for start, token in enumerate(encoding.tokens):
        if raw.startswith(token) and raw in accumulate(encoding.tokens[start : start + len(raw)]):
            return True
    return False


@CAUSES.register(
    "merges-ordered-by-id",
    order=304,
    changed_in=["4.31.0-fast", "5.0.0-fast"],
    example=Example("llama-sentencepiece", text="a  the"),
)
def merges_ordered_by_id(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """transformers 5 ranks the merges of a SentencePiece BPE model by id, where SentencePiece goes by score."""
    if case.profile.model != "BPE" or case.spelling != "metaspace" or _unmarked(first) != _unmarked(second):
        return
    in_order = partial(_in_score_order, is_legacy=case.setting("legacy") is not False)
    if first.tokens == second.tokens or not in_order(files_of(case.trial.tokenizer)):
        return
    label = "a tokenizer.json with the merges in the order of their scores"
    reordered = edit_file(label, lambda files: in_order(files) or files)

    def explanation(outcome: ExperimentOutcome) -> str:
        at = Prefix.similarity(first.ids, second.ids)
        splits = (f"{each.engine} gives {_quoted_split(tuple(each.tokens[at : at + 2]))}" for each in case.pair)
        return (
            f"The merges of {listed(each.engine for each in outcome.moved)} are not in the order of the scores in the "
            f"SentencePiece model: transformers 5 orders them by id when it converts one. So {listed(splits)}."
        )

    yield Hypothesis(explanation, experiments=[reordered], fixes=[reordered])


def _unmarked(encoding: Encoding) -> str:
    return "".join(encoding.tokens).replace("▁", "")


@lru_cache(maxsize=4)
def _in_score_order(files: Files, is_legacy: bool) -> Files | None:
    """None if they are in that order already, or if there are no scores."""
    models = [data for name, data in files.items() if name.endswith(".model")]
    if not models or not (scores := piece_scores(models[0])):
        return None
    pipeline = files.json("tokenizer.json") or _converted(files, models[0], is_legacy)
    merges = merge_pairs(pipeline["model"])
    ordered = sorted(merges, key=lambda pair: -scores.get("".join(pair), -math.inf))
    if ordered == merges and "tokenizer.json" in files:
        return None
    pipeline["model"]["merges"] = ordered
    return with_json(files, portable(pipeline))


def _converted(files: Files, model: bytes, is_legacy: bool) -> Json:
    """The vocabulary as transformers 5 converts it. Words are marked as 4 does it, since 4 goes by this file."""
    pipeline = running_pipeline(Tokenizer(files, Origin("")))
    if is_legacy:
        own = read_model(model, "").pipeline
        pipeline |= {name: own[name] for name in ("normalizer", "pre_tokenizer")}
    return pipeline
