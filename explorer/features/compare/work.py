"""Encode one input with several engines."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Sequence

from explorer.core.encodings import Json
from explorer.core.inputs import Input, checked_input
from explorer.engines.parallel import on_each
from explorer.engines.table import EngineNames, engine_names
from explorer.features.compare.result import Comparison
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import Tokenizer, client


def compare(
    tokenizer: TokenizerSource,
    text: str | Sequence[str] | Sequence[Json],
    engines: EngineNames = None,
    add_special_tokens: bool = True,
    pair: str | Sequence[str] | None = None,
    max_length: int | None = None,
    *,
    tools: Sequence[Json] | None = None,
    add_generation_prompt: bool = False,
    variables: Json | None = None,
) -> Comparison:
    """Encode `text` with each engine, and explain where they differ. The engines are slow and fast by default.

    `text` may also be a list of words or of messages. `pair` is a second text, and `max_length` truncates.
    `tools`, `add_generation_prompt` and `variables` go to the template of a conversation.

    The result's `agree` says whether the ids are equal, and `differences` names every aspect that is not. `ok` also
    needs a pair model's type ids to be equal, and `max_length` to be kept. It has the `encodings` and `failures` by
    engine, and the `causes`, each with its `fix`.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260).with_options(add_prefix_space=True)
    >>> result = explorer.compare(tok, "low", engines=["file", "fast"])
    >>> result.agree, result.encodings["file"].tokens, result.encodings["fast"].tokens
    (False, ['low'], ['Ġlow'])
    >>> [cause.kind for cause in result.causes]
    ['library-reads-no-options']
    """
    names = engine_names(engines)
    for_template = {"tools": tools, "add_generation_prompt": add_generation_prompt, "variables": variables}
    given = checked_input(text, add_special_tokens, pair, max_length, **for_template)
    return compare_input(load(tokenizer), given, names)


def compare_input(tokenizer: Tokenizer, given: Input, engines: EngineNames = None) -> Comparison:
    names = engine_names(engines)
    encodings, failures = on_each(names, lambda name: client(tokenizer, name).encode_one(given))
    return Comparison(tokenizer, given, names, encodings, failures)
