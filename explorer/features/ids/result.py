"""A row of ids, read."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from explorer.core.display import Displayed
from explorer.core.encodings import Json, Token, read_token
from explorer.core.rows import IGNORED
from explorer.core.tables import Tabular
from explorer.engines.protocol import TokenTable
from explorer.probing.findings import Finding
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.special_ids import automatic_start, role_id
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class DecodedRow(Displayed, Tabular):
    tokenizer: Tokenizer
    ids: list[int]
    labels: list[int] | None
    attention_mask: list[int] | None
    text: str  # of the ids that have a token
    stream: list[str]  # one piece for each id
    id_by_id: list[str]
    table: TokenTable
    findings: list[Finding] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.findings))

    @cached_property
    def pieces(self) -> list[Token]:
        return list(map(cache(self._piece), self.ids))

    def _piece(self, token_id: int) -> Token:
        table = self.table
        if token_id not in table.raws:
            return Token(token_id, f"<id:{token_id}>", f"<id:{token_id}>".encode(), "unknown")
        return read_token(token_id, table.raws[token_id], table.description.spelling, table.registered)

    @cached_property
    def labels_are_shifted(self) -> bool:
        """Each label is the next id, and not its own."""
        labelled = [(at, label) for at, label in enumerate((self.labels or [])[:-1]) if label != IGNORED]
        are_own = all(label == self.ids[at] for at, label in labelled)
        return not are_own and all(label == self.ids[at + 1] for at, label in labelled)

    @cached_property
    def is_masked(self) -> list[bool]:
        """For each id, whether the loss leaves it out. Without labels, none is."""
        if self.labels is None:
            return [False] * len(self.ids)
        labels = [IGNORED, *self.labels[:-1]] if self.labels_are_shifted else self.labels
        return [label == IGNORED for label in labels]

    @cached_property
    def is_padding(self) -> list[bool]:
        """Marks the padding: by the attention mask, or else the runs of the padding or end token at the ends."""
        if self.attention_mask is not None:
            return [not attended for attended in self.attention_mask]
        end, pad = role_id(self.tokenizer, "eos_token"), role_id(self.tokenizer, "pad_token")
        pad = end if pad is None else pad
        before, after = (len(list(takewhile(lambda each: each == pad, side))) for side in (self.ids, self.ids[::-1]))
        # Where the padding token has another role too, the one next to the text plays that.
        if pad in automatic_start(self.tokenizer):
            before -= 1
        if pad == end:
            after -= 1
        return [at < before or at >= len(self.ids) - after for at in range(len(self.ids))]

    @property
    def snippet(self) -> str:
        named = {"labels": self.labels, "attention_mask": self.attention_mask}
        given = {name: values for name, values in named.items() if values is not None}
        return explorer_code(self.tokenizer, "show", {"input_ids": self.ids, **given} if given else self.ids)

    def to_dict(self) -> Json:
        return {name: getattr(self, name) for name in ("text", "ids", "labels", "stream", "id_by_id", "warnings")}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {"id": self.ids, "token": [piece.raw for piece in self.pieces], "label": self.labels}
        return pd.DataFrame(columns | {"padding": self.is_padding, "stream": self.stream, "id_by_id": self.id_by_id})
