"""Train, compare, explain and export Hugging Face tokenizers.

The names listed here are the public API; every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explorer.analysis.check import check
    from explorer.analysis.compare import compare
    from explorer.analysis.hunt import hunt
    from explorer.analysis.measure import measure
    from explorer.analysis.side_by_side import side_by_side
    from explorer.analysis.spacing import spacing
    from explorer.analysis.trace import trace
    from explorer.analysis.vocabulary import vocabulary
    from explorer.errors import ExplorerError
    from explorer.exporting.export import export
    from explorer.exporting.push import push
    from explorer.loading import load
    from explorer.tokenizer import Tokenizer
    from explorer.training.extend import extend
    from explorer.training.sweep import sweep
    from explorer.training.train import train
    from explorer.ui.launch import launch

# Imported on first use, so that a script pays only for the libraries that it needs.
_HOMES = {
    "ExplorerError": "errors",
    "Tokenizer": "tokenizer",
    "check": "analysis.check",
    "compare": "analysis.compare",
    "export": "exporting.export",
    "extend": "training.extend",
    "hunt": "analysis.hunt",
    "launch": "ui.launch",
    "load": "loading",
    "measure": "analysis.measure",
    "push": "exporting.push",
    "side_by_side": "analysis.side_by_side",
    "spacing": "analysis.spacing",
    "sweep": "training.sweep",
    "trace": "analysis.trace",
    "train": "training.train",
    "vocabulary": "analysis.vocabulary",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module(f"explorer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
