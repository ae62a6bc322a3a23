"""Match the entries of two vocabularies with each other."""

from typing import TYPE_CHECKING

import numpy as np

from explorer.core.encodings import Spelling

if TYPE_CHECKING:
    import pandas as pd


def keyed(table: "pd.DataFrame", spelling: Spelling, *, by_text: bool) -> "pd.DataFrame":
    """The entries with a `key` that is equal for the same token, and a `repeat` that numbers equal keys.

    By text, a token that starts a word has a space in front, however its vocabulary spells that:

    >>> import pandas as pd
    >>> table = pd.DataFrame({"raw": ["the", "##s"], "text": ["the", "s"], "kind": "plain"})
    >>> keyed(table, "wordpiece", by_text=True)["key"].tolist()
    [' the', 's']
    """
    key = table["text" if by_text else "raw"]
    if by_text and spelling == "wordpiece":
        starts_word = (table["kind"] == "plain") & (table["raw"] == key)
        key = key.mask(starts_word, " " + key)
    elif by_text and spelling == "suffix":
        key = key.mask(table["raw"].str.endswith("</w>"), " " + key)
    # 'A' and the fallback byte <0x41> read alike. The ordinary one is matched first.
    bytes_last = table.assign(key=key).sort_values("kind", key=lambda kinds: kinds == "byte", kind="stable")
    return bytes_last.assign(repeat=bytes_last.groupby("key").cumcount())


def matched(first: "pd.DataFrame", second: "pd.DataFrame") -> "pd.DataFrame":
    """From two `keyed` tables, a row for each token of either. `Vocabulary.compare` has an example."""
    both = first.merge(second, how="outer", on=["key", "repeat"], suffixes=("", "_other"))
    both["status"] = np.select(
        [both["id_other"].isna(), both["id"].isna(), both["id"] == both["id_other"]],
        ["only_first", "only_second", "same_id"],
        default="moved",
    )
    both["text"] = both["text"].fillna(both["text_other"])
    both["kind"] = both["kind"].fillna(both["kind_other"])
    both = both.astype({"id": "Int64", "id_other": "Int64"})  # whole numbers that can be missing
    return both.sort_values(["id", "id_other"])[["text", "kind", "status", "id", "id_other", "raw", "raw_other"]]
