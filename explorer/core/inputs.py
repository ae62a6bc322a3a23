"""What is given to a tokenizer."""

from explorer.core import limits
from explorer.core.errors import ExplorerError


def checked_text(text: str) -> str:
    if not isinstance(text, str):
        raise ExplorerError(f"The text must be a string, not {type(text).__name__}.")
    limits.TEXT.enforce(len(text), "The text")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ExplorerError(
            f"Character {error.start + 1} is a lone surrogate (U+{ord(text[error.start]):04X}), "
            "which is not text. Remove it, or read the source with the right encoding."
        ) from None
    return text
