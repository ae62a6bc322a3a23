"""The rows of a model's embeddings under another tokenizer."""

from explorer.features.embeddings.map_file import exported_map, model_size_of, rebuilding_snippet, stored_map, with_map
from explorer.features.embeddings.model_fit import HOW_TO_FIT, why_unfit
from explorer.features.embeddings.result import advice_on_rows
from explorer.features.embeddings.view import rebuilding_html
from explorer.features.embeddings.work import embedding_map

__all__ = [
    "HOW_TO_FIT",
    "advice_on_rows",
    "embedding_map",
    "exported_map",
    "model_size_of",
    "rebuilding_html",
    "rebuilding_snippet",
    "stored_map",
    "why_unfit",
    "with_map",
]
