"""Training and extending: what to learn, the process that learns it, and the report."""

from explorer.features.train.choices import NORMALIZERS
from explorer.features.train.extending import extend
from explorer.features.train.result import MeasuredReport, Report, describe_change
from explorer.features.train.view import (
    example_html,
    example_rows,
    measurement_rows,
    preview_html,
    split_html,
)
from explorer.features.train.work import preview_split, train

__all__ = [
    "NORMALIZERS",
    "MeasuredReport",
    "Report",
    "describe_change",
    "example_html",
    "example_rows",
    "extend",
    "measurement_rows",
    "preview_html",
    "preview_split",
    "split_html",
    "train",
]
