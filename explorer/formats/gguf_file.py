"""The fields that llama.cpp's converter writes for a tokenizer, and the least model that loads beside them.

The converter goes by a model's architecture. This follows what it does for Llama, T5 and BERT, which most others share.
"""

import json
import logging
import re
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import numpy as np
from gguf import TokenType

from explorer.core.encodings import BYTE_PIECE, Json
from explorer.core.errors import NotApplicable
from explorer.formats.definition import ROLES, Definition
from explorer.formats.gguf_header import Header, parse_header
from explorer.formats.pipeline import in_library, is_byte_level, model_type, model_vocabulary, vocabulary
from explorer.formats.sentencepiece_model import proto, write_model

_WIDTH = 8
_LOOKS_SPECIAL = re.compile(r"<\|.*\|>|<｜.*｜>|<unused.*>|<pad>|<mask>|<2mass>|\[@BOS@\]", re.DOTALL)
_NO_SCORE, _PADDING_SCORE = -1000.0, -10000.0
_SMOLLM_SIZE = 49152  # a Llama of this size is given no BOS

Entry = tuple[str, TokenType, float]  # a token, its type and its score


def gguf_bytes(pipeline: Json, folder: Path, options: Json) -> bytes:
    """Returns a GGUF. `folder` has the other files, and `options` count as if they were saved in its config.

    Raises NotApplicable if llama.cpp has no such kind of tokenizer.
    """
    writer, model = gguf.GGUFWriter(None, "llama"), pipeline["model"]
    config, kind = _read_json(folder, "tokenizer_config.json") | options, model_type(model)
    has_merges = kind == "BPE" and is_byte_level(pipeline) and not model.get("end_of_word_suffix") and model["merges"]
    if has_merges or kind == "WordPiece":
        writer.add_tokenizer_model("gpt2" if has_merges else "bert")
        entries = _list_entries(pipeline)
    elif kind == "BPE" and model.get("byte_fallback") and not any(folder.glob("*.model")):
        writer.add_tokenizer_model("llama")
        entries = _list_without_scores(pipeline, config)
    else:
        entries = _list_pieces(writer, pipeline, folder, config)
    size = max(vocabulary(pipeline).values()) + 1
    tokens, types, scores = zip(
        *(entries.get(at, (f"[PAD{at}]", TokenType.UNUSED, _PADDING_SCORE)) for at in range(size)), strict=True
    )
    writer.add_tokenizer_pre("default")
    writer.add_token_list(list(map(_marking_word_starts, tokens, types)) if kind == "WordPiece" else tokens)
    writer.add_token_types(types)
    if not (has_merges or kind == "WordPiece"):
        writer.add_token_scores(scores)
    is_llama = (kind == "BPE" and not has_merges) or _read_json(folder, "config.json").get("model_type") == "llama"
    if is_llama and config.get("add_prefix_space") is not None:
        writer.add_add_space_prefix(bool(config["add_prefix_space"]))
    _add_special_tokens(writer, pipeline, folder, options, bool(has_merges))
    return _write(writer)


def with_empty_model(header: Header) -> bytes:
    """Returns a GGUF that llama-server loads, with these fields untouched."""
    return header.to_bytes(_make_empty_model(len(header.get("tokens"))))


def predict_header(pipeline: Json, folder: Path, options: Json) -> Header:
    return parse_header(gguf_bytes(pipeline, folder, options))


def _write(writer: gguf.GGUFWriter) -> bytes:
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "vocabulary.gguf")
        writer.write_header_to_file(path)
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()


def _read_json(folder: Path, name: str) -> Json:
    return json.loads((folder / name).read_bytes()) if (folder / name).exists() else {}


def _as_added(text: str, is_special: bool) -> Entry:
    if is_special or _LOOKS_SPECIAL.fullmatch(text):
        return text, TokenType.CONTROL, _NO_SCORE
    return text.replace("▁", " "), TokenType.USER_DEFINED, _NO_SCORE


def _list_entries(pipeline: Json) -> dict[int, Entry]:
    """Returns the tokens of tokenizer.json. An added one that is not normalized is spelled as it decodes."""
    decoder = in_library({"decoder": pipeline["decoder"], "model": {"type": "BPE", "vocab": {}, "merges": []}}).decoder
    entries = {at: (token, TokenType.NORMAL, _NO_SCORE) for token, at in vocabulary(pipeline).items()}
    for token in pipeline["added_tokens"]:
        text = token["content"] if token["normalized"] or not decoder else decoder.decode([token["content"]])
        entries[token["id"]] = _as_added(text, token["special"])
    return entries


