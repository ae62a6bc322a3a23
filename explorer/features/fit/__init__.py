"""A model's weights and configs, written anew for another tokenizer."""

from explorer.features.fit.result import Fitted
from explorer.features.fit.view import fitted_html
from explorer.features.fit.work import fit

__all__ = ["Fitted", "fit", "fitted_html"]
