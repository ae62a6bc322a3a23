"""SentencePiece's model file, to and from a pipeline."""

import base64
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from operator import itemgetter
from typing import Any

from google.protobuf.message import DecodeError
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from explorer.core.encodings import BYTE_PIECE, Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.wording import quoted
from explorer.formats import styles
from explorer.formats.definition import Definition
from explorer.formats.families import marks_spaces
from explorer.formats.pipeline import (
    added_token,
    before_model,
    has_gaps,
    merge_pairs,
    model_type,
    model_vocabulary,
    stage_of,
    template,
)
from explorer.formats.sentencepiece_normalizer import APPEND_MARK, STRIP_LAST_SPACE, normalizer_of

proto: Any = sentencepiece_model_pb2  # its classes are made at import, where no type checker sees them
_Piece = proto.ModelProto.SentencePiece
_REGEX_SIGNS = re.compile(r"[\\^$.|?*+()\[\]{}]")  # re.escape escapes more, which JavaScript refuses


def write_model(definition: Definition) -> bytes:
    """Returns a model file, or raises NotApplicable with the reason why SentencePiece cannot express it."""
    pipeline, model = definition.pipeline, definition.pipeline["model"]
    ids = model_vocabulary(model)
    is_bpe = model_type(model) == "BPE"
    unknown_id = ids.get(model.get("unk_token", "")) if is_bpe else model.get("unk_id")
    if model_type(model) not in ("BPE", "Unigram") or not marks_spaces(pipeline):
        raise NotApplicable("SentencePiece runs BPE and Unigram models that only mark spaces with ▁.")
    if unknown_id is None or has_gaps(model):
        raise NotApplicable("SentencePiece needs an unknown token, and ids without gaps.")
    special = {token["content"] for token in pipeline["added_tokens"] if token["special"]}
    scores = _merge_scores(model) if is_bpe else dict(model["vocab"])

    written = proto.ModelProto()
    for piece, token_id in sorted(ids.items(), key=itemgetter(1)):
        if token_id == unknown_id:
            kind = _Piece.UNKNOWN
        elif model.get("byte_fallback") and BYTE_PIECE.fullmatch(piece):
            kind = _Piece.BYTE
        elif piece in special:
            kind = _Piece.CONTROL
        else:
            kind = _Piece.NORMAL
        written.pieces.add(piece=piece, type=kind, score=scores[piece])

    trainer = written.trainer_spec
    trainer.model_type = proto.TrainerSpec.BPE if is_bpe else proto.TrainerSpec.UNIGRAM
    trainer.vocab_size = len(ids)
    trainer.byte_fallback = bool(model.get("byte_fallback"))
    for role in ("unk", "bos", "eos", "pad"):
        token = definition.roles.get(f"{role}_token", "")
        setattr(trainer, f"{role}_id", ids.get(token, -1))
        if token in ids:
            setattr(trainer, f"{role}_piece", token)

    if APPEND_MARK in before_model(pipeline):
        trainer.treat_whitespace_as_suffix = True
    _write_normalizer(written.normalizer_spec, before_model(pipeline))
    data = written.SerializeToString(deterministic=True)
    try:
        SentencePieceProcessor(model_proto=data)
    except (RuntimeError, OSError, ValueError) as error:
        raise NotApplicable(f"SentencePiece refuses this vocabulary ({error}).") from None
    return data


def _write_normalizer(spec: Any, stages: list[Json]) -> None:
    charsmap = next((step["precompiled_charsmap"] for step in stages if step["type"] == "Precompiled"), "")
    spec.name = "user_defined" if charsmap else "identity"
    spec.precompiled_charsmap = base64.b64decode(charsmap or "")
    spec.add_dummy_prefix = APPEND_MARK in stages or any(
        step["type"] == "Prepend" or step.get("prepend_scheme", "never") != "never" for step in stages
    )
    spec.remove_extra_whitespaces = any(
        step["type"] == "WhitespaceSplit" or step.get("pattern", {}).get("Regex", "").startswith((" ", r"\s"))
        for step in stages
    )


