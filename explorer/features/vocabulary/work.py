"""What is in a vocabulary, and how two differ."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.core.validation import checked_text
from explorer.features.measure.tally import tally
from explorer.features.vocabulary.entries import KINDS, SCRIPTS, entries, unreachable
from explorer.features.vocabulary.view import Listing, overlap_html, overlap_text, vocabulary_html, vocabulary_text
from explorer.sources.corpora import Corpus
from explorer.sources.naming import distinct, named_corpora
from explorer.sources.tokenizers import load
from explorer.tokenizer.value import Tokenizer, profile_of

if TYPE_CHECKING:
    import pandas as pd

ORDERS = ("id", "count", "length", "text")
_DRAWN_AS = str.maketrans("␣↵⇥␍⍽", " \n\t\r\xa0")


@dataclass(frozen=True, repr=False, eq=False)
class Vocabulary(Tabular):
    """A tokenizer's entries, or some of them. Each way of narrowing it gives another Vocabulary."""

    _tokenizer: Tokenizer
    _table: "pd.DataFrame"
    _notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self._table)

    def to_frame(self) -> "pd.DataFrame":
        """id, text, raw, kind, script and length; `count` with a corpus, and `reason` if unreachable."""
        return self._table.reset_index(drop=True)

    def search(
        self,
        text: str = "",
        *,
        id: int | range | None = None,
        kind: str | None = None,
        script: str | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        order: str | None = None,
    ) -> "Vocabulary":
        """The entries that meet every condition. `text` is found in either form and in any letter case.

        `order` is 'id', 'text', or 'count' or 'length' with the greatest first. Without it, the closest
        matches lead.
        """
        table = self._table
        if id is not None:
            table = table[table["id"].isin(_ids(id, table))]
        if kind is not None:
            table = table[table["kind"] == _one_of(kind, list(KINDS), "kind")]
        if script is not None:
            table = table[table["script"].isin(self._scripts_with(script))]
        if min_length is not None:
            table = table[table["length"] >= _whole(min_length, "min_length")]
        if max_length is not None:
            table = table[table["length"] <= _whole(max_length, "max_length")]
        if checked_text(text):
            table = _matching(table, text)
        if order is not None:
            order = _one_of(order, list(ORDERS), "order")
            if order == "count":
                self._need_counts()
            table = table.sort_values(order, ascending=order in ("id", "text"), kind="stable")
        return replace(self, _table=table)

    def partial(self) -> "Vocabulary":
        """The entries of several bytes that are not whole characters."""
        return self.search(kind="partial")

    def unreachable(self) -> "Vocabulary":
        """The entries that no text is encoded to, each with the reason."""
        reasons = self._table["id"].map(unreachable(self._tokenizer))
        return replace(self, _table=self._table.assign(reason=reasons)[reasons.notna()])

    def unused(self) -> "Vocabulary":
        """The entries that the corpus never needed."""
        self._need_counts()
        return replace(self, _table=self._table[self._table["count"] == 0])

    def compare(self, other: Any) -> "Overlap":
        """What this shares with another vocabulary or tokenizer, what only one has, and which ids moved."""
        theirs = other if isinstance(other, Vocabulary) else vocabulary(other)
        first, second = distinct((side._tokenizer.name, None) for side in (self, theirs))
        by_text = profile_of(self._tokenizer).spelling != profile_of(theirs._tokenizer).spelling
        both = self._keyed(by_text).merge(
            theirs._keyed(by_text), how="outer", on=["key", "repeat"], suffixes=("", "_other")
        )
        status = np.select(
            [both["id_other"].isna(), both["id"].isna(), both["id"] == both["id_other"]],
            ["only_first", "only_second", "same_id"],
            "moved",
        )
        table = both.assign(
            text=both["text"].fillna(both["text_other"]), kind=both["kind"].fillna(both["kind_other"]), status=status
        ).astype({"id": "Int64", "id_other": "Int64"})
        columns = ["text", "kind", "status", "id", "id_other", "raw", "raw_other"]
        return Overlap((first, second), table.sort_values(["id", "id_other"])[columns], by_text)

    # The rest is for this package's own use.

    def noting(self, note: str) -> "Vocabulary":
        return replace(self, _notes=(*self._notes, note))

    def html(self, page: int = 1, *, buttons: bool = False) -> str:
        return vocabulary_html(self._listing(), page, buttons=buttons)

    def _repr_html_(self) -> str:
        return self.html()

    def __repr__(self) -> str:
        return vocabulary_text(self._listing())

    def _listing(self) -> Listing:
        return Listing(self._tokenizer.name, self._table, len(entries(self._tokenizer)), self._notes)

    def _keyed(self, by_text: bool) -> "pd.DataFrame":
        """With a key that is equal for the same token. Across spellings, 'Ġthe', '▁the' and 'the' are."""
        table = self._table
        key = table["text" if by_text else "raw"]
        spelling = profile_of(self._tokenizer).spelling if by_text else None
        if spelling == "wordpiece":
            key = key.mask((table["kind"] == "plain") & (table["raw"] == key), " " + key)
        elif spelling == "suffix":
            key = key.mask(table["raw"].str.endswith("</w>"), " " + key)
        # 'A' and the fallback byte <0x41> read alike. The ordinary one is matched first.
        keyed = table.assign(key=key).sort_values("kind", key=lambda kinds: kinds == "byte", kind="stable")
        return keyed.assign(repeat=keyed.groupby("key").cumcount())

    def _scripts_with(self, script: str) -> list[str]:
        present = entries(self._tokenizer)["script"].unique().tolist()
        wanted = _one_of(script, [*SCRIPTS, *present], "script", such_as=scripts(self._tokenizer)[:8])
        return [name for name in present if wanted in (name, *name.split("+"))]

    def _need_counts(self) -> None:
        if "count" not in self._table:
            raise ExplorerError("That needs a corpus to count in, as in vocabulary(tok, 'corpus.txt').")


