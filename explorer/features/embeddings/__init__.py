"""The rows of a model's embeddings under another tokenizer."""

from explorer.features.embeddings.map_file import exported_map, model_size_of, rebuilding_snippet, stored_map, with_map
from explorer.features.embeddings.model_fit import HOW_TO_FIT, counts_positions_from_padding, why_unfit
from explorer.features.embeddings.result import advice_on_rows
from explorer.features.embeddings.rules import find_new_ids, renumber_setting, weigh_pieces
from explorer.features.embeddings.snippet import checksum_of
from explorer.features.embeddings.view import rebuilding_html
from explorer.features.embeddings.work import embedding_map

__all__ = [
    "HOW_TO_FIT",
    "advice_on_rows",
    "checksum_of",
    "counts_positions_from_padding",
    "embedding_map",
    "exported_map",
    "find_new_ids",
    "model_size_of",
    "rebuilding_html",
    "rebuilding_snippet",
    "renumber_setting",
    "stored_map",
    "weigh_pieces",
    "why_unfit",
    "with_map",
]
