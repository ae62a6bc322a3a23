"""Train, compare, explain and export Hugging Face tokenizers.

The names listed here are the public API; every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explorer.core.errors import ExplorerError
    from explorer.features.chat.work import chat
    from explorer.features.compare.bisect.work import bisect
    from explorer.features.compare.hunt.work import hunt
    from explorer.features.compare.work import compare
    from explorer.features.diff.work import diff
    from explorer.features.embeddings.work import embedding_map
    from explorer.features.export.export import export
    from explorer.features.export.push import push
    from explorer.features.health.work import check
    from explorer.features.ids.work import show
    from explorer.features.measure.work import measure
    from explorer.features.prune.work import prune
    from explorer.features.side_by_side.work import side_by_side
    from explorer.features.spacing.work import spacing
    from explorer.features.trace.work import trace
    from explorer.features.train.extend import extend
    from explorer.features.train.sweep.work import sweep
    from explorer.features.train.train import preview_split, train
    from explorer.features.vocabulary.work import vocabulary
    from explorer.notebook.widget import widget
    from explorer.page.launch import launch
    from explorer.sources.corpora import corpus
    from explorer.sources.tokenizers import load
    from explorer.tokenizer.value import Tokenizer

# Imported on first use, so that a script pays only for the libraries that it needs.
_HOMES = {
    "ExplorerError": "core.errors",
    "Tokenizer": "tokenizer.value",
    "bisect": "features.compare.bisect.work",
    "chat": "features.chat.work",
    "check": "features.health.work",
    "compare": "features.compare.work",
    "corpus": "sources.corpora",
    "diff": "features.diff.work",
    "embedding_map": "features.embeddings.work",
    "export": "features.export.export",
    "extend": "features.train.extend",
    "hunt": "features.compare.hunt.work",
    "launch": "page.launch",
    "load": "sources.tokenizers",
    "measure": "features.measure.work",
    "preview_split": "features.train.train",
    "prune": "features.prune.work",
    "push": "features.export.push",
    "show": "features.ids.work",
    "side_by_side": "features.side_by_side.work",
    "spacing": "features.spacing.work",
    "sweep": "features.train.sweep.work",
    "trace": "features.trace.work",
    "train": "features.train.train",
    "vocabulary": "features.vocabulary.work",
    "widget": "notebook.widget",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module(f"explorer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
