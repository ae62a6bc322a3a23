"""Paths as people type them, and that of the built-in corpus."""

import os
from collections.abc import Iterable
from pathlib import Path

from explorer.core.errors import ExplorerError

SAMPLE_CORPUS = Path(__file__).parents[1] / "samples" / "corpus.txt"  # model-written English


def user_path(typed: str | os.PathLike[str]) -> Path:
    """With a leading ~ expanded. One that names no user stays, so that the path is simply not found.

    >>> user_path("~nobody-has-this-name/a").parts
    ('~nobody-has-this-name', 'a')
    """
    return Path(os.path.expanduser(os.fsdecode(typed)))  # noqa: PTH111 - Path.expanduser raises on such a one


def uploaded(paths: Iterable[str]) -> list[Path]:
    """A browser names these, and a folder or a pattern would reach other visitors' uploads."""
    files = list(map(Path, paths))
    if gone := [file.name for file in files if not os.path.isfile(file)]:  # noqa: PTH113 (this never raises)
        raise ExplorerError(f"The upload {gone[0][:200]} is no longer there. Upload it again.")
    return files
