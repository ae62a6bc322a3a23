"""The filters of `Vocabulary.search`. Each takes a table of entries, and gives the rows that pass."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.features.vocabulary.entries import SCRIPTS, entries, scripts
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

_VISIBLE_TO_WHITESPACE = str.maketrans("␣↵⇥␍⍽", " \n\t\r\xa0")  # so that a token can be pasted as it is drawn


def with_text(table: "pd.DataFrame", text: str) -> "pd.DataFrame":
    """Exact matches come first, then those that differ only in the spaces around them, then the shortest.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"text": ["Atom", "cat", " at", "at", "dog"], "length": [4, 3, 3, 2, 3]})
    >>> with_text(table.assign(raw=table["text"]), "at")["text"].tolist()
    ['at', ' at', 'cat', 'Atom']
    """
    typed = text.translate(_VISIBLE_TO_WHITESPACE)

    def contains(column: str, part: str, *, case: bool = False) -> "pd.Series[bool]":
        return table[column].str.contains(part, case=case, regex=False)

    # In a byte-level vocabulary the raw 'é' is a piece of some other character, so case matters there.
    found = table[contains("text", typed) | contains("text", text) | contains("raw", text, case=True)]
    is_exact = (found["text"] == typed) | (found["raw"] == text)
    is_same_word = found["text"].str.strip() == typed.strip()
    order = np.lexsort((found["length"], ~is_same_word, ~is_exact))  # it sorts by the last key first
    return found.iloc[order]


def with_ids(table: "pd.DataFrame", wanted: int | range) -> "pd.DataFrame":
    if isinstance(wanted, range):  # it can be far longer than the table
        ids = [token_id for token_id in table["id"].tolist() if token_id in wanted]
    else:
        ids = [checked_integer(wanted, "id")]
    return table[table["id"].isin(ids)]


def with_script(table: "pd.DataFrame", script: str, tokenizer: Tokenizer) -> "pd.DataFrame":
    """'Han' also finds the entries of a mix, such as 'Han+Hiragana'."""
    present = entries(tokenizer)["script"].unique().tolist()
    wanted = checked_choice(script, [*SCRIPTS, *present], "script", suggested=scripts(tokenizer)[:8])
    matching = [mix for mix in present if wanted == mix or wanted in mix.split("+")]
    return table[table["script"].isin(matching)]


def checked_integer(number: object, name: str) -> int:
    if not isinstance(number, int | np.integer):
        raise ExplorerError(f"{name} takes a whole number, not {number!r}.")
    return int(number)


def checked_choice(given: str, choices: Sequence[str], noun: str, suggested: Sequence[str] = ()) -> str:
    """
    >>> checked_choice(" latin", ["Greek", "Latin"], "script")
    'Latin'
    """
    for choice in choices:
        if choice.lower() == str(given).strip().lower():
            return choice
    raise ExplorerError(f"There is no {noun} {given!r}. Try one of: {', '.join(suggested or choices)}.")
