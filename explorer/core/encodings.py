"""Tokens and encodings: plain data."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal

from explorer.core.display import Displayed

Json = dict[str, Any]
Kind = Literal["plain", "partial", "added", "special", "unknown"]
# How a vocabulary writes a space: "Ġa", "▁a", by "##" on the pieces that follow none, "a</w>", or as it is.
Spelling = Literal["bytes", "metaspace", "wordpiece", "suffix", "plain"]

FLAGS = ("lstrip", "rstrip", "single_word", "normalized")
STAGES = ("normalizer", "pre_tokenizer", "post_processor", "decoder")
# What transformers keeps on a tokenizer beside its pipeline and its special tokens.
TOKENIZER_SETTINGS = (
    "chat_template",
    "model_max_length",
    "model_input_names",
    "padding_side",
    "truncation_side",
    "split_special_tokens",
    "clean_up_tokenization_spaces",
)

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_UNPRINTABLE = [byte for byte in range(256) if byte not in _PRINTABLE]
# The letter that stands for each byte in a byte-level vocabulary, in the order of their ids.
BYTE_LETTERS = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(256 + index) for index, byte in enumerate(_UNPRINTABLE)
}
LETTER_BYTES = {letter: byte for byte, letter in BYTE_LETTERS.items()}
BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")


def token_bytes(raw: str, spelling: Spelling) -> bytes:
    """Returns the text that a vocabulary entry stands for.

    >>> token_bytes("ĠcafÃ©", "bytes").decode()
    ' café'
    """
    if spelling == "bytes":
        try:
            return bytes(map(LETTER_BYTES.__getitem__, raw))
        except KeyError:  # an added token is spelled as it is
            pass
    if byte_piece := BYTE_PIECE.fullmatch(raw):
        return bytes.fromhex(byte_piece[1])
    if spelling == "metaspace":
        raw = raw.replace("▁", " ")
    elif spelling == "wordpiece":
        raw = raw.removeprefix("##") or raw
    elif spelling == "suffix":
        raw = raw.removesuffix("</w>")
    return raw.encode()


def spell_as_text(tokens: list[str], spelling: Spelling) -> list[str]:
    """Returns the text that each of these vocabulary entries stands for.

    >>> spell_as_text(["Ġlow", "Ã©"], "bytes")
    [' low', 'é']
    """
    return [token_bytes(token, spelling).decode(errors="backslashreplace") for token in tokens]


def is_whole_text(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


@dataclass(frozen=True)
class Token:
    id: int
    raw: str
    data: bytes
    kind: Kind
    automatic: bool = False  # put there by add_special_tokens, not read from the text

    @property
    def text(self) -> str:
        return self.data.decode(errors="backslashreplace")


def read_token(
    token_id: int, raw: str, spelling: Spelling, registered: dict[int, Kind], automatic: bool = False
) -> Token:
    """Returns the token with its bytes and kind. `registered` has the kinds of those that are spelled as text."""
    if token_id in registered:
        return Token(token_id, raw, raw.encode(), registered[token_id], automatic)
    data = token_bytes(raw, spelling)
    return Token(token_id, raw, data, "plain" if is_whole_text(data) else "partial", automatic)


def provenance(implementation: str, versions: dict[str, str]) -> str:
    """Returns the class and the libraries' versions as one line.

    >>> provenance("BartTokenizer", {"transformers": "4.57.6"})
    'BartTokenizer, transformers 4.57.6'
    """
    return ", ".join([implementation, *(f"{library} {version}" for library, version in versions.items())])


@dataclass(frozen=True, repr=False)
class Encoding(Displayed):
    """What one engine made of one input."""

    text: str  # the first text, the words joined by spaces, or what the chat template wrote
    ids: list[int]
    tokens: list[str]
    decoded: str
    engine: str
    versions: dict[str, str]
    implementation: str = ""
    spelling: Spelling = "plain"
    registered: dict[int, Kind] = field(default_factory=dict)  # the ids that are not ordinary entries
    automatic: tuple[int, int] = (0, 0)  # how many tokens add_special_tokens put before and after
    separator: tuple[int, int] | None = None  # of a pair: where the first text's tokens end, and the second's start
    pair: str | None = None
    words: tuple[str, ...] | None = None
    pair_words: tuple[str, ...] | None = None
    # These are None unless they were asked for and the engine gives them.
    type_ids: list[int] | None = None
    offsets: list[tuple[int, int]] | None = None
    word_ids: list[int | None] | None = None
    optional: tuple[str, ...] = ()  # the aspects that the engine gives or leaves out by choice
    max_length: int | None = None  # that was asked for
    whole: "Encoding | None" = None  # of the same input without its max_length, if that cut anything
    truncation_side: str = "right"

    @property
    def texts(self) -> list[str]:
        return [self.text] if self.pair is None else [self.text, self.pair]

    @property
    def spans(self) -> list[range]:
        """Returns the positions of the tokens of each of `texts`. The other tokens are automatic."""
        start, end = self.automatic[0], len(self.ids) - self.automatic[1]
        if self.separator is None:
            return [range(start, end)]
        return [range(start, self.separator[0]), range(self.separator[1], end)]

    @property
    def tokens_cut(self) -> int:
        return len(self.whole.ids) - len(self.ids) if self.whole else 0

    @property
    def is_too_long(self) -> bool:
        return self.max_length is not None and len(self.ids) > self.max_length

    @cached_property
    def pieces(self) -> list[Token]:
        is_automatic = [True] * len(self.ids)
        for span in self.spans:
            is_automatic[span.start : span.start + len(span)] = [False] * len(span)
        known = cache(self._token)  # a long text repeats its tokens
        return list(map(known, self.ids, self.tokens, is_automatic))

    def _token(self, token_id: int, raw: str, automatic: bool) -> Token:
        return read_token(token_id, raw, self.spelling, self.registered, automatic)

    @property
    def provenance(self) -> str:
        return provenance(self.implementation, self.versions)
