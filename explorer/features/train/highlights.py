"""Picks the tokens and the documents that show what a training learned."""

import heapq

import tokenizers

from explorer.core.encodings import BYTE_PIECE, Json, Kind, Spelling, token_bytes
from explorer.core.parts import parts
from explorer.features.train.compression import encoded, unknown_id
from explorer.features.train.result import Entry, Highlights
from explorer.formats.pipeline import affixes, model_type, model_vocabulary, spelling_of

_FIRST = 16
_LONGEST = 8
_DOCUMENTS = 3
_EXCERPT_LENGTH = 80  # characters


def highlights(library: tokenizers.Tokenizer, pipeline: Json, texts: list[str], first_id: int = 0) -> Highlights:
    """`library` runs `pipeline`. Ids below `first_id` were there before the training."""
    model = pipeline["model"]
    spelling = spelling_of(pipeline)
    registered = _registered(library, pipeline)
    prefix, suffix = affixes(model)
    learned = []
    for raw, token_id in model_vocabulary(model).items():
        if token_id >= first_id and token_id not in registered and _is_learned(raw, prefix, suffix):
            learned.append((token_id, raw))
    first = heapq.nsmallest(_FIRST, learned)
    longest = heapq.nlargest(_LONGEST, learned, key=lambda entry: _length(entry[1], spelling))

    def entries(ids: list[int]) -> list[Entry]:
        return [Entry(each, library.id_to_token(each), registered.get(each)) for each in ids]

    return Highlights(
        spelling=spelling,
        by_frequency=model_type(model) in ("Unigram", "WordLevel") and not first_id,
        first=entries([token_id for token_id, _ in first]),
        longest=entries([token_id for token_id, _ in longest]),
        documents=[entries(ids) for ids in _excerpts(library, texts)],
    )


def _registered(library: tokenizers.Tokenizer, pipeline: Json) -> dict[int, Kind]:
    kinds: dict[int, Kind] = {}
    for token in pipeline["added_tokens"]:
        kinds[token["id"]] = "special" if token["special"] else "added"
    if (unknown := unknown_id(library, pipeline["model"])) is not None:
        kinds[unknown] = "unknown"
    return kinds


def _is_learned(raw: str, prefix: str, suffix: str) -> bool:
    """The alphabet and the byte tokens are given, and not learned."""
    return len(raw.removeprefix(prefix).removesuffix(suffix)) > 1 and not BYTE_PIECE.fullmatch(raw)


def _length(raw: str, spelling: Spelling) -> int:
    """In whole characters.

    >>> _length("ĠcafÃ©", "bytes"), _length("##ing", "wordpiece")
    (5, 3)
    """
    return len(token_bytes(raw.removesuffix("</w>"), spelling).decode(errors="ignore"))


def _excerpts(library: tokenizers.Tokenizer, texts: list[str]) -> list[list[int]]:
    """The ids of the starts of a few documents. Headings and other short ones come last."""
    starts = dict.fromkeys(next(parts(text, _EXCERPT_LENGTH)) for text in texts if text.strip())
    found = []
    for start in sorted(starts, key=lambda text: len(text) < _EXCERPT_LENGTH // 3):
        if ids := encoded(library, start).ids:
            found.append(ids)
        if len(found) == _DOCUMENTS:
            break
    return found
