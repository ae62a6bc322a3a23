"""The release of transformers at which an encoding changed."""

from explorer.features.compare.bisect.result import Bisection
from explorer.features.compare.bisect.view import bisection_html
from explorer.features.compare.bisect.work import bisect, bisect_input, ends_to_bisect

__all__ = ["Bisection", "bisect", "bisect_input", "bisection_html", "ends_to_bisect"]
