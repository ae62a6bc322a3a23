"""The rows that a model is fed: their padding, their labels, their faults, and how they stream."""

from explorer.features.ids.faults import ROW_FAULTS
from explorer.features.ids.result import DecodedRow
from explorer.features.ids.tally import BatchTally, tally_batches
from explorer.features.ids.tally_view import (
    describe_batches,
    lengths_html,
    lengths_text,
    plot_lengths,
    summarize_batches,
)
from explorer.features.ids.view import ids_html, tokens_html
from explorer.features.ids.work import show

__all__ = [
    "ROW_FAULTS",
    "BatchTally",
    "DecodedRow",
    "describe_batches",
    "ids_html",
    "lengths_html",
    "lengths_text",
    "plot_lengths",
    "show",
    "summarize_batches",
    "tally_batches",
    "tokens_html",
]