def _merge_scores(model: Json) -> dict[str, float]:
    """Scores each piece by minus the rank of its merge, since SentencePiece joins the best-scoring pair first.

    >>> _merge_scores({"vocab": {"a": 0, "b": 1, "ab": 2, "abb": 3}, "merges": ["a b", "ab b"]})
    {'a': -2, 'b': -2, 'ab': 0, 'abb': -1}
    """
    merges = merge_pairs(model)
    ranks: dict[str, int] = {}
    for rank, (left, right) in enumerate(merges):
        ranks.setdefault(left + right, rank)
    return {piece: -ranks.get(piece, len(merges)) for piece in model["vocab"]}


def model_pieces(data: bytes) -> list[str]:
    """Returns the pieces in the order of their ids, or none if this is no SentencePiece model."""
    try:
        return [piece.piece for piece in proto.ModelProto.FromString(data).pieces]
    except (DecodeError, UnicodeDecodeError):
        return []


def renamed_pieces(data: bytes, names: Mapping[str, str]) -> bytes:
    if names.keys().isdisjoint(model_pieces(data)):
        return data
    model = proto.ModelProto.FromString(data)
    for piece in model.pieces:
        piece.piece = names.get(piece.piece, piece.piece)
    for role in ("unk_piece", "bos_piece", "eos_piece", "pad_piece"):
        if new := names.get(getattr(model.trainer_spec, role)):
            setattr(model.trainer_spec, role, new)
    return model.SerializeToString(deterministic=True)


def without_pieces(data: bytes, removed: Container[str]) -> bytes:
    """Returns the model without these pieces. The others keep their order, as the rest of the vocabulary does."""
    if not model_pieces(data):
        return data
    model = proto.ModelProto.FromString(data)
    kept = [piece for piece in model.pieces if piece.piece not in removed]
    model.trainer_spec.vocab_size = len(kept)
    # Its self-test is left out, or SentencePiece would refuse it for splitting those texts in another way.
    specs = {field.name: value for field, value in model.ListFields() if field.name.endswith("_spec")}
    return proto.ModelProto(pieces=kept, **specs).SerializeToString(deterministic=True)


def piece_scores(data: bytes) -> dict[str, float]:
    """Returns each piece's score, or nothing if this is no SentencePiece model."""
    try:
        return {piece.piece: piece.score for piece in proto.ModelProto.FromString(data).pieces}
    except DecodeError:
        return {}


def whole_model(data: bytes, name: str) -> Any:
    """Returns the parsed model, or raises. Its settings follow its pieces, so one that has them is whole."""
    with suppress(DecodeError, UnicodeDecodeError):
        model = proto.ModelProto.FromString(data)
        has_unknown = any(piece.type == _Piece.UNKNOWN for piece in model.pieces)
        if has_unknown and model.HasField("trainer_spec") and all(isinstance(each.piece, str) for each in model.pieces):
            return model
    raise ExplorerError(f"{name} is not a SentencePiece model, or it is cut short. Copy it again.")


def read_model(data: bytes, name: str, config: Json | None = None) -> Definition:
    """Returns a definition that gives SentencePiece's ids, or raises with the reason why none can."""
    source = whole_model(data, name)
    try:
        return _definition(source, config or {})
    except NotApplicable as reason:
        raise ExplorerError(
            f"{name} is a SentencePiece model whose ids no tokenizer.json can give: {reason}. "
            "If it has a class in transformers, load its whole saved folder."
        ) from None


