"""One text through several engines, and the causes of their differences."""

from explorer.features.compare.causes.diagnosis import UNEXPLAINED
from explorer.features.compare.result import Comparison
from explorer.features.compare.type_ids import model_reads_type_ids
from explorer.features.compare.view import (
    DETAILS,
    causes_part,
    chips_part,
    comparison_summary,
    comparison_text,
    details_part,
)
from explorer.features.compare.work import compare, compare_input

__all__ = [
    "DETAILS",
    "UNEXPLAINED",
    "Comparison",
    "causes_part",
    "chips_part",
    "compare",
    "compare_input",
    "comparison_summary",
    "comparison_text",
    "details_part",
    "model_reads_type_ids",
]
