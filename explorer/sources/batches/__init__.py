"""Readers of what a trainer feeds a model. Frameworks are recognised by their methods, so none is imported."""

from explorer.sources.batches.blocks import Block, make_blocks
from explorer.sources.batches.frameworks import Feed, open_feed, read_stored_rows
from explorer.sources.batches.items import is_prepared, split_item

__all__ = ["Block", "Feed", "is_prepared", "make_blocks", "open_feed", "read_stored_rows", "split_item"]
