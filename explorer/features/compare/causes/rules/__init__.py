"""Every known cause. A new one is one function in one of these files.

Where one experiment would confirm two causes, the one with the lower `order` is named.
"""

from explorer.features.compare.causes.rules import (
    added_tokens,
    decoding,
    libraries,
    load_options,
    pipelines,
    special_tokens,
)

__all__ = ["added_tokens", "decoding", "libraries", "load_options", "pipelines", "special_tokens"]
