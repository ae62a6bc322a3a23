"""Every health check. A new one is one function in one of these files.

Repairs are made from the lowest `order`. Each writes all files anew, so a check that reads the old files comes early.
"""

from explorer.features.health.checks.rules import (  # noqa: F401 - each registers its rules
    added_tokens,
    chat_template,
    conflicts,
    coverage,
    decoding,
    folder,
    load_warnings,
    model_files,
    ordinary_pieces,
    releases,
    renaming,
    special_tokens,
    weights,
)
