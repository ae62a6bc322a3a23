"""A row of ids, read, and a batch of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

from explorer.core.display import Displayed
from explorer.core.encodings import Json, Token, read_token
from explorer.core.rows import IGNORED
from explorer.core.tables import Tabular
from explorer.engines.protocol import Decode, DecodedInSteps, DecodeInSteps, FindTokens, TokenTable
from explorer.features.ids.rows import Rows
from explorer.formats.definition import MODEL_CONFIG
from explorer.probing.findings import Finding
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.value import Tokenizer, client, files_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class DecodedRow(Displayed, Tabular):
    tokenizer: Tokenizer
    facts: Rows  # of a block that is this one row
    word_ids: Sequence[int | None] | None = None
    findings: list[Finding] = field(default_factory=list)

    @cached_property
    def ids(self) -> list[int]:
        return self.facts.ids.tolist()

    @cached_property
    def labels(self) -> list[int] | None:
        return None if (labels := self.facts.block.labels) is None else labels.tolist()

    @property
    def attention_mask(self) -> list[int] | None:
        return None if (attended := self.facts.block.attended) is None else attended.astype(int).tolist()

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.findings))

    @cached_property
    def table(self) -> TokenTable:
        return client(self.tokenizer).ask(FindTokens(list(set(self.ids))))

    @cached_property
    def text(self) -> str:
        """Returns the text of the ids that have a token."""
        return client(self.tokenizer).ask(Decode(self._known_ids))

    @cached_property
    def stream(self) -> list[str]:
        """Returns what a correct streaming decoder emits for each id."""
        return self._for_each_id(self._steps.stream)

    @cached_property
    def id_by_id(self) -> list[str]:
        return self._for_each_id(self._steps.id_by_id)

    @cached_property
    def _steps(self) -> DecodedInSteps:
        return client(self.tokenizer).ask(DecodeInSteps(self._known_ids))

    @property
    def _known_ids(self) -> list[int]:
        return [each for each in self.ids if each in self.table.raws]

    def _for_each_id(self, pieces: list[str]) -> list[str]:
        remaining = iter(pieces)
        return [next(remaining) if each in self.table.raws else "" for each in self.ids]

    @cached_property
    def pieces(self) -> list[Token]:
        return list(map(cache(self._piece), self.ids))

    def _piece(self, token_id: int) -> Token:
        table = self.table
        if token_id not in table.raws:
            return Token(token_id, f"<id:{token_id}>", f"<id:{token_id}>".encode(), "unknown")
        return read_token(token_id, table.raws[token_id], table.description.spelling, table.registered)

    @cached_property
    def is_masked(self) -> list[bool]:
        """Tells for each id whether the loss leaves it out. Without labels, none is."""
        return [False] * len(self.ids) if self.labels is None else (~self.facts.learned).tolist()

    @cached_property
    def is_padding(self) -> list[bool]:
        return self.facts.padding.tolist()

    @cached_property
    def words(self) -> list[tuple[list[Token], str]]:
        """Returns the tokens of each word with its classes, for labels of token classification.

        Without word ids, a word is a token that has a class and the tokens after it that have none.
        """
        names = files_of(self.tokenizer).json(MODEL_CONFIG).get("id2label") or {}
        words: list[tuple[list[Token], list[str]]] = []
        for at, (piece, label) in enumerate(zip(self.pieces, self.labels or [], strict=True)):
            if self.word_ids:
                goes_on = at > 0 and self.word_ids[at] is not None and self.word_ids[at] == self.word_ids[at - 1]
            else:
                goes_on = label == IGNORED and piece.kind != "special" and bool(words and words[-1][1])
            if not self.is_padding[at]:
                if not (goes_on and words):
                    words.append(([], []))
                words[-1][0].append(piece)
                words[-1][1].extend([] if label == IGNORED else [str(names.get(str(label), label))])
        return [(pieces, " ".join(dict.fromkeys(classes))) for pieces, classes in words]

    @property
    def as_given(self) -> Json:
        named = {"labels": self.labels, "attention_mask": self.attention_mask, "word_ids": self.word_ids}
        return {"input_ids": self.ids} | {name: values for name, values in named.items() if values is not None}

    @property
    def snippet(self) -> str:
        return explorer_code(self.tokenizer, "show", self.as_given if len(self.as_given) > 1 else self.ids)

    def to_dict(self) -> Json:
        return {name: getattr(self, name) for name in ("text", "ids", "labels", "stream", "id_by_id", "warnings")}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {"id": self.ids, "token": [piece.raw for piece in self.pieces], "label": self.labels}
        return pd.DataFrame(columns | {"padding": self.is_padding, "stream": self.stream, "id_by_id": self.id_by_id})


@dataclass(frozen=True, repr=False)
class DecodedBatch(Displayed, Tabular):
    """Several rows. Each sequence of a packed row counts as one."""

    rows: list[DecodedRow]

    @property
    def warnings(self) -> list[str]:
        return [f"Row {number}: {each}" for number, row in enumerate(self.rows, 1) for each in row.warnings]

    @property
    def snippet(self) -> str:
        return explorer_code(self.rows[0].tokenizer, "show", [row.as_given for row in self.rows])

    def to_dict(self) -> Json:
        return {"rows": [row.to_dict() for row in self.rows], "warnings": self.warnings}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frames = [row.to_frame().assign(row=number) for number, row in enumerate(self.rows, 1)]
        return pd.concat(frames, ignore_index=True)
