"""How large should the vocabulary be? Compression on held-out text, size by size."""

from explorer.features.train.sweep.result import Sweep
from explorer.features.train.sweep.view import sweep_html
from explorer.features.train.sweep.work import DEFAULT_SIZES, sweep

__all__ = ["DEFAULT_SIZES", "Sweep", "sweep", "sweep_html"]
