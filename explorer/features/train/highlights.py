"""Picks the tokens and the documents that show what a training learned."""

from collections.abc import Iterable, Iterator
from itertools import islice

import tokenizers

from explorer.core.batches import cut_text
from explorer.core.encodings import BYTE_PIECE, Json, Kind, Spelling, token_bytes
from explorer.features.train.result import Entry, Highlights
from explorer.formats.pipeline import affixes, encode_or_empty, model_type, model_vocabulary, spelling_of, unknown_id

_FIRST = 16
_LONGEST = 8
_DOCUMENTS = 3
_EXCERPT_LENGTH = 80  # characters


def highlights(
    library: tokenizers.Tokenizer, pipeline: Json, texts: list[str], first_id: int = 0, rare: Iterable[str] = ()
) -> Highlights:
    """Picks what to show of `pipeline`, which `library` runs. Ids below `first_id` were there before."""
    model = pipeline["model"]
    spelling = spelling_of(pipeline)
    registered = _registered(library, pipeline)
    prefix, suffix = affixes(model)
    vocabulary = model_vocabulary(model)

    def learned(tokens: Iterable[str]) -> Iterator[str]:
        for raw in tokens:
            if vocabulary[raw] >= first_id and vocabulary[raw] not in registered and _is_learned(raw, prefix, suffix):
                yield raw

    first = islice(learned(sorted(vocabulary, key=vocabulary.__getitem__)), _FIRST)
    longest = _longest(learned(sorted(vocabulary, key=len, reverse=True)), vocabulary, spelling)

    def entries(ids: list[int]) -> list[Entry]:
        return [Entry(each, library.id_to_token(each), registered.get(each)) for each in ids]

    return Highlights(
        spelling=spelling,
        by_frequency=model_type(model) in ("Unigram", "WordLevel") and not first_id,
        first=entries([vocabulary[raw] for raw in first]),
        longest=entries(longest),
        documents=[entries(ids) for ids in _excerpts(library, texts)],
        rare=entries([vocabulary[raw] for raw in rare]),
    )


def _registered(library: tokenizers.Tokenizer, pipeline: Json) -> dict[int, Kind]:
    kinds: dict[int, Kind] = {}
    for token in pipeline["added_tokens"]:
        kinds[token["id"]] = "special" if token["special"] else "added"
    if (unknown := unknown_id(library, pipeline["model"])) is not None:
        kinds[unknown] = "unknown"
    return kinds


def _is_learned(raw: str, prefix: str, suffix: str) -> bool:
    """Tells whether a token was learned. The alphabet and the byte tokens are given."""
    return len(raw.removeprefix(prefix).removesuffix(suffix)) > 1 and not BYTE_PIECE.fullmatch(raw)


def _longest(tokens: Iterable[str], ids: dict[str, int], spelling: Spelling) -> list[int]:
    """Returns the longest tokens' ids. `tokens` come by the length of their spelling, so few need a look."""
    best: list[tuple[int, int]] = []
    for raw in tokens:
        if len(best) == _LONGEST and len(raw) < -best[-1][0]:
            break
        best = sorted([*best, (-_length(raw, spelling), ids[raw])])[:_LONGEST]
    return [token_id for _, token_id in best]


def _length(raw: str, spelling: Spelling) -> int:
    """Returns a token's length in whole characters.

    >>> _length("ĠcafÃ©", "bytes"), _length("##ing", "wordpiece")
    (5, 3)
    """
    return len(token_bytes(raw.removesuffix("</w>"), spelling).decode(errors="ignore"))


def _excerpts(library: tokenizers.Tokenizer, texts: list[str]) -> list[list[int]]:
    """Returns the ids of the starts of a few documents. Headings and other short ones come last."""
    starts = dict.fromkeys(next(cut_text(text, _EXCERPT_LENGTH)) for text in texts if text.strip())
    found = []
    for start in sorted(starts, key=lambda text: len(text) < _EXCERPT_LENGTH // 3):
        if ids := encode_or_empty(library, start).ids:
            found.append(ids)
        if len(found) == _DOCUMENTS:
            break
    return found
