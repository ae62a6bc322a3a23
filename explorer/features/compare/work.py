"""Encode one text with several engines."""

from __future__ import annotations  # so that help() shows the types by their short names

from explorer.core.inputs import Input
from explorer.core.validation import checked_text
from explorer.engines.parallel import on_each
from explorer.engines.table import EngineNames, engine_names
from explorer.features.compare.result import Comparison
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import client


def compare(
    tokenizer: TokenizerSource, text: str, engines: EngineNames = None, add_special_tokens: bool = True
) -> Comparison:
    """Encode `text` with each engine, and explain where they differ. The engines are slow and fast by default.

    The result has `agree`, the `encodings` and `failures` by engine, and the `causes`, each with its `fix`.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260).with_options(add_prefix_space=True)
    >>> result = explorer.compare(tok, "low", engines=["file", "fast"])
    >>> result.agree, result.encodings["file"].tokens, result.encodings["fast"].tokens
    (False, ['low'], ['Ġlow'])
    >>> [cause.kind for cause in result.causes]
    ['library-reads-no-options']
    """
    names = engine_names(engines)
    given = Input(checked_text(text), add_special_tokens=bool(add_special_tokens))
    loaded = load(tokenizer)
    encodings, failures = on_each(names, lambda name: client(loaded, name).encode([given])[0])
    return Comparison(loaded, given, names, encodings, failures)