def _definition(source: Any, config: Json) -> Definition:
    trainer = source.trainer_spec
    if trainer.model_type not in (proto.TrainerSpec.BPE, proto.TrainerSpec.UNIGRAM):
        raise NotApplicable("it is a word or character model, and not BPE or Unigram")
    if not source.normalizer_spec.escape_whitespaces:
        raise NotApplicable("it does not mark spaces with ▁")
    is_bpe = trainer.model_type == proto.TrainerSpec.BPE
    ordinary, symbols = set(_of_type(source, _Piece.NORMAL)), _of_type(source, _Piece.USER_DEFINED)
    for piece in _of_type(source, _Piece.UNUSED):
        if len(piece) == 1 or (is_bpe and _halves(piece, ordinary)):
            raise NotApplicable(f"its piece {quoted(piece)} is switched off, as by set_vocabulary")

    ids = {piece.piece: token_id for token_id, piece in enumerate(source.pieces)}
    unknown = _of_type(source, _Piece.UNKNOWN)[0]
    named = {f"{role}_token": getattr(trainer, f"{role}_piece") for role in ("bos", "eos", "pad")}
    roles = {role: token for role, token in named.items() if token in ids} | {"unk_token": unknown}
    splitters = []
    if is_bpe:
        model = styles.STYLES["llama2"].model | {"unk_token": unknown, "vocab": ids, "merges": _merges(source)}
        # No merge leads to a symbol. As an added token it would start a new text, which gets a ▁ of its own.
        if longer := sorted((symbol for symbol in symbols if len(symbol) > 1), key=len, reverse=True):
            splitters.append(styles.split_step("|".join(_REGEX_SIGNS.sub(r"\\\g<0>", symbol) for symbol in longer)))
            model["ignore_merges"] = True
    else:
        model = {"type": "Unigram", "unk_id": ids[unknown], "vocab": _scored_pieces(source)}
        if "▁" in ordinary and not any("▁" in piece[1:] for piece in (*ordinary, *symbols)):
            splitters.append(styles.SPLIT_AT_MARKS)
    if trainer.byte_fallback and (not is_bpe or splitters):
        splitters.append(styles.SPLIT_BYTE_PIECES)
    # Unless the config says otherwise, BPE adds the start token as Llama does, and Unigram the end token as T5 does.
    start, end = (
        [roles[role]] if role in roles and config.get(f"add_{role}", usually) else []
        for role, usually in (("bos_token", is_bpe), ("eos_token", not is_bpe))
    )
    single = [*start, "$A", *end]
    pipeline: Json = {
        "version": "1.0",
        "added_tokens": [added_token(each, ids[each]) for each in _of_type(source, _Piece.CONTROL, _Piece.UNKNOWN)],
        "normalizer": normalizer_of(source, symbols),
        "pre_tokenizer": stage_of("pre_tokenizer", splitters),
        "post_processor": template(single, single + [part.replace("$A", "$B") for part in single], ids),
        "decoder": _decoder(source),
        "model": model | {"byte_fallback": trainer.byte_fallback},
    }
    return Definition(pipeline, roles)


def _of_type(source: Any, *types: int) -> list[str]:
    return [piece.piece for piece in source.pieces if piece.type in types]


def _scored_pieces(source: Any) -> list[list[Any]]:
    """Scores the pieces as SentencePiece does, which favours a user-defined symbol and avoids an unused piece."""
    lowest = min(piece.score for piece in source.pieces)
    entries = []
    for piece in source.pieces:
        score = piece.score
        if piece.type == _Piece.USER_DEFINED:
            score = 0.1 * (len(piece.piece.encode()) - 1)
        elif piece.type == _Piece.UNUSED:
            score = lowest * (len(piece.piece) + 1)  # less than its characters score one by one
        entries.append([piece.piece, score])
    return entries


def _decoder(source: Any) -> Json:
    *decoders, strip_first_space = styles.UNMARK_SPACES["decoders"]
    if source.normalizer_spec.add_dummy_prefix:
        decoders.append(STRIP_LAST_SPACE if source.trainer_spec.treat_whitespace_as_suffix else strip_first_space)
    return {"type": "Sequence", "decoders": decoders}


def _merges(source: Any) -> list[list[str]]:
    """Returns the merges. SentencePiece joins any two pieces that make a third, the best score first."""
    scores = {piece.piece: piece.score for piece in source.pieces if piece.type == _Piece.NORMAL}
    return [pair for piece in sorted(scores, key=lambda piece: -scores[piece]) for pair in _halves(piece, scores)]


def _halves(piece: str, pieces: Container[str]) -> list[list[str]]:
    """Returns each way to cut a piece into two others.

    >>> _halves("abc", {"a", "ab", "bc"})
    [['a', 'bc']]
    """
    return [
        [piece[:cut], piece[cut:]] for cut in range(1, len(piece)) if piece[:cut] in pieces and piece[cut:] in pieces
    ]
