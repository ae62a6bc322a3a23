"""What can be wrong with a row of a training batch. Positions count from 0, as in Python."""

from collections.abc import Callable

from explorer.core.rows import IGNORED
from explorer.core.wording import counted, first_few, quoted
from explorer.features.ids.result import DecodedRow
from explorer.probing.faults import find_double_bos
from explorer.probing.findings import Finding, warn
from explorer.tokenizer.special_ids import role_id, stop_tokens


def find_row_faults(row: DecodedRow) -> list[Finding]:
    """Returns the gravest first."""
    found = [warn(code, message) for code, find in _FINDERS.items() if (message := find(row))]
    opening = [piece for piece, padding in zip(row.pieces, row.is_padding, strict=True) if not padding][:4]
    return [*found, *filter(None, [find_double_bos(opening, role_id(row.tokenizer, "bos_token"))])]


def masked_ends(row: DecodedRow) -> list[int]:
    """Returns the positions of the end tokens that should have been learned. A user's need not be."""
    if all(row.is_masked) or _is_for_masked_modelling(row):
        return []
    ends = _end_ids(row)
    found = []
    is_open = False  # learned text has come, and no learned end token since
    for at, (piece, is_masked) in enumerate(zip(row.pieces, row.is_masked, strict=True)):
        if piece.id in ends and is_masked and is_open:
            found.append(at)
        if piece.data.strip():
            is_open = not is_masked and piece.id not in ends
    masked = [at for at, each in enumerate(row.ids) if each in ends and row.is_masked[at]]
    are_all_masked = len(masked) == sum(each in ends for each in row.ids)
    return found or [at for at in masked[-1:] if are_all_masked and at > row.is_masked.index(False)]


def _end_ids(row: DecodedRow) -> set[int | None]:
    return {role_id(row.tokenizer, "eos_token"), *stop_tokens(row.tokenizer).ids}


def _is_for_masked_modelling(row: DecodedRow) -> bool:
    return role_id(row.tokenizer, "mask_token") in row.ids


def _masked_end(row: DecodedRow) -> str | None:
    if not (positions := masked_ends(row)):
        return None
    first = row.pieces[positions[0]]
    warning = (
        f"The EOS token {quoted(first.text)} is masked at position {first_few(positions, 5, ', ')}: its label is "
        f"{IGNORED}, so the model does not learn to stop."
    )
    if role_id(row.tokenizer, "pad_token") in (first.id, None):
        warning += " A collator that pads with this token masks it too. Give the padding a token of its own."
    return warning


def _no_end(row: DecodedRow) -> str | None:
    """Looks only where a prompt is masked, since a row of plain text may end anywhere."""
    own = [at for at, is_padding in enumerate(row.is_padding) if not is_padding]
    learned = [at for at in own if not row.is_masked[at]]
    if not learned or len(learned) >= len(own) - 1 or _is_for_masked_modelling(row):
        return None
    ends = _end_ids(row)
    if ends.isdisjoint(row.ids[learned[0] :]) and not ends.isdisjoint(row.ids):
        return "No EOS token follows the learned text, so the model does not learn to stop. Was the row truncated?"
    return None


def _outside(row: DecodedRow, values: list[int], name: str) -> str | None:
    positions = [at for at, each in enumerate(values) if each not in row.table.raws and each != IGNORED]
    if not positions:
        return None
    distinct = dict.fromkeys(values[at] for at in positions)
    return (
        f"The row has {counted(len(positions), name)} outside the vocabulary of {row.tokenizer.vocab_size:,} tokens, "
        f"first at position {positions[0]}: {first_few(distinct, 8)}. It may be from another tokenizer."
    )


def _find_ids_outside(row: DecodedRow) -> str | None:
    return _outside(row, row.ids, "id")


def _find_labels_outside(row: DecodedRow) -> str | None:
    own = [IGNORED if label == each else label for label, each in zip(row.labels or [], row.ids, strict=False)]
    return _outside(row, own, "label")


def _labels_as_ids(row: DecodedRow) -> str | None:
    if IGNORED not in row.ids:
        return None
    return (
        f"The ids hold {IGNORED}, which is outside the vocabulary: it marks a masked label. "
        "If these are a row's labels, the text is what is learned."
    )


def _nothing_learned(row: DecodedRow) -> str | None:
    return f"Every label is {IGNORED}, so nothing is learned from this row." if all(row.is_masked) else None


def _other_labels(row: DecodedRow) -> str | None:
    if row.labels_are_shifted:
        return (
            "Each label is the next id. The models of transformers shift the labels themselves, "
            "and would learn to skip a token."
        )
    pairs = enumerate(zip(row.labels or [], row.ids, strict=False))
    positions = [at for at, (label, each) in pairs if label not in (each, IGNORED)]
    if not positions or _is_for_masked_modelling(row):
        return None
    return (
        f"The label is neither the id nor {IGNORED} at position {first_few(positions, 5, ', ')}. "
        "For a causal model, the labels may belong to another row."
    )


def _padding_learned(row: DecodedRow) -> str | None:
    count = sum(padding and not masked for padding, masked in zip(row.is_padding, row.is_masked, strict=True))
    if row.labels is None or not count:
        return None
    return f"The loss counts {counted(count, 'padding token')}. Set their labels to {IGNORED}."


def _cannot_stream(row: DecodedRow) -> str | None:
    if "".join(row.stream) == row.text:
        return None
    return "The stream does not add up to the text: later ids change text that was emitted already."


_FINDERS: dict[str, Callable[[DecodedRow], str | None]] = {
    "ids-outside-vocabulary": _find_ids_outside,
    "labels-outside-vocabulary": _find_labels_outside,
    "labels-as-ids": _labels_as_ids,
    "nothing-to-learn": _nothing_learned,
    "stop-token-not-learned": _masked_end,
    "no-stop-token": _no_end,
    "other-labels": _other_labels,
    "padding-learned": _padding_learned,
    "cannot-stream": _cannot_stream,
}
