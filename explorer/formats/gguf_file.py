"""A GGUF with a tokenizer's vocabulary, as llama.cpp's converter writes it, and the least model that loads."""

import json
import logging
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import numpy as np
from gguf import TokenType

from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.formats.definition import Definition
from explorer.formats.pipeline import is_byte_level, model_type, model_vocabulary, vocabulary
from explorer.formats.sentencepiece_model import proto, write_model

_WIDTH = 8
_LOOKS_SPECIAL = re.compile(r"<\|.*\|>|<｜.*｜>|<unused.*>|<pad>|<mask>", re.DOTALL)  # the converter's rule


def gguf_bytes(pipeline: Json, folder: Path, options: Json) -> bytes:
    """Returns a GGUF. `folder` has the other files, and `options` count as if they were saved in its config.

    Raises NotApplicable if llama.cpp has no such kind of tokenizer.
    """
    by_id = {token_id: token for token, token_id in vocabulary(pipeline).items()}
    tokens = [by_id.get(token_id, f"[PAD{token_id}]") for token_id in range(max(by_id) + 1)]
    types = [TokenType.NORMAL if token_id in by_id else TokenType.UNUSED for token_id in range(len(tokens))]
    for token in pipeline["added_tokens"]:
        is_control = token["special"] or _LOOKS_SPECIAL.fullmatch(token["content"])
        types[token["id"]] = TokenType.CONTROL if is_control else TokenType.USER_DEFINED

    writer, kind = gguf.GGUFWriter(None, "llama"), model_type(pipeline["model"])
    has_merges = kind == "BPE" and is_byte_level(pipeline) and not pipeline["model"].get("end_of_word_suffix")
    if has_merges and pipeline["model"]["merges"]:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("default")
    elif kind == "WordPiece":
        writer.add_tokenizer_model("bert")
        tokens = [_marking_word_starts(token, own) for token, own in zip(tokens, types, strict=True)]
    else:
        _add_sentencepiece(writer, _sentencepiece_model(pipeline, folder), pipeline, tokens, types)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    _add_special_tokens(writer, pipeline, folder, options, has_merges)
    _add_empty_model(writer, len(tokens))
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "vocabulary.gguf")
        writer.write_header_to_file(path)
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()


def _marking_word_starts(token: str, own: TokenType) -> str:
    """Returns a token of WordPiece as llama.cpp spells it.

    >>> [_marking_word_starts(token, TokenType.NORMAL) for token in ("row", "##ing")]
    ['▁row', 'ing']
    """
    if own == TokenType.CONTROL:
        return token
    return token[2:] if token.startswith("##") else f"▁{token}"


def _sentencepiece_model(pipeline: Json, folder: Path) -> bytes:
    """Returns the folder's own SentencePiece model, or else the one that an export would write."""
    for path in sorted(folder.glob("*.model")):
        return path.read_bytes()
    try:
        return write_model(Definition(pipeline))
    except NotApplicable:
        raise NotApplicable(
            "llama.cpp runs byte-level BPE, WordPiece, and what SentencePiece runs. This is none of those."
        ) from None


def _add_sentencepiece(
    writer: gguf.GGUFWriter, data: bytes, pipeline: Json, tokens: list[str], types: list[TokenType]
) -> None:
    """Adds the model's scores and settings, and sets `types`. It goes by text, since some classes shift the ids."""
    model = proto.ModelProto.FromString(data)
    pieces, spec = {piece.piece: piece for piece in model.pieces}, model.normalizer_spec
    for token, token_id in model_vocabulary(pipeline["model"]).items():
        if token in pieces and (types[token_id] == TokenType.NORMAL or pieces[token].type == TokenType.UNKNOWN):
            types[token_id] = TokenType(pieces[token].type)  # both formats number the types alike
    is_unigram = model.trainer_spec.model_type == proto.TrainerSpec.UNIGRAM
    writer.add_tokenizer_model("t5" if is_unigram else "llama")
    writer.add_token_scores([pieces[token].score if token in pieces else -1000.0 for token in tokens])
    writer.add_add_space_prefix(spec.add_dummy_prefix)
    if is_unigram:
        writer.add_remove_extra_whitespaces(spec.remove_extra_whitespaces)
        if spec.precompiled_charsmap:
            writer.add_precompiled_charsmap(spec.precompiled_charsmap)


def _add_special_tokens(
    writer: gguf.GGUFWriter, pipeline: Json, folder: Path, options: Json, with_merges: bool
) -> None:
    """Adds the special tokens by the converter's own code, which reads a folder."""
    logging.getLogger("gguf").setLevel(logging.ERROR)
    with TemporaryDirectory() as scratch:
        Path(scratch, "tokenizer.json").write_text(json.dumps(pipeline))
        for name, more in (("tokenizer_config.json", options), ("config.json", {})):
            own = json.loads((folder / name).read_bytes()) if (folder / name).exists() else {}
            Path(scratch, name).write_text(json.dumps(own | more))
        special = gguf.SpecialVocab(scratch, load_merges=with_merges)
    special.chat_template = None  # llama-server does not start on one that it cannot parse
    special.add_to_gguf(writer, quiet=True)


def _add_empty_model(writer: gguf.GGUFWriter, vocab_size: int) -> None:
    writer.add_context_length(64)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    shapes: dict[str, tuple[int, ...]] = {"token_embd": (vocab_size, _WIDTH)}
    shapes |= dict.fromkeys(["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"], (_WIDTH,))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        shapes[f"blk.0.{name}"] = (_WIDTH, _WIDTH)
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", np.zeros(shape, np.float32))