@dataclass(frozen=True, repr=False, eq=False)
class Overlap(Tabular):
    names: tuple[str, str]
    _table: "pd.DataFrame"
    _by_text: bool

    def to_frame(self) -> "pd.DataFrame":
        """A row for each token of either, whose `status` is same_id, moved, only_first or only_second."""
        return self._table.reset_index(drop=True)

    def __repr__(self) -> str:
        return overlap_text(self.names, self._table, self._by_text)

    def _repr_html_(self) -> str:
        return overlap_html(self.names, self._table, self._by_text)


def vocabulary(
    tokenizer: Any, corpus: Any = None, *, column: str | None = None, encoding: str = "utf-8", document: str = "line"
) -> Vocabulary:
    """Every entry of a tokenizer's vocabulary and, given a corpus, how often each is used there."""
    tokenizer = load(tokenizer)
    table = entries(tokenizer)
    if corpus is None:
        return Vocabulary(tokenizer, table)
    name = "corpus" if hasattr(corpus, "keys") else next(iter(named_corpora(corpus)))
    found = tally({"": tokenizer}, {name: Corpus(corpus, column=column, encoding=encoding, document=document)})
    counts = found.by_pair["", name].counts
    ids = table["id"].to_numpy()
    table = table.assign(count=np.pad(counts, (0, ids.max(initial=0) + 1))[ids])
    counted = f"Counted in {name}: {counts.sum():,} tokens, without automatically added special tokens."
    return Vocabulary(tokenizer, table, (counted, *found.notes))


def scripts(tokenizer: Tokenizer) -> list[str]:
    """Those in its vocabulary, the commonest first."""
    mixes = entries(tokenizer)["script"].value_counts().index
    return list(dict.fromkeys(script for mix in mixes for script in mix.split("+")))


def _matching(table: "pd.DataFrame", text: str) -> "pd.DataFrame":
    typed = text.translate(_DRAWN_AS)

    def has(column: str, part: str) -> "pd.Series[bool]":
        return table[column].str.contains(part, case=False, regex=False)

    # In a byte-level vocabulary the raw 'é' is a piece of some other character, so case matters there.
    found = table[has("text", typed) | has("text", text) | table["raw"].str.contains(text, regex=False)]
    exact = (found["text"] == typed) | (found["raw"] == text)
    return found.iloc[np.lexsort((found["length"], found["text"].str.strip() != typed.strip(), ~exact))]


def _ids(wanted: int | range, table: "pd.DataFrame") -> list[int]:
    if isinstance(wanted, range):
        return [token_id for token_id in table["id"].tolist() if token_id in wanted]
    return [_whole(wanted, "id")]


def _whole(number: object, name: str) -> int:
    if not isinstance(number, int | np.integer):
        raise ExplorerError(f"{name} takes a whole number, not {number!r}.")
    return int(number)


def _one_of(given: str, choices: list[str], noun: str, such_as: list[str] | None = None) -> str:
    for choice in choices:
        if choice.lower() == str(given).strip().lower():
            return choice
    raise ExplorerError(f"There is no {noun} {given!r}. Try one of: {', '.join(such_as or choices)}.")
