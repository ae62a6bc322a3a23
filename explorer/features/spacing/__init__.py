"""What a token's flags do to the spaces around it."""

from explorer.features.spacing.result import YOUR_TEXT, Spacing
from explorer.features.spacing.view import spacing_html
from explorer.features.spacing.work import spacing

__all__ = ["YOUR_TEXT", "Spacing", "spacing", "spacing_html"]
