"""Small tokenizers with the shape of a published family, for what no style that we train has."""

import io
import json

from sentencepiece import SentencePieceTrainer, sentencepiece_model_pb2
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

_FIRST_LEARNED_PIECE = 259  # after three special tokens and the bytes


def llama_sentencepiece(folder, corpus):
    """As Mistral 7B: no tokenizer.json, no `legacy`, and a run of spaces with an early id and the worst score."""
    written = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(corpus.read_text("utf-8").splitlines()),
        model_writer=written,
        model_type="bpe",
        vocab_size=600,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    model = sentencepiece_model_pb2.ModelProto.FromString(written.getvalue())
    assert "▁▁" not in [piece.piece for piece in model.pieces]
    model.pieces.insert(_FIRST_LEARNED_PIECE, model.SentencePiece(piece="▁▁", score=-1e9))
    (folder / "tokenizer.model").write_bytes(model.SerializeToString())
    roles = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    config = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True} | roles
    (folder / "tokenizer_config.json").write_text(json.dumps(config))


def clip(folder, corpus):
    """Bytes with and without the suffix that ends a word, in the files of both the slow and the fast class."""
    from transformers import CLIPTokenizer

    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "!!</w>", "<|startoftext|>", "<|endoftext|>"]
    vocab = {token: token_id for token_id, token in enumerate(tokens)}
    CLIPTokenizer(vocab=vocab, merges=[("!", "!</w>")]).backend_tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "vocab.json").write_text(json.dumps(vocab))
    (folder / "merges.txt").write_text("#version: 0.2\n! !</w>\n")
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "CLIPTokenizer"}))


def deepseek(folder, corpus):
    """A byte-level BPE under Llama's class, whose config asks for a start token that tokenizer.json does not add."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    backend.post_processor = processors.ByteLevel(trim_offsets=False)
    options = {"initial_alphabet": pre_tokenizers.ByteLevel.alphabet(), "special_tokens": ["<s>", "</s>"]}
    backend.train([str(corpus)], trainers.BpeTrainer(vocab_size=400, show_progress=False, **options))
    backend.save(str(folder / "tokenizer.json"))
    roles = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "</s>", "unk_token": None}
    config = {"tokenizer_class": "LlamaTokenizerFast", "add_bos_token": True, "legacy": True} | roles
    (folder / "tokenizer_config.json").write_text(json.dumps(config))


SHAPES = {"deepseek": deepseek, "llama-sentencepiece": llama_sentencepiece, "clip": clip}
