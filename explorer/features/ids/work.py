"""Read a row or a batch of ids with the real library."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.core.rows import Ids, read_columns
from explorer.features.ids.faults import find_row_faults
from explorer.features.ids.result import DecodedBatch, DecodedRow
from explorer.features.ids.rows import Rows, find_known_ids
from explorer.probing.faults import find_words_without_tokens
from explorer.probing.findings import warn
from explorer.sources.batches import make_blocks, split_item
from explorer.sources.tokenizers import TokenizerSource, load


def show(tokenizer: TokenizerSource, ids: Ids, labels: Ids | None = None) -> DecodedRow | DecodedBatch:
    """Reads a row of a training batch, or a whole one: a list, an array, a tensor, a collator's dict, or their print.

    A row has its `text`, and `warnings` of what would spoil a training. Its `stream` has what a correct streaming
    decoder emits for each id, and `id_by_id` what each decodes to alone. A batch has such `rows`.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> row = explorer.show(tok, tok.encode("low é").ids)
    >>> row.stream, row.id_by_id
    (['low', ' ', '', 'é'], ['low', ' ', '\ufffd', '\ufffd'])
    """
    given = read_columns(ids, labels)
    stored, _ = split_item(given)
    if labels is not None and any("labels" not in row for row in stored):
        raise ExplorerError("The labels have another shape than the ids. Give a label for each id, row by row.")
    limits.ROW.enforce(sum(len(row["input_ids"]) for row in stored), "The batch" if len(stored) > 1 else "The row")
    loaded = load(tokenizer)
    known = find_known_ids(loaded)
    rows = []
    for block in make_blocks(((f"row {at}", row) for at, row in enumerate(stored, 1)), known.is_encoder_decoder):
        whole = Rows(block, known)
        # What fills up a packed row is a sequence of padding alone.
        numbers = np.flatnonzero(
            whole.lengths if len(whole.lengths) > len(block.places) else np.diff(block.edges)
        ).tolist()
        rows += [DecodedRow(loaded, Rows(block.take_row(each), known, given_task=whole.task)) for each in numbers]
    if not rows:
        raise ExplorerError("There are no ids. Give at least one.")
    if len(rows) == len(stored):
        rows = [replace(row, word_ids=_find_word_ids(ids, given, at, len(row.ids))) for at, row in enumerate(rows)]
    for row in rows:
        row.findings.extend([*find_row_faults(row), *filter(None, [find_words_without_tokens(row.word_ids or [])])])
    if len(rows) > 1:
        return DecodedBatch(rows)
    [row] = rows
    if "".join(row.stream) != row.text:
        message = "The stream does not add up to the text: later ids change text that was emitted already."
        row.findings.append(warn("cannot-stream", message))
    return row


def _find_word_ids(original: Any, given: Any, number: int, length: int) -> list[int | None] | None:
    """Returns those of that row, from the tokenizer's own result or from a column `word_ids`."""
    if encodings := getattr(original, "encodings", None):
        found = encodings[number].word_ids
    else:
        found = given.get("word_ids") if isinstance(given, Mapping) else given[number].get("word_ids")
        found = found[number] if found and isinstance(found[0], list) else found
    return found if isinstance(found, list) and len(found) == length else None
