"""Several tokenizers or corpora, each under a name of its own."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from explorer.core.errors import ExplorerError
from explorer.sources.tokenizers import load
from explorer.tokenizer.value import Tokenizer

T = TypeVar("T")


def distinct(pairs: Iterable[tuple[object, T]]) -> dict[str, T]:
    """[('a', x), ('a', y)] -> {'a': x, 'a (2)': y}"""
    named: dict[str, T] = {}
    for wanted, value in pairs:
        name, number = str(wanted), 1
        while name in named:
            number += 1
            name = f"{wanted} ({number})"
        named[name] = value
    return named


def named_tokenizers(tokenizers: Any) -> dict[str, Tokenizer]:
    """From a dict, a list or a single one of whatever `load` takes."""
    if isinstance(tokenizers, Mapping):
        named = distinct((name, load(source)) for name, source in tokenizers.items())
    else:
        sources = tokenizers if isinstance(tokenizers, list | tuple) else [tokenizers]
        named = distinct((tokenizer.name, tokenizer) for tokenizer in map(load, sources))
    if not named:
        raise ExplorerError("Give at least one tokenizer, as in {'mine': mine, 'gpt2': 'gpt2'}.")
    return named


def named_corpora(corpora: Any) -> dict[str, Any]:
    """From a dict of corpora, or a single one."""
    if not isinstance(corpora, Mapping):
        return {(Path(corpora).name if isinstance(corpora, str | os.PathLike) else "") or "corpus": corpora}
    if not corpora:
        raise ExplorerError("Give at least one corpus, as in {'news': 'news.txt'}.")
    return distinct(corpora.items())
