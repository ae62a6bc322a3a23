"""Which tokenizer is better for which text."""

from explorer.features.measure.result import PLOTS, Measurement
from explorer.features.measure.view import measurement_html
from explorer.features.measure.work import measure

__all__ = ["PLOTS", "Measurement", "measure", "measurement_html"]
