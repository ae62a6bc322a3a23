"""The search for texts on which engines differ."""

from explorer.features.compare.hunt.result import Hunt
from explorer.features.compare.hunt.view import hunt_html
from explorer.features.compare.hunt.work import PRESETS, hunt

__all__ = ["PRESETS", "Hunt", "hunt", "hunt_html"]
