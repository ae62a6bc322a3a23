"""What the plain libraries do not do, because transformers does it for them."""

from collections.abc import Iterator

from explorer.core.wording import listed, quoted
from explorer.features.compare.causes.scene import Scene, Suspicion, matches
from explorer.features.compare.causes.trials import BY_PIECES, NO_SPECIAL_TOKENS, leave_out, set_flags, set_option

_BARE = ("sentencepiece", "tiktoken")


def library_adds_no_special_tokens(scene: Scene) -> Iterator[Suspicion]:
    """sentencepiece and tiktoken put nothing round a text."""
    for bare, other in scene.sides(*_BARE):
        if added := [quoted(piece.raw) for piece in other.pieces if piece.automatic]:
            yield Suspicion(
                f"{other.engine} puts {listed(added)} round the text; {bare.engine} never adds special tokens.",
                [NO_SPECIAL_TOKENS],
                [NO_SPECIAL_TOKENS],
            )


def library_matches_no_added_tokens(scene: Scene) -> Iterator[Suspicion]:
    """sentencepiece spells added and control tokens out as text."""
    for bare, other in scene.sides("sentencepiece"):
        if found := [
            token["content"] for token in scene.tokens if matches(other, token) and token["content"] in scene.text
        ]:
            yield Suspicion(
                f"{other.engine} matches {quoted(found[0])} as one token; {bare.engine} reads it as plain text.",
                [leave_out(*found)],
            )


def library_has_no_token_flags(scene: Scene) -> Iterator[Suspicion]:
    """tiktoken has no `lstrip`, `rstrip` or `single_word`."""
    for bare, other in scene.sides("tiktoken"):
        for token in scene.tokens:
            if flags := [flag for flag in ("lstrip", "rstrip", "single_word") if token[flag]]:
                change = set_flags(token, "", **dict.fromkeys(flags, False))
                yield Suspicion(
                    f"{other.engine} applies {listed(f'`{flag}`' for flag in flags)} to "
                    f"{quoted(token['content'])}; {bare.engine} has no such flags.",
                    [change, leave_out(token["content"])],
                    [change],
                )


def library_reads_no_options(scene: Scene) -> Iterator[Suspicion]:
    """Load options belong to transformers, and never reach the libraries under it."""
    for bare, other in scene.sides(*_BARE, "file", "tokenizers-1"):
        for name in scene.trial.tokenizer.options:
            change = set_option(name, None)
            yield Suspicion(
                f"{other.engine} acts on the load option {quoted(name)}; {bare.engine} reads only its own file.",
                [change],
                [change],
            )


def library_numbers_pieces_differently(scene: Scene) -> Iterator[Suspicion]:
    """Some classes, such as XLM-R's, shift the ids of their SentencePiece model."""
    for bare, other in scene.sides("sentencepiece"):
        ids = dict(zip(other.tokens, other.ids, strict=True))
        moved = [
            (piece.raw, piece.id, ids[piece.raw]) for piece in bare.pieces if ids.get(piece.raw, piece.id) != piece.id
        ]
        for piece, ours, theirs in moved[:1]:
            yield Suspicion(
                f"{other.implementation} renumbers the pieces: {quoted(piece)} is "
                f"{ours} in the SentencePiece model and {theirs} in {other.engine}.",
                [BY_PIECES],
            )