def _list_without_scores(pipeline: Json, config: Json) -> dict[int, Entry]:
    """Returns the tokens of a SentencePiece BPE that has lost its model file, and so the order of its merges."""
    named = [
        *map(config.get, ROLES),
        *(config.get("extra_special_tokens") or config.get("additional_special_tokens") or ()),
    ]
    special = {each.get("content") if isinstance(each, dict) else each for each in named}
    own = model_vocabulary(pipeline["model"])

    def find_type(token: str) -> TokenType:
        if token in own and BYTE_PIECE.fullmatch(token):
            return TokenType.BYTE
        return TokenType.CONTROL if token in special else TokenType.NORMAL if token in own else TokenType.USER_DEFINED

    return {at: (token, find_type(token), _NO_SCORE) for token, at in vocabulary(pipeline).items()}


def _list_pieces(writer: gguf.GGUFWriter, pipeline: Json, folder: Path, config: Json) -> dict[int, Entry]:
    """Returns a SentencePiece model's pieces, and the added tokens that are listed beside it. It adds its settings."""
    model = proto.ModelProto.FromString(_sentencepiece_model(pipeline, folder))
    is_unigram, spec = model.trainer_spec.model_type == proto.TrainerSpec.UNIGRAM, model.normalizer_spec
    writer.add_tokenizer_model("t5" if is_unigram else "llama")
    ids = vocabulary(pipeline)  # by text, since some classes shift the ids
    entries = {
        ids[each.piece]: (
            each.piece,
            TokenType(each.type if each.type != each.USER_DEFINED else each.NORMAL),
            each.score,
        )
        for each in model.pieces
        if each.piece in ids
    }
    stored = {token["content"] for token in _read_json(folder, "tokenizer.json").get("added_tokens", ())}
    edited = {token["content"] for token in pipeline["added_tokens"]} - stored  # an export would list them
    # Only the converters for these two files are known to pass over the other added tokens.
    is_known = (folder / "spiece.model").exists() or (folder / "tokenizer.model").exists()
    numbered = edited | _read_json(folder, "added_tokens.json").keys()
    described = edited | {token.get("content") for token in config.get("added_tokens_decoder", {}).values()}
    for token in pipeline["added_tokens"]:
        text, at = token["content"], token["id"]
        if (text in described and not is_unigram) or (not is_known and at not in entries):
            entries[at] = _as_added(text, token["special"])
        elif text in numbered:
            entries[at] = (text, TokenType.USER_DEFINED, _NO_SCORE)
    if is_unigram:
        writer.add_add_space_prefix(spec.add_dummy_prefix)
        writer.add_remove_extra_whitespaces(spec.remove_extra_whitespaces)
        if spec.precompiled_charsmap:
            writer.add_precompiled_charsmap(spec.precompiled_charsmap)
    return entries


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


def _add_special_tokens(
    writer: gguf.GGUFWriter, pipeline: Json, folder: Path, options: Json, with_merges: bool
) -> None:
    """Adds the special tokens by the converter's own code, which reads a folder."""
    logging.getLogger("gguf").setLevel(logging.ERROR)
    with TemporaryDirectory() as scratch:
        Path(scratch, "tokenizer.json").write_text(json.dumps(pipeline))
        for name, more in (("tokenizer_config.json", options), ("config.json", {})):
            Path(scratch, name).write_text(json.dumps(_read_json(folder, name) | more))
        for path in folder.glob("chat_template.*"):
            shutil.copy(path, scratch)
        if (folder / "additional_chat_templates").is_dir():
            shutil.copytree(folder / "additional_chat_templates", Path(scratch, "additional_chat_templates"))
        special = gguf.SpecialVocab(scratch, load_merges=with_merges)
    model_config = _read_json(folder, "config.json")
    if (model_config.get("model_type"), model_config.get("vocab_size")) == ("llama", _SMOLLM_SIZE):
        special.add_special_token["bos"] = False
    special.add_to_gguf(writer, quiet=True)


@cache
def _make_empty_model(vocab_size: int) -> bytes:
    writer = gguf.GGUFWriter(None, "llama")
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
    return _write(writer)
