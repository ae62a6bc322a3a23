"""A tokenizer as files that are proven to load, on a disk or on the Hub."""

from explorer.features.export.card import fitted_model_card, model_card
from explorer.features.export.draft import draft_for_fitted_model
from explorer.features.export.proof.result import Proof
from explorer.features.export.pushing import TokenizerExists, push
from explorer.features.export.result import Export, Pushed
from explorer.features.export.snippets import loading_snippets
from explorer.features.export.view import confirm_html, download_html, export_html, pushed_html
from explorer.features.export.work import export
from explorer.features.export.writing import Destination, write_folder

__all__ = [
    "Destination",
    "Export",
    "Proof",
    "Pushed",
    "TokenizerExists",
    "confirm_html",
    "download_html",
    "draft_for_fitted_model",
    "export",
    "export_html",
    "fitted_model_card",
    "loading_snippets",
    "model_card",
    "push",
    "pushed_html",
    "write_folder",
]
