"""The words that reached the model, each of which can be explained alone."""

import re
from bisect import bisect_left

from explorer.engines.protocol import TracedStages
from explorer.features.trace.result import Word
from explorer.features.trace.stages import readable

_METASPACE_WORD = re.compile(r"▁*[^▁]+|▁+")


def words_of(texts: list[str], reply: TracedStages) -> list[Word]:
    """Returns each distinct word once, in the order of the text."""
    if not reply.outputs:
        return []
    words: dict[str, Word] = {}
    for text, outputs in zip(texts, reply.outputs, strict=True):
        starts = [token.start for token in outputs.tokens]
        for word in outputs.words:
            if word.id is not None or word.text in words:
                continue
            tokens = outputs.tokens[bisect_left(starts, word.start) : bisect_left(starts, word.end)]
            for raw, token_count in _split_at_metaspaces(word.text, [token.text for token in tokens]):
                typed = text[word.start : word.end] if raw == word.text else ""
                words.setdefault(raw, Word(readable(raw, reply.table), raw, typed, token_count))
    return list(words.values())


def _split_at_metaspaces(raw: str, tokens: list[str]) -> list[tuple[str, int]]:
    """Returns the words, each with its number of tokens, for a model that gets whole texts, as Llama 2's does.

    >>> _split_at_metaspaces("▁a▁pen", ["▁a", "▁p", "en"])
    [('▁a', 1), ('▁pen', 2)]

    If a token spans two words, they cannot be explained apart:

    >>> _split_at_metaspaces("▁a▁pen", ["▁a▁p", "en"])
    [('▁a▁pen', 2)]
    """
    token_counts: list[int] = []
    previous = ""
    for token in tokens:
        starts_word = token.startswith("▁") and not previous.endswith("▁")
        if starts_word or not token_counts:
            token_counts.append(0)
        token_counts[-1] += 1
        previous = token
    words = _METASPACE_WORD.findall(raw)
    if len(words) != len(token_counts):
        return [(raw, len(tokens))]
    return list(zip(words, token_counts, strict=True))
