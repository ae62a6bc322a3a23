"""Every health check. A new one is one function in one of these files.

Repairs are made from the lowest `order`. Each writes all files anew, so a check that reads the old files comes early.
"""

from explorer.features.health.checks.rules import (
    added_tokens,
    coverage,
    decoding,
    folder,
    ordinary_pieces,
    releases,
    special_tokens,
)

__all__ = ["added_tokens", "coverage", "decoding", "folder", "ordinary_pieces", "releases", "special_tokens"]
