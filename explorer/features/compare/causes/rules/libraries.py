"""What the plain libraries do not do, because transformers does it for them."""

from collections.abc import Iterator

from explorer.core.edits import AddedToken
from explorer.core.encodings import Encoding
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted
from explorer.features.compare.causes.catalogue import (
    CAUSES,
    LLAMA_CPP,
    SENTENCEPIECE,
    TIKTOKEN,
    Hypothesis,
)
from explorer.features.compare.causes.changes import BY_PIECES, NO_SPECIAL_TOKENS, leave_out, set_flags
from explorer.features.compare.causes.disagreement import Disagreement, matches


@CAUSES.register(
    "library-adds-no-special-tokens",
    order=10,
    applies_to=[SENTENCEPIECE, TIKTOKEN],
    example=Example("t5", text="the ferry", engines=["sentencepiece", "fast"]),
)
def adds_no_special_tokens(case: Disagreement, plain: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """sentencepiece and tiktoken put nothing around a text."""
    if added := [quoted(piece.raw) for piece in other.pieces if piece.automatic]:
        yield Hypothesis(
            f"{other.engine} puts {listed(added)} around the text; {plain.engine} never adds special tokens.",
            experiments=[NO_SPECIAL_TOKENS],
            fixes=[NO_SPECIAL_TOKENS],
        )


@CAUSES.register(
    "library-matches-no-added-tokens",
    order=30,
    applies_to=[SENTENCEPIECE],
    example=Example("t5", text="a <pad> b", engines=["sentencepiece", "fast"], has_fix=False),
)
def matches_no_added_tokens(case: Disagreement, plain: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """sentencepiece spells added and control tokens out as text."""
    found = [token["content"] for token in case.tokens if matches(other, token) and token["content"] in case.text]
    if found:
        yield Hypothesis(
            f"{other.engine} matches {quoted(found[0])} as one token; {plain.engine} reads it as plain text.",
            experiments=[leave_out(*found)],
        )


@CAUSES.register(
    "library-has-no-token-flags",
    order=40,
    applies_to=[TIKTOKEN, LLAMA_CPP],
    example=Example("gpt2", [AddedToken("<k>", lstrip=True)], "a <k>", ["tiktoken", "fast"]),
)
def has_no_token_flags(case: Disagreement, plain: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """tiktoken and llama.cpp read no `lstrip`, `rstrip` or `single_word`."""
    for token in case.tokens:
        if flags := [flag for flag in ("lstrip", "rstrip", "single_word") if token[flag]]:
            change = set_flags(token, **dict.fromkeys(flags, False))
            yield Hypothesis(
                f"{other.engine} applies {listed(f'`{flag}`' for flag in flags)} to "
                f"{quoted(token['content'])}; {plain.engine} has no such flags.",
                experiments=[change, leave_out(token["content"])],
                fixes=[change],
            )


@CAUSES.register(
    "library-numbers-pieces-differently",
    order=50,
    applies_to=[SENTENCEPIECE],
    example=Example("FacebookAI/xlm-roberta-base", text="Hi", engines=["sentencepiece", "fast"], has_fix=False),
)
def numbers_pieces_differently(case: Disagreement, plain: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Some classes, such as XLM-R's, shift the ids of their SentencePiece model."""
    other_ids = dict(zip(other.tokens, other.ids, strict=True))
    for piece in plain.pieces:
        if other_ids.get(piece.raw, piece.id) != piece.id:
            yield Hypothesis(
                f"{other.implementation} renumbers the pieces: {quoted(piece.raw)} is "
                f"{piece.id} in the SentencePiece model and {other_ids[piece.raw]} in {other.engine}.",
                experiments=[BY_PIECES],
            )
            return
