"""What the caller and its training process say to each other."""

from dataclasses import dataclass, field

from explorer.core.encodings import Json

END = b"\xff"  # ends a document or a word: no UTF-8 text holds this byte


@dataclass(frozen=True)
class TrainingRequest:
    """Sent first. Then come blocks of documents, each document between two ENDs, and then the end."""

    normalizer: Json | None
    pre_tokenizer: Json | None
    model: Json  # its settings; its vocabulary counts only when `extend` is set
    sizes: list[int]  # one model is learned for each, smallest first
    memory: int  # bytes that the training process may use
    reserved: list[str] = field(default_factory=list)  # these take the first ids
    extend: bool = False
    min_frequency: int = 1
    max_token_length: int | None = None


@dataclass(frozen=True)
class Learned:
    """Sent last, after any number of progress steps."""

    models: list[Json]
    words: int  # the distinct ones that were trained on
    share_kept: float  # of all distinct words
