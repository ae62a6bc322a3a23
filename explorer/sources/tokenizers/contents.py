"""Which of a tokenizer's files this is, by what it holds. Its start decides, so one that is cut short is known too."""

import re

from explorer.core.decoding import decoded
from explorer.formats.ranks import RANKS
from explorer.sources.tokenizers.names import SENTENCEPIECE, TEKKEN

_START_BYTES = 1 << 18
_STARTS = {
    TEKKEN: r'\s*\{.*"(token_bytes|default_num_special_tokens)"\s*:\s*["\d]',
    "tokenizer.json": r'\s*\{(.*"added_tokens"\s*:\s*\[|(?>.*?"model"\s*:\s*\{).*"vocab"\s*:\s*[\[{])',
    "vocab.json": r'\s*\{(\s*"([^"\\]|\\.)*"\s*:\s*\d+\s*(,|\}\s*\Z)){1,20}+((?<=,)\s*"([^"\\]|\\.)*"\s*:\s*\d|\Z)',
    RANKS: r"\s*([\w+/]{2}== \d+\s+){8}",  # the single bytes come first
    "vocab.txt": r"(.*[\r\n])?\[UNK\][ \t]*([\r\n]|\Z)",
    "merges.txt": r"#version|(\S+ \S+[\r\n]+){8}",
}


def name_by_content(data: bytes) -> str | None:
    r"""The usual name for a file like this. None if it holds neither a vocabulary nor merges.

    >>> [name_by_content(data) for data in (b'{"a": 0, "b": 1}', b"[PAD]\n[UNK]\n", b'{"a": 0, "b": true}', b"Hi.")]
    ['vocab.json', 'vocab.txt', None, None]
    """
    if data.startswith(b"\n") and data[2:3] == b"\n":  # a piece's tag and length, and then the tag of its text
        from explorer.formats.sentencepiece_model import model_pieces  # protobuf is slow to import

        if model_pieces(data):
            return SENTENCEPIECE
    start = decoded(data[:_START_BYTES], "replace")
    return next((name for name, pattern in _STARTS.items() if re.match(pattern, start, re.DOTALL)), None)
