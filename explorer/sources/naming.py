"""Several tokenizers or corpora, each under a name of its own."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar, cast

from explorer.core.arguments import for_python
from explorer.core.errors import ExplorerError
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer

T = TypeVar("T")
SeveralTokenizers = Mapping[str, TokenizerSource] | Sequence[TokenizerSource] | TokenizerSource


def distinct(pairs: Iterable[tuple[object, T]]) -> dict[str, T]:
    """
    >>> distinct([("a", 1), ("a", 2)])
    {'a': 1, 'a (2)': 2}
    """
    named: dict[str, T] = {}
    for wanted, value in pairs:
        name, number = str(wanted), 1
        while name in named:
            number += 1
            name = f"{wanted} ({number})"
        named[name] = value
    return named


def named_tokenizers(tokenizers: SeveralTokenizers) -> dict[str, Tokenizer]:
    """From a dict, a list or a single one of whatever `load` takes."""
    if isinstance(tokenizers, Mapping):
        named = distinct((name, load(source)) for name, source in tokenizers.items())
    else:
        sources = tokenizers if isinstance(tokenizers, list | tuple) else [cast(TokenizerSource, tokenizers)]
        named = distinct((tokenizer.name, tokenizer) for tokenizer in map(load, sources))
    if not named:
        example = for_python(", as in {'mine': mine, 'gpt2': 'gpt2'}")
        raise ExplorerError(f"Give at least one tokenizer{example}.")
    return named


def named_corpora(corpora: Mapping[str, CorpusSource] | CorpusSource) -> dict[str, CorpusSource]:
    """From a dict of corpora, or a single one."""
    if not isinstance(corpora, Mapping):
        file_name = Path(corpora).name if isinstance(corpora, str | os.PathLike) else ""
        return {file_name or "corpus": corpora}
    if not corpora:
        raise ExplorerError("Give at least one corpus, as in {'news': 'news.txt'}.")
    return distinct(corpora.items())
