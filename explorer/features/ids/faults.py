"""What can be wrong with a row that a model is fed. Each rule looks at a whole block of rows at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.core.edits import AddedToken, LoadOption
from explorer.core.rows import IGNORED
from explorer.core.rules import Catalogue, Example, Rule
from explorer.core.wording import counted, first_few, quoted
from explorer.features.ids.result import DecodedRow
from explorer.features.ids.rows import Flags, Numbers, Rows
from explorer.probing.faults import DOUBLE_BOS
from explorer.probing.findings import Finding, Severity, warn

NEVER_LEARNS_STOP, TRUNCATED, LEARNS_OTHERS = "stop-token-not-learned", "answer-truncated", "learns-other-roles"


class Culprits(NamedTuple):
    positions: Numbers  # the row with the most of them is the worst
    describe: Callable[[DecodedRow, list[int]], str]  # words them, once the block is one row


@dataclass(frozen=True)
class RowRule(Rule[Callable[[Rows], Culprits | None]]):
    severity: Severity = "warning"
    at_worst: Severity = "error"  # in training data, where the share of its rows raises the severity


ROW_FAULTS = Catalogue(RowRule)


def find_row_faults(row: DecodedRow) -> list[Finding]:
    """Returns what every rule finds in the row. Positions count from 0, as in Python."""
    found = ((rule.code, rule.function(row.facts)) for rule in ROW_FAULTS)
    return [
        warn(code, culprits.describe(row, culprits.positions.tolist()))
        for code, culprits in found
        if culprits and len(culprits.positions)
    ]


def _make_example(ids: list[int], labels: list[int] | None = None, **options: object) -> Example:
    """Returns an example in which 1 starts a text, 2 ends it, 600 opens the user's turn and 601 the assistant's."""
    template = "{% for m in messages %}{{ '<u>' if m.role == 'user' else '<a>' }}{{ m.content }}</s>{% endfor %}"
    edits = [AddedToken("<u>", special=True), AddedToken("<a>", special=True), LoadOption("chat_template", template)]
    call = {"batches": [{"input_ids": ids, "labels": labels or ids}], **options}
    return Example("llama2", edits, has_fix=False, call=call)


def _list_positions(positions: list[int]) -> str:
    return f"position {first_few(positions, 5, ', ')}"


def _quote(row: DecodedRow, positions: list[int]) -> str:
    return first_few((quoted(row.pieces[at].text) for at in positions), 8)


@ROW_FAULTS.register("ids-outside-vocabulary", order=1, example=_make_example([1, 9999, 2]), severity="error")
def ids_outside_vocabulary(rows: Rows) -> Culprits:
    """A row holds an id or a label beyond the vocabulary, on which a training fails."""
    size, labels = rows.known.size, rows.block.labels
    outside = (rows.ids < 0) | (rows.ids >= size)
    if labels is not None and rows.task != "classes":
        outside |= (labels != IGNORED) & ((labels < 0) | (labels >= size))

    def describe(row: DecodedRow, positions: list[int]) -> str:
        values = [row.ids[at] if not 0 <= row.ids[at] < size else (row.labels or row.ids)[at] for at in positions]
        advice = "It may be from another tokenizer, or the model may lack rows for added tokens."
        if IGNORED in values:
            advice = f"{IGNORED} marks a masked label. If these are a row's labels, the text is what is learned."
        return (
            f"The row has {counted(len(positions), 'id')} outside the vocabulary of {size:,} tokens, first at "
            f"position {positions[0]}: {first_few(dict.fromkeys(values), 8)}. {advice}"
        )

    return Culprits(np.flatnonzero(outside), describe)


@ROW_FAULTS.register("nothing-to-learn", order=2, example=_make_example([1, 300, 2], [IGNORED] * 3))
def nothing_to_learn(rows: Rows) -> Culprits | None:
    """A row learns nothing."""
    if rows.task in ("masked tokens", "unlabelled"):  # chance may well mask no token of a row
        return None
    is_idle = (rows.count(rows.learned) == 0) & (rows.lengths > 0)
    sentence = (
        f"Every label is {IGNORED}{' up to the limit' if rows.cut.any() else ''}, so nothing is learned from this row."
    )
    return Culprits(np.flatnonzero(rows.fed & rows.spread(is_idle)), lambda *_: sentence)


@ROW_FAULTS.register(
    TRUNCATED, order=3, example=_make_example([1, 300, 301, 2], [IGNORED, IGNORED, 301, 2], max_length=3)
)
def answer_truncated(rows: Rows) -> Culprits | None:
    """A row loses the end of an answer."""
    if not rows.generates:
        return None
    turns, last = rows.known.turns, rows.find_last(rows.solid)
    other_speaks = rows.pick(rows.of_others, last)
    has_ended = rows.pick(rows.find(turns.answer_ends | rows.known.stops), last) & ~other_speaks
    is_at_limit = rows.lengths >= (rows.limit or np.inf)
    is_cut = is_at_limit & (~has_ended | (rows.count(rows.labelled & rows.cut & ~rows.find(rows.known.blank)) > 0))
    is_cut &= rows.is_chat | ~rows.learns_every_word  # a plain text has no answer
    if turns.ends_last_answer:  # then a turn without its end was cut, whatever the limit
        is_open = ~rows.pick(rows.find(turns.turn_ends | rows.known.stops), last)
        is_cut |= rows.is_chat & is_open & (other_speaks | rows.pick(rows.learned, last))

    def describe(row: DecodedRow, positions: list[int]) -> str:
        fed = np.flatnonzero(rows.fed).tolist()
        return (
            f"The row is cut off after {counted(len(fed), 'token')}, at {_quote(row, fed[-3:])}, before its last "
            "answer has ended. Raise the limit, or leave such rows out."
        )

    return Culprits(np.flatnonzero(~rows.padding & rows.spread(is_cut)), describe)


def find_masked_stops(rows: Rows) -> Numbers:
    """Returns the positions of the stop tokens that end learned text, and are not learned. A user's need not be."""
    if not rows.generates:
        return np.zeros(0, np.int64)
    solid = np.flatnonzero(rows.solid)
    stops = np.flatnonzero(rows.is_stop & ~rows.learned)
    before = solid[np.maximum(np.searchsorted(solid, stops) - 1, 0)]
    is_in_row = np.searchsorted(rows.block.edges, before, "right") == np.searchsorted(rows.block.edges, stops, "right")
    has_ended = np.isin(rows.ids[before], list(rows.known.stops | rows.known.turns.answer_ends))
    return stops[is_in_row & rows.learned[before] & ~rows.of_others[before] & ~has_ended]


