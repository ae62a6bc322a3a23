"""What each stage of a tokenizer made of one text."""

from dataclasses import dataclass, field
from typing import Literal

from explorer.core.chips import Chip
from explorer.core.display import Displayed
from explorer.core.encodings import Encoding, Spelling, Token
from explorer.core.errors import ExplorerError
from explorer.core.wording import first_few
from explorer.engines.protocol import ExplainSplit, SplitSteps
from explorer.probing.findings import Finding
from explorer.sources.calls import recorded
from explorer.tokenizer.value import Tokenizer, client

# A prefixed word starts with a space that the pre-tokenizer invented.
Mark = Literal["kept", "changed", "lost", "invented", "word", "prefixed word", "token"]


@dataclass(frozen=True)
class Piece:
    """Part of a stage's output, and the characters of the text that it came from."""

    text: str
    start: int
    end: int
    mark: Mark = "kept"
    was: str = ""  # if changed
    raw: str = ""  # of a word, as the model gets it
    tokens: tuple[Token, ...] = ()

    @property
    def chip(self) -> Chip:
        return Chip(self.tokens, self.text, self.tokens[0].kind)


@dataclass(frozen=True)
class Stage:
    name: str
    steps: str  # the library's names for what ran
    rows: list[list[Piece]]  # two for a pair of texts
    summary: str = ""

    @property
    def output(self) -> list[str]:
        """Returns what the stage hands on: raw tokens, raw words, and runs of text."""
        output: list[str] = []
        for row in self.rows:
            follows_text = False
            for piece in row:
                if piece.mark == "lost":
                    continue
                if piece.tokens:
                    output += [token.raw for token in piece.tokens]
                elif piece.raw:
                    output.append(piece.raw)
                elif follows_text:
                    output[-1] += piece.text
                else:
                    output.append(piece.text)
                follows_text = not (piece.tokens or piece.raw)
        return output


@dataclass(frozen=True)
class Word:
    text: str
    raw: str  # as the model gets it
    typed: str  # as it stood before normalizing, where that is known
    token_count: int


@dataclass(frozen=True, repr=False)
class Split(Displayed, SplitSteps):
    """The steps by which the model split one word, and how to read the pieces in them."""

    spelling: Spelling = field(kw_only=True)


@dataclass(frozen=True, repr=False, eq=False)
class Trace(Displayed):
    text: str  # for a conversation, what the chat template made of it
    pair: str | None
    stages: list[Stage]
    type_ids: list[int]
    findings: list[Finding]
    _encoding: Encoding
    _tokenizer: Tokenizer
    _words: list[Word]

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.findings))

    @property
    def ids(self) -> list[int]:
        return self._encoding.ids

    @property
    def tokens(self) -> list[str]:
        return self._encoding.tokens

    @property
    def decoded(self) -> str:
        return self._encoding.decoded

    @property
    def engine(self) -> str:
        return self._encoding.engine

    @property
    def words(self) -> list[str]:
        """Returns the distinct words that the model was given, which `why` explains."""
        return [word.text for word in self._words]

    @recorded()
    def why(self, word: str | int | None = None) -> Split:
        """Show why a word split as it did: BPE's merges, WordPiece's matches or Unigram's scores.

        Give the word's text, or its index in `words`. The default is the longest word that split.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> split = explorer.trace(tok, "low lower").why("lower")
        >>> split.tokens, split.merges[-1].result
        (['Ġlow', 'e', 'r'], 'Ġlow')
        """
        chosen = _find_word(self._words, word)
        steps = client(self._tokenizer, self.engine).ask(ExplainSplit(chosen.raw))
        return Split(**vars(steps), spelling=self._encoding.spelling)


def _find_word(words: list[Word], wanted: str | int | None) -> Word:
    if not words:
        raise ExplorerError("There is no word to explain: trace some plain text, with a fast engine.")
    if wanted is None:
        return max(words, key=lambda word: (word.text.strip().isalpha(), word.token_count > 1, len(word.text)))
    if isinstance(wanted, int) and -len(words) <= wanted < len(words):
        return words[wanted]
    text = str(wanted)
    for word in words:
        if text in (word.text, word.raw):
            return word
    for word in words:
        if text.strip() in (word.text.strip(), word.typed.strip()):
            return word
    choices = first_few((repr(word.text[:30]) for word in words), 12, ", ")
    raise ExplorerError(f"{wanted!r} is not one of this text's words. Choose from: {choices}")
