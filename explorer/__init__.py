"""Train, compare, explain and export Hugging Face tokenizers.

The names listed here are the public API; every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explorer.core.errors import ExplorerError
    from explorer.features.chat import chat
    from explorer.features.compare import compare
    from explorer.features.compare.bisect import bisect
    from explorer.features.compare.hunt import hunt
    from explorer.features.diff import diff
    from explorer.features.embeddings import embedding_map
    from explorer.features.export import export, push
    from explorer.features.fit import fit
    from explorer.features.health import check
    from explorer.features.ids import show
    from explorer.features.lock import lock, verify
    from explorer.features.measure import measure
    from explorer.features.prune import prune
    from explorer.features.report import report
    from explorer.features.side_by_side import side_by_side
    from explorer.features.spacing import spacing
    from explorer.features.trace import trace
    from explorer.features.train import extend, preview_split, train
    from explorer.features.train.sweep import sweep
    from explorer.features.vocabulary import vocabulary
    from explorer.notebook.widget import widget
    from explorer.page.launch import launch
    from explorer.sources.corpora import corpus
    from explorer.sources.tokenizers import load
    from explorer.tokenizer.value import Tokenizer

# Imported on first use, so that a script pays only for the libraries that it needs.
_HOMES = {
    "ExplorerError": "core.errors",
    "Tokenizer": "tokenizer.value",
    "bisect": "features.compare.bisect",
    "chat": "features.chat",
    "check": "features.health",
    "compare": "features.compare",
    "corpus": "sources.corpora",
    "diff": "features.diff",
    "embedding_map": "features.embeddings",
    "export": "features.export",
    "extend": "features.train",
    "fit": "features.fit",
    "hunt": "features.compare.hunt",
    "launch": "page.launch",
    "load": "sources.tokenizers",
    "lock": "features.lock",
    "measure": "features.measure",
    "preview_split": "features.train",
    "prune": "features.prune",
    "push": "features.export",
    "report": "features.report",
    "show": "features.ids",
    "side_by_side": "features.side_by_side",
    "spacing": "features.spacing",
    "sweep": "features.train.sweep",
    "trace": "features.trace",
    "train": "features.train",
    "verify": "features.lock",
    "vocabulary": "features.vocabulary",
    "widget": "notebook.widget",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    import_module("explorer.probing.view")  # any tokenizer can give an encoding, which that module draws
    return getattr(import_module(f"explorer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
