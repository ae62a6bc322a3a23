"""The entries of a vocabulary, and what two vocabularies share."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from explorer.core.display import Displayed
from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.core.tables import Tabular
from explorer.core.wording import distinct, for_python
from explorer.features.vocabulary.entries import (
    KINDS,
    checked_choice,
    checked_integer,
    entries,
    keyed,
    matched,
    unreachable,
    with_ids,
    with_script,
    with_text,
)
from explorer.features.vocabulary.plot import plot_indicators
from explorer.probing.undertrained import CREDIT, THRESHOLD, score_rows
from explorer.sources.calls import recorded
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import Tokenizer, profile_of

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from matplotlib.figure import Figure

_ORDERS = ("id", "count", "length", "text")


@dataclass(frozen=True, repr=False, eq=False)
class Overlap(Displayed, Tabular):
    names: tuple[str, str]
    _table: "pd.DataFrame"
    _by_text: bool  # the two spell tokens differently, so their raw forms could not be compared

    def to_frame(self) -> "pd.DataFrame":
        """Returns a row for each token of either, whose `status` is same_id, moved, only_first or only_second."""
        return self._table.reset_index(drop=True)


@dataclass(frozen=True, repr=False, eq=False)
class Vocabulary(Displayed, Tabular):
    """A tokenizer's entries, or some of them. Each way of narrowing it gives another Vocabulary."""

    _tokenizer: Tokenizer
    _table: "pd.DataFrame"
    _total: int  # the number of entries before any narrowing
    _notes: tuple[str, ...] = ()
    _indicators: "np.ndarray | None" = None  # of all the model's rows, once they have been read

    def __len__(self) -> int:
        return len(self._table)

    def to_frame(self) -> "pd.DataFrame":
        """Returns id, text, raw, kind, script and length, with `count` for a corpus and `reason` if unreachable."""
        return self._table.reset_index(drop=True)

    @recorded()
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
        """Returns the entries that meet every condition. `text` is found in either form and in any letter case.

        `order` is 'id', 'text', or 'count' or 'length' with the greatest first. Without it, the closest
        matches lead.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> explorer.vocabulary(tok).search("LOW", order="length").to_frame()["raw"].tolist()
        ['Ġlow', 'low']
        """
        table = self._table
        if id is not None:
            table = with_ids(table, id)
        if kind is not None:
            table = table[table["kind"] == checked_choice(kind, KINDS, "kind")]
        if script is not None:
            table = with_script(table, script, self._tokenizer)
        if min_length is not None:
            table = table[table["length"] >= checked_integer(min_length, "min_length")]
        if max_length is not None:
            table = table[table["length"] <= checked_integer(max_length, "max_length")]
        if checked_text(text):
            table = with_text(table, text)
        if order is not None:
            order = checked_choice(order, _ORDERS, "order")
            if order == "count":
                self._require_counts()
            table = table.sort_values(order, ascending=order in ("id", "text"), kind="stable")
        return replace(self, _table=table)

    @recorded()
    def partial(self) -> "Vocabulary":
        """Returns the entries of several bytes that are not whole characters.

        One merge joins two of the three bytes of 雨:

        >>> import explorer
        >>> tok = explorer.train(["雨"], vocab_size=258)
        >>> len(explorer.vocabulary(tok).partial())
        1
        """
        return self.search(kind="partial")

    @recorded()
    def unreachable(self) -> "Vocabulary":
        """Returns the entries that no text is encoded to, each with the reason.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260).with_stage("normalizer", {"type": "Lowercase"})
        >>> explorer.vocabulary(tok).unreachable().to_frame().loc[0, ["text", "reason"]].tolist()
        ['A', 'the normalizer changes it']
        """
        reasons = self._table["id"].map(unreachable(self._tokenizer))
        return replace(self, _table=self._table.assign(reason=reasons)[reasons.notna()])

    @recorded()
    def unused(self) -> "Vocabulary":
        """Returns the entries that the corpus never needed.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> len(explorer.vocabulary(tok, ["low"]).unused())
        259
        """
        self._require_counts()
        return replace(self, _table=self._table[self._table["count"] == 0])

    @recorded()
    def undertrained(self) -> "Vocabulary":
        """Returns the entries whose rows the model's training seems never to have reached, the clearest first.

        It reads the embedding rows of the model that lies beside the tokenizer. The `indicator` is 1 for a typical row.
        """
        indicators = score_rows(self._tokenizer) if self._indicators is None else self._indicators
        table = self._table[self._table["id"] < len(indicators)]
        table = table.assign(indicator=indicators[table["id"]].astype(float))
        found = table[table["indicator"] < THRESHOLD].sort_values("indicator", kind="stable").round({"indicator": 4})
        notes = tuple(dict.fromkeys([*self._notes, CREDIT]))
        return replace(self, _table=found, _notes=notes, _indicators=indicators)

    def plot(self) -> "Figure":
        """Returns a figure of the indicator of every row, with the line below which one counts as under-trained."""
        if self._indicators is None:
            raise ExplorerError("The plot is of a model's rows. Call undertrained() first.")
        return plot_indicators(self._indicators)

    @recorded()
    def compare(self, other: "Vocabulary | TokenizerSource") -> Overlap:
        """Returns what this shares with another vocabulary or tokenizer, what only one has, and which ids moved.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> overlap = explorer.vocabulary(tok.with_token("<a>")).compare(tok.with_tokens(["<b>", "<a>"]))
        >>> overlap.to_frame()[["text", "status"]].tail(2).values.tolist()
        [['<a>', 'moved'], ['<b>', 'only_second']]
        """
        theirs = other if isinstance(other, Vocabulary) else whole_vocabulary(load(other))
        our_name, their_name = distinct([(self._tokenizer.name, self), (theirs._tokenizer.name, theirs)])
        our_spelling = profile_of(self._tokenizer).spelling
        their_spelling = profile_of(theirs._tokenizer).spelling
        by_text = our_spelling != their_spelling
        table = matched(
            keyed(self._table, our_spelling, by_text=by_text),
            keyed(theirs._table, their_spelling, by_text=by_text),
        )
        return Overlap((our_name, their_name), table, by_text)

    def _require_counts(self) -> None:
        if "count" not in self._table:
            example = for_python(", as in vocabulary(tok, 'corpus.txt')")
            raise ExplorerError(f"That needs a corpus to count in{example}.")


def whole_vocabulary(tokenizer: Tokenizer) -> Vocabulary:
    table = entries(tokenizer)
    return Vocabulary(tokenizer, table, len(table))


def with_note(vocabulary: Vocabulary, note: str) -> Vocabulary:
    """Returns the vocabulary with one more note under its table."""
    return replace(vocabulary, _notes=(*vocabulary._notes, note))
