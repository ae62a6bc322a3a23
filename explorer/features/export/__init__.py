"""A tokenizer as files that are proven to load, on a disk or on the Hub."""

from explorer.features.export.proof.result import Proof
from explorer.features.export.pushing import TokenizerExists, push
from explorer.features.export.result import Export, Pushed
from explorer.features.export.snippets import loading_snippets
from explorer.features.export.view import confirm_html, download_html, export_html, pushed_html
from explorer.features.export.work import export
from explorer.features.export.writing import Destination

__all__ = [
    "Destination",
    "Export",
    "Proof",
    "Pushed",
    "TokenizerExists",
    "confirm_html",
    "download_html",
    "export",
    "export_html",
    "loading_snippets",
    "push",
    "pushed_html",
]