@ROW_FAULTS.register(NEVER_LEARNS_STOP, order=4, example=_make_example([1, 300, 2], [1, 300, IGNORED]))
def stop_token_not_learned(rows: Rows) -> Culprits | None:
    """A row never learns the token that stops generation."""
    if not (rows.generates and rows.known.stops):
        return None
    masked = find_masked_stops(rows)
    has_none: Flags = (rows.count(rows.is_stop & rows.learned) == 0) & (rows.count(rows.learned) > 0)
    if not rows.is_training_data:  # a plain text may end anywhere
        has_none &= rows.is_chat | ~rows.learns_every_word

    def describe(row: DecodedRow, positions: list[int]) -> str:
        if not len(masked):
            following = rows.ids[rows.find_last(rows.learned)[0] :]
            advice = "Was the row truncated, or is the token never added?"
            if rows.known.padding in rows.known.stops and rows.known.padding in following and not rows.cut.any():
                advice = "It has one only as padding, with an attention mask of 0. Add one to the text itself."
            return f"No EOS token follows the learned text, so the model does not learn to stop. {advice}"
        advice = ""
        if rows.known.padding == row.ids[masked[0]]:
            advice = " A collator that pads with this token masks it too. Give the padding a token of its own."
        return (
            f"The EOS token {_quote(row, [masked[0]])} is masked at {_list_positions(masked.tolist())}: its label is "
            f"{IGNORED}, so the model does not learn to stop.{advice}"
        )

    return Culprits(np.union1d(masked, rows.find_last(rows.learned)[has_none]), describe)


_TWO_TURNS = [600, 300, 301, 302, 2, 601, 303, 2]


@ROW_FAULTS.register(LEARNS_OTHERS, order=5, example=_make_example(_TWO_TURNS, [IGNORED, IGNORED, *_TWO_TURNS[2:]]))
def learns_other_roles(rows: Rows) -> Culprits | None:
    """A row learns the words of the user or of a tool, where the rest of the prompt is masked."""
    if not rows.generates:
        return None
    positions = rows.of_others & rows.learned & rows.words
    if not rows.is_training_data:  # there it is a choice only if most rows make it
        positions &= ~rows.spread(rows.learns_every_word)

    def describe(row: DecodedRow, found: list[int]) -> str:
        return f"In the turn of a user or a tool, the loss counts {_quote(row, found)}, from position {found[0]} on."

    return Culprits(np.flatnonzero(positions), describe)


@ROW_FAULTS.register("padding-learned", order=6, example=_make_example([1, 300, 2, 2, 2]))
def padding_learned(rows: Rows) -> Culprits:
    """A row learns its padding."""
    return Culprits(
        np.flatnonzero(rows.padding & rows.learned),
        lambda _, found: f"The loss counts {counted(len(found), 'padding token')}. Set their labels to {IGNORED}.",
    )


@ROW_FAULTS.register(DOUBLE_BOS, order=7, example=_make_example([1, 1, 300, 2]))
def double_bos(rows: Rows) -> Culprits:
    """A row starts with two BOS tokens."""
    is_start = rows.fed & (rows.ids == rows.known.start)
    first = rows.find_first(rows.solid)
    second = rows.find_first(rows.solid & (np.arange(len(rows.ids)) > rows.spread(first)))
    return Culprits(
        second[rows.pick(is_start, first) & rows.pick(is_start, second)],
        lambda row, found: (
            f"Doubled BOS: the ids start with {_quote(row, found)} twice. Write it once, and encode a text that has "
            "it with `add_special_tokens=False`."
        ),
    )


@ROW_FAULTS.register("other-labels", order=8, example=_make_example([1, 300, 301, 2], [1, 300, 302, 2]))
def other_labels(rows: Rows) -> Culprits | None:
    """A row's labels are not its ids."""
    if (labels := rows.block.labels) is None or rows.task != "next token":
        return None
    return Culprits(
        np.flatnonzero(rows.learned & (labels != rows.ids) & (labels >= 0) & (labels < rows.known.size)),
        lambda _, found: (
            f"The label is neither the id nor {IGNORED} at {_list_positions(found)}. For a causal model, the labels "
            "may belong to another row."
        ),
    )


@ROW_FAULTS.register(
    "labels-shifted", order=0, example=_make_example([1, 300, 301, 2], [300, 301, 2, IGNORED]), at_worst="warning"
)
def labels_shifted(rows: Rows) -> Culprits | None:
    """Each label of a row is the next id, which is right only for a model that does not shift them itself."""
    sentence = "Each label is the next id. A model of transformers shifts them again, and would learn to skip a token."
    return Culprits(np.flatnonzero(rows.learned), lambda *_: sentence) if rows.task == "shifted" else None
