"""What to call a tokenizer that was read from disk, and how to write its paths."""

import re
import tempfile
from pathlib import Path

_GENERIC = re.compile(
    r"(tokenizer(_config)?|vocab|merges|encoder|spiece|sentencepiece(\.bpe)?|config|special_tokens_map|added_tokens"
    r"|downloads|desktop|documents|\.*)( \(\d+\))?",
    re.IGNORECASE,
)
# Gradio and the Hub's cache name a folder by a hash, and Python's tempfile by eight random characters.
_MADE_UP = re.compile(r"[0-9a-f]{32,}|tmp[a-z0-9_]{8}")


def telling_name(path: Path) -> str | None:
    """The name of the file or, if that says nothing, of its folder. None if neither does.

    >>> [telling_name(Path(path)) for path in ("/a/legal.json", "/a/legal/vocab.json", "/a/Downloads/vocab (1).json")]
    ['legal', 'legal', None]
    """
    if path.is_dir():
        return path.absolute().name
    if not _GENERIC.fullmatch(path.stem.removesuffix(".model")):  # as in tokenizer.model.v3
        return path.stem
    folder = path.parent  # as it was written: the working folder need have nothing to do with the tokenizer
    if _GENERIC.fullmatch(folder.name) or _MADE_UP.fullmatch(folder.name):
        return None
    return None if folder in (Path.home(), Path(tempfile.gettempdir())) else folder.name


def as_the_user_knows_it(path: Path) -> str:
    """An upload lies in a folder that the user never saw, so only its name is of use to them."""
    is_upload = path.is_file() and _MADE_UP.fullmatch(path.parent.name) and "snapshots" not in path.parts
    return path.name if is_upload else str(path)
