"""What several tokenizers made of one text, lined up by the characters that their tokens cover."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from explorer.core.display import Displayed
from explorer.core.encodings import Token
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.features.trace import Piece

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Tokenization:
    """What one tokenizer made of the text."""

    name: str
    pieces: list[Piece]
    intact: bool  # its ids decode to exactly the text
    provenance: str

    @property
    def tokens(self) -> list[Token]:
        return [token for piece in self.pieces for token in piece.tokens]


@dataclass(frozen=True)
class Segment:
    """A part of the text that no token runs into or out of. It is drawn as one column."""

    start: int
    end: int
    text: str
    cells: list[list[Piece]]  # one for each tokenizer


@dataclass(frozen=True, repr=False, eq=False)
class SideBySide(Displayed, Tabular):
    text: str
    _tokenizations: list[Tokenization]
    _segments: list[Segment]
    failures: dict[str, ExplorerError]  # of the tokenizers that are left out

    @property
    def ids(self) -> dict[str, list[int]]:
        """Returns each tokenizer's ids, without automatically added special tokens."""
        return {each.name: [token.id for token in each.tokens] for each in self._tokenizations}

    def to_frame(self) -> "pd.DataFrame":
        """Returns a row for each token. Those with the same start and end stand in one column of the picture.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> explorer.side_by_side({"mine": tok}, "low low").to_frame()[["start", "end", "tokenizer", "raw"]]
           start  end tokenizer   raw
        0      0    3      mine   low
        1      3    7      mine  Ġlow
        """
        import pandas as pd

        rows = []
        for segment in self._segments:
            for tokenization, cell in zip(self._tokenizations, segment.cells, strict=True):
                place = (segment.start, segment.end, segment.text, tokenization.name)
                for piece in cell:
                    rows += [(*place, token.id, token.text, token.raw) for token in piece.tokens]
        return pd.DataFrame(rows, columns=["start", "end", "text", "tokenizer", "id", "token", "raw"])
