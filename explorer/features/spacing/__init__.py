"""What a token's flags do to the spaces around it."""

from explorer.features.spacing.result import Spacing
from explorer.features.spacing.view import spacing_html
from explorer.features.spacing.work import spacing

__all__ = ["Spacing", "spacing", "spacing_html"]
