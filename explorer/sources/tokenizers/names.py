"""Which of a tokenizer's files this is, by its name or by what it holds. Weights and code are never among them."""

import re

from explorer.core.decoding import decoded
from explorer.formats.ranks import RANKS

SENTENCEPIECE = "tokenizer.model"
TEKKEN = "tekken.json"
_VOCABULARIES = re.compile(
    r"tokenizer\.json|vocab\.(json|txt)|vocab-(src|tgt)\.json|byte_maps\.json|prophetnet\.tokenizer|tekken\.json"
    r"|(tokenizer|spiece|sentencepiece(\.bpe)?|spm(_char)?|tiktoken)\.model|(source|target)\.spm|ranks\.tiktoken"
)
_OTHER_PARTS = re.compile(
    r"(generation_|tokenizer_)?config\.json|special_tokens_map\.json|added_tokens\.json|normalizer\.json"
    r"|chat_template\.(jinja|json)|additional_chat_templates/[\w.-]+\.jinja|tiktoken\.json|merges\.txt|bpe\.codes"
    r"|emoji\.json|dict\.txt|(entity|target)_vocab\.json|word_(shape|pronunciation)\.json|embedding_map\.json"
)
_OTHER_SPELLINGS = {"encoder.json": "vocab.json", "vocab.bpe": "merges.txt"}
_VERSION = re.compile(r"(?<=^tokenizer\.model)\..+")  # as Mistral adds
COPY_NUMBER = re.compile(r" ?\(\d+\)(?=\.\w+$)")  # as a browser adds
_START_BYTES = 1 << 18
_STARTS = {
    TEKKEN: r'\s*\{.*"(token_bytes|default_num_special_tokens)"\s*:\s*["\d]',
    "tokenizer.json": r'\s*\{(.*"added_tokens"\s*:\s*\[|(?>.*?"model"\s*:\s*\{).*"vocab"\s*:\s*[\[{])',
    "vocab.json": r'\s*\{(\s*"([^"\\]|\\.)*"\s*:\s*\d+\s*(,|\}\s*\Z)){1,20}+((?<=,)\s*"([^"\\]|\\.)*"\s*:\s*\d|\Z)',
    RANKS: r"\s*([\w+/]{2}== \d+\s+){8}",  # the single bytes come first
    "vocab.txt": r"(.*[\r\n])?\[UNK\][ \t]*([\r\n]|\Z)",
    "merges.txt": r"#version|(\S+ \S+[\r\n]+){8}",
}


def usual_name(name: str) -> str | None:
    """Returns the usual spelling of a file's name, or None for a file that no library looks for.

    >>> [usual_name(name) for name in ("Vocab.JSON", "tokenizer.model.v3", "label_vocab.json", "model.safetensors")]
    ['vocab.json', 'tokenizer.model', None, None]
    """
    lower = _VERSION.sub("", name.lower())
    if lower.startswith(("tokenizer_config", "special_tokens_map", "added_tokens", "chat_template")):
        lower = COPY_NUMBER.sub("", lower)  # a numbered vocabulary may be another tokenizer's, and is told by content
    usual = _OTHER_SPELLINGS.get(lower, lower)
    if not (holds_vocabulary(usual) or _OTHER_PARTS.fullmatch(usual)):
        return None
    return name if "/" in name else usual


def holds_vocabulary(usual: str | None) -> bool:
    return bool(usual and _VOCABULARIES.fullmatch(usual))


def is_sentencepiece(usual: str) -> bool:
    return usual.endswith((".model", ".spm"))


def needs_converting(usual: str) -> bool:
    """Tells whether it is a vocabulary that slow classes and older releases of transformers do not read."""
    return usual in (RANKS, TEKKEN)


def name_by_content(data: bytes) -> str | None:
    r"""Returns the usual name for a file like this, or None if it holds neither a vocabulary nor merges.

    Its start decides, so one that is cut short is known too.

    >>> [name_by_content(data) for data in (b'{"a": 0, "b": 1}', b"[PAD]\n[UNK]\n", b'{"a": 0, "b": true}', b"Hi.")]
    ['vocab.json', 'vocab.txt', None, None]
    """
    if data.startswith(b"\n") and data[2:3] == b"\n":  # a piece's tag and length, and then the tag of its text
        from explorer.formats.sentencepiece_model import model_pieces  # protobuf is slow to import

        if model_pieces(data):
            return SENTENCEPIECE
    start = decoded(data[:_START_BYTES], "replace")
    return next((name for name, pattern in _STARTS.items() if re.match(pattern, start, re.DOTALL)), None)
