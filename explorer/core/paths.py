"""Paths as people type them."""

import os
from pathlib import Path


def user_path(typed: str | os.PathLike[str]) -> Path:
    """With a leading ~ expanded. One that names no user stays, so that the path is simply not found.

    >>> user_path("~nobody-has-this-name/a").parts
    ('~nobody-has-this-name', 'a')
    """
    return Path(os.path.expanduser(os.fsdecode(typed)))  # noqa: PTH111 - Path.expanduser raises on such a one
