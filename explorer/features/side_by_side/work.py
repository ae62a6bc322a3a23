"""Several tokenizers on one text, lined up by the characters that their tokens cover."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from rapidfuzz.distance import Levenshtein

from explorer.core.encodings import Token
from explorer.core.tables import Tabular
from explorer.core.validation import checked_text
from explorer.engines.protocol import LocateTokens
from explorer.features.side_by_side.view import Row, Stretch, side_by_side_html, side_by_side_text
from explorer.features.trace.stages import token_of, token_pieces
from explorer.render.encodings import Look
from explorer.sources.naming import named_tokenizers
from explorer.tokenizer.value import Tokenizer, client, reference_engine

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class SideBySide(Tabular):
    text: str
    _rows: list[Row]
    _stretches: list[Stretch]

    @property
    def ids(self) -> dict[str, list[int]]:
        """By tokenizer, without automatically added special tokens."""
        return {row.name: [token.id for piece in row.pieces for token in piece.tokens] for row in self._rows}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each token. Those with the same start and end stand in one column of the picture."""
        import pandas as pd

        rows = [
            (stretch.start, stretch.end, stretch.text, row.name, token.id, token.text, token.raw)
            for stretch in self._stretches
            for row, cell in zip(self._rows, stretch.cells, strict=True)
            for piece in cell
            for token in piece.tokens
        ]
        return pd.DataFrame(rows, columns=["start", "end", "text", "tokenizer", "id", "token", "raw"])

    def html(self, *, raw: bool = False, ids: bool = False, width: int = 100) -> str:
        return side_by_side_html(self._rows, self._stretches, Look(raw=raw, ids=ids, width=width))

    def _repr_html_(self) -> str:
        return self.html()

    def __repr__(self) -> str:
        return side_by_side_text(self._rows, self._stretches, Look())


def side_by_side(tokenizers: Any, text: str) -> SideBySide:
    """Encode one text with each of several tokenizers, given as a list or as a dict by name."""
    checked_text(text)
    rows = [_row(name, tokenizer, text) for name, tokenizer in named_tokenizers(tokenizers).items()]
    return SideBySide(text, rows, _stretches(text, rows))


def _row(name: str, tokenizer: Tokenizer, text: str) -> Row:
    reply = client(tokenizer).ask(LocateTokens(text))
    tokens = [token_of(reply.table, token_id) for token_id in reply.ids]
    versions = (f"{library} {version}" for library, version in reply.table.description.versions.items())
    provenance = f"{reference_engine(tokenizer).name} ({', '.join(versions)})"
    return Row(name, token_pieces(tokens, reply.offsets or _likely_spans(tokens, text)), reply.intact, provenance)


def _likely_spans(tokens: list[Token], text: str) -> list[tuple[int, int]]:
    """For a tokenizer written in Python, which gives no offsets: match the tokens' text with the text."""
    texts = ["�" if token.kind == "unknown" else token.text for token in tokens]
    place = [0] * (sum(map(len, texts)) + 1)
    for _, start, end, other_start, other_end in Levenshtein.opcodes("".join(texts), text).as_list():
        for at in range(start, end):
            place[at + 1] = min(other_start + at - start + 1, other_end)
    ends = [place[at] for at in accumulate(map(len, texts))]
    return list(zip([0, *ends], ends, strict=False))


def _stretches(text: str, rows: list[Row]) -> list[Stretch]:
    """The text, cut wherever a token ends and no tokenizer has one that runs across."""
    pieces = [piece for row in rows for piece in row.pieces]
    crossed = {at for piece in pieces for at in range(piece.start + 1, piece.end)}
    ends = sorted(({piece.end for piece in pieces} | {len(text)}) - crossed - {0})
    stretches = [
        Stretch(start, end, text[start:end], [[] for _ in rows])
        for start, end in zip([0, *ends], ends or [0], strict=False)
    ]
    for number, row in enumerate(rows):
        at = 0
        for piece in row.pieces:
            at = max(at, bisect_left(ends, piece.end))
            stretches[at].cells[number].append(piece)
    return stretches
