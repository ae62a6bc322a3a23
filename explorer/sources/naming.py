"""Several tokenizers or corpora, each under a name of its own."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from explorer.core.errors import ExplorerError
from explorer.core.wording import distinct, for_python
from explorer.sources.corpora.options import WithReading
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer

SeveralTokenizers = Mapping[str, TokenizerSource] | Sequence[TokenizerSource] | TokenizerSource


def named_tokenizers(tokenizers: SeveralTokenizers) -> tuple[dict[str, Tokenizer], dict[str, ExplorerError]]:
    """Loads a dict, a list or one of whatever `load` takes. Returns them by name, and why any did not load."""
    if isinstance(tokenizers, Mapping):
        named = distinct((name, _loaded(source)) for name, source in tokenizers.items())
    else:
        sources = tokenizers if isinstance(tokenizers, list | tuple) else [cast(TokenizerSource, tokenizers)]
        named = distinct(map(_under_its_own_name, sources))
    if not named:
        example = for_python(", as in {'mine': mine, 'gpt2': 'gpt2'}")
        raise ExplorerError(f"Give at least one tokenizer{example}.")
    loaded = {name: each for name, each in named.items() if isinstance(each, Tokenizer)}
    failures = {name: each for name, each in named.items() if isinstance(each, ExplorerError)}
    if not loaded:
        raise all_failed(failures)
    return loaded, failures


def all_failed(failures: Mapping[str, ExplorerError]) -> ExplorerError:
    """Returns the error for when no tokenizer is left to show."""
    return ExplorerError("\n".join(failure_lines(failures)))


def failure_lines(failures: Mapping[str, ExplorerError]) -> list[str]:
    return [f"{name} gave no answer. {error}" for name, error in failures.items()]


def _loaded(source: TokenizerSource) -> Tokenizer | ExplorerError:
    try:
        return load(source)
    except ExplorerError as error:
        return error


def _under_its_own_name(source: TokenizerSource) -> tuple[object, Tokenizer | ExplorerError]:
    loaded = _loaded(source)
    if isinstance(loaded, Tokenizer):
        return loaded.name, loaded
    return source if isinstance(source, str | os.PathLike) else type(source).__name__, loaded


def named_corpora(corpora: Mapping[str, CorpusSource] | CorpusSource) -> dict[str, CorpusSource]:
    """Returns a dict of corpora, or a single one, by name."""
    if not isinstance(corpora, Mapping):
        source = corpora.source if isinstance(corpora, WithReading) else corpora
        file_name = Path(source).name if isinstance(source, str | os.PathLike) else ""
        return {file_name or "corpus": corpora}
    if not corpora:
        raise ExplorerError("Give at least one corpus, as in {'news': 'news.txt'}.")
    return distinct(corpora.items())
