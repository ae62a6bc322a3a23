"""Every known cause. A new one is one function in one of these files.

Where one experiment would confirm two causes, the one with the lower `order` is named.
"""

from explorer.features.compare.causes.rules import (  # noqa: F401 - each registers its rules
    added_tokens,
    calls,
    decoding,
    files,
    libraries,
    llama_cpp,
    load_options,
    models,
    pipelines,
    prompts,
    special_tokens,
    swap_kinds,
    transformers_js,
    word_marks,
)
