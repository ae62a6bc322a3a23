"""What the caller and its training process say to each other."""

from dataclasses import dataclass, field
from typing import Any

END = b"\xff"  # ends a document or a word: no UTF-8 text holds this byte


@dataclass(frozen=True)
class TrainingRequest:
    """Sent first. Then come blocks of documents, each document between two ENDs, and then the end."""

    normalizer: dict[str, Any] | None
    pre_tokenizer: dict[str, Any] | None
    model: dict[str, Any]  # its settings; its vocabulary counts only when `extend` is set
    sizes: list[int]  # one model is learned for each, smallest first
    memory: int  # bytes that the training process may use
    reserved: list[str] = field(default_factory=list)  # these take the first ids
    extend: bool = False
    min_frequency: int = 1
    max_token_length: int | None = None


@dataclass(frozen=True)
class Learned:
    """Sent last, after any number of progress steps."""

    models: list[dict[str, Any]]
    words: int
    share_kept: float
