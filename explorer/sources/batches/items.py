"""A row or a batch, as any framework holds it, as rows of named sequences."""

from collections.abc import Iterator, Mapping, Sized
from numbers import Integral
from typing import Any

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.core.rows import IGNORED
from explorer.core.typed import parsed_literal
from explorer.core.wording import first_few

Row = dict[str, Any]  # each value is a list or an array with one axis
LOSS_MASKS = ("assistant_masks", "assistant_mask", "completion_mask", "loss_mask")
FOR_EACH_TOKEN = ("input_ids", "labels", "attention_mask", "position_ids", "seq_idx", *LOSS_MASKS)
KEYS = (*FOR_EACH_TOKEN, "seq_lengths")
_BOUNDARIES = ("cu_seq_lens_q", "cu_seqlens")
_SIDES = ("chosen", "rejected")
PAIR_KEYS = tuple(
    f"{side}_{key}" for side in ("prompt", *_SIDES) for key in ("ids", "input_ids", "labels", "attention_mask")
)


def is_prepared(row: object) -> bool:
    """Tells whether the row has ids already, in which case a trainer leaves its texts alone."""
    return isinstance(row, Mapping) and any(key in row for key in ("input_ids", "chosen_ids", "chosen_input_ids"))


def split_item(item: Any) -> tuple[list[Row], bool]:
    """Returns the rows of a row or of a batch, and whether it is a batch.

    >>> split_item({"input_ids": [[5, 6], [7]], "labels": [1, 0]})
    ([{'input_ids': [5, 6]}, {'input_ids': [7]}], True)
    """
    if not isinstance(item, Mapping):
        values = _as_sequence(item)
        if not isinstance(values, Sized) or isinstance(values, str | bytes):
            raise ExplorerError(f"A row cannot be {type(item).__name__}. Give dicts with `input_ids`, or lists of ids.")
        if (_get_depth(values) > 1 and isinstance(item, tuple)) or _get_depth(values) > 2:
            raise ExplorerError(
                "A tuple of tensors does not say which is which. Give dicts with `input_ids` and `labels`."
            )
        if len(values) and isinstance(values[0], Mapping):  # type: ignore[index]
            return [row for each in item for row in split_item(each)[0]], True
        item = {"input_ids": values}
    if not is_prepared(item):
        raise ExplorerError(
            f"There is no `input_ids` among {first_few(map(repr, item), 10, ', ')}. Give the trainer, or rows that "
            "are tokenized."
        )
    keys = KEYS if "input_ids" in item else PAIR_KEYS
    columns = {key: _as_sequence(item[key]) for key in keys if item.get(key) is not None}
    ids = next((values for key, values in columns.items() if key.endswith("ids")), None)
    if ids is None or not (depth := _get_depth(ids)) or depth > 2:
        raise ExplorerError("The `input_ids` must be a list of whole numbers, or a list of such lists.")
    # What has another shape is no value for each token: one class for a row, or an attention matrix.
    columns = {key: values for key, values in columns.items() if _get_depth(values) == depth}
    if key := next((key for key in _BOUNDARIES if item.get(key) is not None and "seq_idx" not in columns), None):
        positions = np.arange(np.size(ids)).reshape(np.shape(ids))
        columns["seq_idx"] = np.searchsorted(np.ravel(_as_sequence(item[key])), positions, "right")
    if depth > 1 and len(set(map(len, columns.values()))) > 1:
        raise ExplorerError(f"The batch has not as many rows in each of {', '.join(columns)}.")
    rows = (
        [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
        if depth > 1
        else [columns]
    )
    return (rows if "input_ids" in item else [each for row in rows for each in _split_pair(row)]), depth > 1


def _as_sequence(values: Any) -> Any:
    if isinstance(values, list):
        return list(map(_as_sequence, values)) if values and not isinstance(values[0], int | Mapping) else values
    if isinstance(values, str) and values.startswith("["):  # as a CSV file holds a list
        return parsed_literal(values, "A cell")
    if hasattr(values, "detach"):  # PyTorch, on any device
        return values.detach().cpu().numpy()
    return np.asarray(values) if hasattr(values, "__array__") else getattr(values, "ids", values)


def _get_depth(values: Any) -> int:
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values.ndim
    if isinstance(values, Integral | str | bytes | Mapping) or not isinstance(values, Sized):
        return 0
    return 1 + (_get_depth(values[0]) if len(values) else 0)  # type: ignore[index]


def _split_pair(row: Row) -> Iterator[Row]:
    """Yields the two rows of a preference pair. Each is the prompt and one answer, of which only the answer counts."""

    def take(side: str, key: str = "input_ids") -> Any:
        values = np.asarray(row.get(f"{side}_{key}", row.get(f"{side}_ids", ())), dtype=np.int64)
        attended = row.get(f"{side}_attention_mask")
        if attended is not None and len(attended) != len(values):
            raise ExplorerError(f"A pair's `{side}_attention_mask` has another length than its ids.")
        return values if attended is None else values[np.asarray(attended, dtype=bool)]

    prompt = take("prompt")
    for side in _SIDES:
        if f"{side}_labels" in row:  # its ids have the prompt already
            yield {"input_ids": take(side), "labels": take(side, "labels")}
        else:
            labels = np.concatenate([np.full(len(prompt), IGNORED), take(side)])
            yield {"input_ids": np.concatenate([prompt, take(side)]), "labels": labels}
