"""What the caller and its training process say to each other, and what they both mean by a script."""

from dataclasses import dataclass, field
from functools import cache

from explorer.core.encodings import Json

END = b"\xff"  # ends a document or a word: no UTF-8 text holds this byte
END_CHARACTER = END.decode(errors="surrogateescape")
RARE = 10  # uses, below which a model cannot learn a token
INHERITED = "Zinh"  # of a combining mark, which goes with the character before it
_COUNTS_AS = {"Hira": "Hani", "Kana": "Hani", "Zzzz": "Zyyy"}  # Japanese is one script, and the unassigned are common


@dataclass(frozen=True)
class Rules:
    """Says where no token is learned, although the pre-tokenizer does not cut there, as SentencePiece does."""

    scripts_apart: bool = False
    digits: int | None = None  # the most in a token, which then holds nothing else
    split_regex: str | None = None


@dataclass(frozen=True)
class TrainingRequest:
    """The first message. Each corpus follows as blocks of documents between ENDs, and then an empty block.

    There is one for each weight. Then, in the same form, come the documents to withhold from each, which may be none.
    """

    normalizer: Json | None
    pre_tokenizer: Json | None
    model: Json  # its settings; its vocabulary counts only when `extend` is set
    sizes: list[int]  # one model is learned for each, smallest first
    memory: int  # bytes that the training process may use
    capacity: int  # bytes of distinct words that fit in them
    reserved: list[str] = field(default_factory=list)  # these take the first ids
    extend: bool = False
    min_frequency: int = 1
    max_token_length: int | None = None
    weights: list[float] = field(default_factory=lambda: [1])
    rules: Rules = field(default_factory=Rules)


@dataclass(frozen=True)
class RareTokens:
    """The learned tokens that the corpus uses fewer than RARE times."""

    count: int
    learned: int
    examples: list[str]  # as the vocabulary spells them
    size: int  # of the vocabulary
    stops_at: int | None  # the size past which every further token is rare, if this vocabulary is larger

    @property
    def share(self) -> float:
        return self.count / max(self.learned, 1)


@dataclass(frozen=True)
class Learned:
    """The models of one training. One comes for all documents, one more if any were withheld, and then None."""

    models: list[Json]
    words: int  # the distinct ones that were trained on
    share_kept: float  # of all distinct words
    rare: list[RareTokens] = field(default_factory=list)  # for each model that learned from all documents


@cache
def script_of(character: str) -> str:
    """Returns a character's script as SentencePiece sees it, by its ISO 15924 code. Digits have the common one.

    >>> [script_of(character) for character in "aя字かー7."]
    ['Latn', 'Cyrl', 'Hani', 'Hani', 'Hani', 'Zyyy', 'Zyyy']
    """
    from fontTools.unicodedata import script  # slow to import, and most trainings do without it

    code = "Kana" if character == "ー" else script(character)
    return _COUNTS_AS.get(code, code)
