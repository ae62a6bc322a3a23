"""Measure a tokenizer.json on sample texts, with the `tokenizers` library in this process."""

from collections import Counter
from itertools import chain, islice

import tokenizers

from explorer.core.batches import cut_text
from explorer.core.encodings import Json, Spelling, token_bytes
from explorer.features.train.result import Compression

_EXCERPT_LENGTH = 70
_MOST_EXCERPTS = 1000


def compression(library: tokenizers.Tokenizer, model: Json, texts: list[str]) -> Compression:
    unknown_token = unknown_id(library, model)
    size = tokens = unknown = 0
    for text in texts:
        if ids := encoded(library, text).ids:
            size += len(text.encode())
            tokens += len(ids)
            unknown += ids.count(unknown_token)
    return Compression(size, tokens, unknown)


def unknown_id(library: tokenizers.Tokenizer, model: Json) -> int | None:
    return library.token_to_id(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")


def first_difference(
    before: tokenizers.Tokenizer, after: tokenizers.Tokenizer, texts: list[str], spelling: Spelling
) -> dict[str, list[str]]:
    """The tokens of the first short excerpt that two tokenizers split differently."""
    excerpts = chain.from_iterable(cut_text(text, _EXCERPT_LENGTH) for text in texts)
    for excerpt in islice(excerpts, _MOST_EXCERPTS):
        old = _tokens(before, excerpt)
        new = _tokens(after, excerpt)
        if old != new:
            return {"before": readable(old, spelling), "after": readable(new, spelling)}
    return {}


def _tokens(library: tokenizers.Tokenizer, text: str) -> list[str]:
    """By id, since Unigram calls an unknown token by the text that it stands for."""
    return [library.id_to_token(each) for each in encoded(library, text).ids]


def encoded(library: tokenizers.Tokenizer, text: str) -> tokenizers.Encoding:
    """Empty where a model with no unknown token meets a character that it lacks."""
    try:
        return library.encode(text, add_special_tokens=False)
    except Exception:  # tokenizers raises a bare Exception
        return tokenizers.Encoding()


def share_changed(before: tokenizers.Tokenizer, after: tokenizers.Tokenizer, texts: list[str]) -> float:
    """Of the tokens that `before` gives, those that `after` does not give in the same place."""
    total = changed = 0
    for text in texts:
        old, new = (
            Counter(zip(each.offsets, each.ids, strict=True)) for each in (encoded(before, text), encoded(after, text))
        )
        total += old.total()
        changed += (old - new).total()
    return changed / max(total, 1)


def readable(tokens: list[str], spelling: Spelling) -> list[str]:
    """
    >>> readable(["Ġlow", "Ã©"], "bytes")
    [' low', 'é']
    """
    return [token_bytes(token, spelling).decode(errors="backslashreplace") for token in tokens]
