"""Several tokenizers on one text."""

from explorer.features.side_by_side.result import SideBySide
from explorer.features.side_by_side.view import side_by_side_html
from explorer.features.side_by_side.work import side_by_side

__all__ = ["SideBySide", "side_by_side", "side_by_side_html"]
