"""Streamed readers: anything people keep text in, as documents."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def documents(corpus: Any, *, column: str | None = None, encoding: str = "utf-8") -> Iterator[str]:
    if isinstance(corpus, str | os.PathLike):
        with Path(corpus).open(encoding=encoding) as lines:
            yield from filter(None, (line.rstrip("\n") for line in lines))
        return
    for item in corpus:
        yield from [item] if isinstance(item, str) else item
