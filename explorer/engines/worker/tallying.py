"""Count what a tokenizer makes of a batch of documents. Only the counts travel back."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

from adapters import Adapter

_FIRST_TOKENS = 12


@contextmanager
def whole_texts(adapter: Adapter) -> Iterator[Any]:
    """The backend, set as the library sets it for a call, and neither truncating nor padding."""
    adapter.encode("", False)
    backend = adapter.backend
    truncation, padding = backend.truncation, backend.padding
    backend.no_truncation()
    backend.no_padding()
    try:
        yield backend
    finally:
        if truncation:
            backend.enable_truncation(**truncation)
        if padding:
            backend.enable_padding(**padding)


def tally(adapter: Adapter, texts: list[str]) -> dict[str, Any]:
    import numpy as np

    if adapter.backend is None:
        rows = adapter.encode_many(texts, False)
        intact, automatic = come_back(adapter, texts, rows), sum(map(len, adapter.template))
    else:
        # The library works on all cores, but hands results over on one. With two halves, the one hides the other.
        with whole_texts(adapter) as backend, ThreadPoolExecutor(2) as threads:
            halves = [texts[: len(texts) // 2], texts[len(texts) // 2 :]]
            first, second = threads.map(partial(_there_and_back, adapter), halves)
        rows, intact = first[0] + second[0], first[1] + second[1]
        automatic = backend.num_special_tokens_to_add(False)
    ids, counts = np.unique(np.fromiter(chain.from_iterable(rows), np.int64), return_counts=True)
    unknown = [token_id for token_id, kind in adapter.registered.items() if kind == "unknown"]
    return {
        "ids": ids,
        "counts": counts,
        "unknown": int(counts[np.isin(ids, unknown)].sum()),
        "lengths": [len(row) for row in rows],
        "automatic": automatic,
        "intact": intact,
    }


def _there_and_back(adapter: Adapter, texts: list[str]) -> tuple[list[list[int]], list[bool]]:
    rows = [encoding.ids for encoding in adapter.backend.encode_batch_fast(texts, add_special_tokens=False)]
    return rows, come_back(adapter, texts, rows)


def come_back(adapter: Adapter, texts: list[str], rows: list[list[int]]) -> list[bool]:
    """Whether each row of ids decodes to exactly its text, with no cosmetic clean-up of spaces."""
    backend = adapter.backend
    if backend is None:
        decoded = [adapter.native.decode(row, clean_up_tokenization_spaces=False) for row in rows]
        return [back == text for back, text in zip(decoded, texts, strict=True)]
    hopeful = list(range(len(texts)))
    if type(backend.decoder).__name__ == "WordPiece":
        # This decoder is slow, and works token by token, so a wrong start settles the matter.
        starts = backend.decode_batch([row[:_FIRST_TOKENS] for row in rows], skip_special_tokens=False)
        hopeful = [at for at in hopeful if texts[at].startswith(starts[at])]
    intact = [False] * len(texts)
    decoded = backend.decode_batch([rows[at] for at in hopeful], skip_special_tokens=False)
    for at, back in zip(hopeful, decoded, strict=True):
        intact[at] = back == texts[at]
    return intact
