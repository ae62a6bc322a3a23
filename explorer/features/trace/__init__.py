"""How a text became its tokens, stage by stage."""

from explorer.features.trace.result import Piece, Trace
from explorer.features.trace.stages import token_of, token_pieces
from explorer.features.trace.view import trace_html
from explorer.features.trace.work import trace

__all__ = ["Piece", "Trace", "token_of", "token_pieces", "trace", "trace_html"]
