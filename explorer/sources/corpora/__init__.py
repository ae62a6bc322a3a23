"""Streamed readers: anything that people keep text in, as documents."""

from collections.abc import Iterator
from typing import Any

from explorer.sources.corpora.reading import Corpus

__all__ = ["Corpus", "documents"]


def documents(
    corpus: Any, *, column: str | None = None, encoding: str = "utf-8", document: str = "line"
) -> Iterator[str]:
    """Each document of a corpus. One of over 200,000 characters comes in parts, cut before a space."""
    for batch in Corpus(corpus, column=column, encoding=encoding, document=document).batches():
        yield from batch
