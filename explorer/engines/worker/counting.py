"""Count what a tokenizer makes of a batch of documents. Only the counts travel back."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

from explorer.engines.protocol import CountTokens, TokenCounts
from explorer.engines.worker.adapter import Adapter

_FIRST_TOKENS = 12


def count_tokens(adapter: Adapter, request: CountTokens) -> TokenCounts:
    import numpy as np

    texts = request.texts
    if adapter.backend is None:
        rows = adapter.encode_many(texts, False)
        intact, automatic = check_round_trips(adapter, texts, rows), sum(adapter.template)
    else:
        rows, intact = [], []
        halves = [texts[: len(texts) // 2], texts[len(texts) // 2 :]]
        adapter.prepare_backend()
        # The library encodes on all cores but hands results over on one, so two halves keep the cores busy.
        with adapter.whole_texts() as backend, ThreadPoolExecutor(2) as threads:
            for some_rows, some_intact in threads.map(partial(_encode_and_decode, adapter), halves):
                rows += some_rows
                intact += some_intact
        automatic = backend.num_special_tokens_to_add(False)
    ids, counts = np.unique(np.fromiter(chain.from_iterable(rows), np.int64), return_counts=True)
    unknown_ids = [token_id for token_id, kind in adapter.registered.items() if kind == "unknown"]
    unknown = int(counts[np.isin(ids, unknown_ids)].sum())
    return TokenCounts(ids.tolist(), counts.tolist(), unknown, [len(row) for row in rows], intact, automatic)


def _encode_and_decode(adapter: Adapter, texts: list[str]) -> tuple[list[list[int]], list[bool]]:
    rows = [encoding.ids for encoding in adapter.backend.encode_batch_fast(texts, add_special_tokens=False)]
    return rows, check_round_trips(adapter, texts, rows)


def check_round_trips(adapter: Adapter, texts: list[str], rows: list[list[int]]) -> list[bool]:
    """Returns for each row of ids whether it decodes to exactly its text, with no clean-up of spaces."""
    backend = adapter.backend
    if backend is None:
        decoded = [adapter.native.decode(row, clean_up_tokenization_spaces=False) for row in rows]
        return [back == text for back, text in zip(decoded, texts, strict=True)]
    candidates = list(range(len(texts)))
    if type(backend.decoder).__name__ == "WordPiece":
        # This decoder is slow, and works token by token, so a wrong start settles the matter.
        starts = backend.decode_batch([row[:_FIRST_TOKENS] for row in rows], skip_special_tokens=False)
        candidates = [at for at in candidates if texts[at].startswith(starts[at])]
    intact = [False] * len(texts)
    decoded = backend.decode_batch([rows[at] for at in candidates], skip_special_tokens=False)
    for at, back in zip(candidates, decoded, strict=True):
        intact[at] = back == texts[at]
    return intact
