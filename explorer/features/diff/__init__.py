"""What changed between two tokenizers."""

from explorer.features.diff.result import Diff
from explorer.features.diff.view import diff_html
from explorer.features.diff.work import diff

__all__ = ["Diff", "diff", "diff_html"]
