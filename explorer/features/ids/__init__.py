"""A row of a training batch as text: its padding, its labels, and how it streams."""

from explorer.features.ids.view import row_html
from explorer.features.ids.work import show

__all__ = ["row_html", "show"]
