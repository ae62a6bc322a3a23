"""The rows that training never reached, by the indicators of Land and Bartolo, "Fishing for Magikarp" (2024).

Such rows get the same small push from every prediction, so they end up pointing one way, or they stay tiny.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core import hosting, limits, progress
from explorer.core.encodings import token_bytes
from explorer.core.errors import ExplorerError
from explorer.engines.protocol import ListEntries
from explorer.formats.definition import MODEL_CONFIG
from explorer.sources.models import find_model_folder, find_tables, map_tensor
from explorer.tokenizer.value import Tokenizer, client, files_of, profile_of

THRESHOLD = 0.1  # of the indicator, which is 1 for a typical row
CREDIT = 'This is an indicator, and no proof. It follows Land and Bartolo, "Fishing for Magikarp" (2024).'
_NOT_IN_UTF_8 = {bytes([each]) for each in (0xC0, 0xC1, *range(0xF5, 0x100))}
_SPARE = re.compile(r"[<\[].*(unused|reserved).*[>\]]")
_ROWS_AT_ONCE = 4096
Table = np.ndarray[Any, Any]
Floats = NDArray[np.float32]


def score_rows(tokenizer: Tokenizer) -> Floats:
    """Returns the indicator for each row of the model beside the tokenizer. It reads only the embedding tables."""
    folder = find_model_folder(tokenizer)
    tables = folder and find_tables(folder, files_of(tokenizer).json(MODEL_CONFIG))
    if not (folder and tables):
        raise ExplorerError(
            f"There are no safetensors with an embedding table beside {tokenizer.name}. Load the model's own folder "
            "or Hub name. Save pickled weights as safetensors first."
        )
    if not (tables.input.is_plain and tables.input.dtype.startswith(("F", "BF"))):
        raise ExplorerError(f"The embeddings of {folder.name} are quantized. Load the model that they were made from.")
    if hosting.is_hosted():
        limits.HOSTED_CORPUS.enforce(tables.input.size, "This model's embedding table")
    inputs, unseen = map_tensor(folder, tables.input), _list_unseen_ids(tokenizer, tables.rows)
    norms = _measure_norms(inputs)
    if not (tables.output and tables.head == "own" and tables.output.dtype == tables.input.dtype):
        return np.minimum(_relative(norms), _measure_distances(inputs, norms, unseen))
    outputs = map_tensor(folder, tables.output)
    distances = _measure_distances(outputs, _measure_norms(outputs), unseen)
    # A token that is read and never predicted, such as BOS, has an untouched output row and a trained input row.
    was_read = norms > 1.5 * np.median(norms[unseen or np.argsort(distances)[:10]])
    return np.minimum(
        _relative(norms), np.where(was_read & (distances > 0), np.maximum(distances, _relative(norms)), distances)
    )


def _list_unseen_ids(tokenizer: Tokenizer, rows: int) -> list[int]:
    """Returns the rows that no text can have needed: spare ones, and those of bytes that UTF-8 does not use."""
    listed, spelling = client(tokenizer).ask(ListEntries()), profile_of(tokenizer).spelling
    short = (
        (token_id, raw)
        for token_id, raw in zip(listed.ids, listed.raws, strict=True)
        if len(raw) == 1 or raw[:1] in "<["
    )
    unseen = [
        token_id for token_id, raw in short if token_bytes(raw, spelling) in _NOT_IN_UTF_8 or _SPARE.fullmatch(raw)
    ]
    return [each for each in unseen if each < rows] + list(range(max(listed.ids, default=0) + 1, rows))


def _read_in_parts(table: Table) -> Iterator[Floats]:
    with progress.phase("Measuring the rows", len(table)) as advance:
        for start in range(0, len(table), _ROWS_AT_ONCE):
            advance(start)
            yield np.nan_to_num(np.asarray(table[start : start + _ROWS_AT_ONCE], np.float32), posinf=0, neginf=0)


def _measure_norms(table: Table, centre: Floats | float = 0.0) -> Floats:
    return np.concatenate([np.linalg.norm(part - centre, axis=1) for part in _read_in_parts(table)])


def _measure_distances(table: Table, norms: Floats, unseen: list[int]) -> Floats:
    """Returns each row's cosine distance to the unseen ones, against that of a typical row. A tiny row has 0."""
    is_tiny = _relative(norms) < THRESHOLD
    if not (unseen := [each for each in unseen if not is_tiny[each]]):
        # Where no row is known to be unseen, those nearest to the mean of all are the likeliest.
        mean = np.sum([part.sum(0) for part in _read_in_parts(table)], axis=0) / len(table)
        unseen = np.argsort(np.where(is_tiny, np.inf, _measure_norms(table, mean)))[:10].tolist()
    reference = np.median(np.asarray(table[unseen], np.float32), axis=0)
    products = np.concatenate([part @ reference for part in _read_in_parts(table)])
    distances = 1 - products / np.maximum(norms * np.linalg.norm(reference), 1e-30)
    return np.where(is_tiny, 0, _relative(np.maximum(distances, 1e-6)))


def _relative(values: Floats) -> Floats:
    return values / max(float(np.median(values)), 1e-30)
