"""A tokenizer's vocabulary as a table, the filters on it, and the matching of two.

The table is built once and shared, so callers must not change it.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np
from fontTools import unicodedata

from explorer.core import progress
from explorer.core.encodings import BYTE_PIECE, Spelling, token_bytes
from explorer.core.errors import ExplorerError
from explorer.engines import pool
from explorer.engines.protocol import FindUnreachable, ListEntries
from explorer.tokenizer.value import Tokenizer, client, profile_of

if TYPE_CHECKING:
    import pandas as pd


KINDS = (
    "plain",
    "special",
    "added",
    "unknown",  # stands for text that has no token
    "byte",  # one byte, to spell what has no other token
    "partial",  # several bytes that are not whole characters
)
SCRIPTS = [unicodedata.script_name(code) for code in unicodedata.Scripts.NAMES]
_NO_SCRIPT = "Common"  # Unicode's name for digits, punctuation, spaces and symbols
_ENTRIES_AT_ONCE = 20_000
_VISIBLE_TO_WHITESPACE = str.maketrans("␣↵⇥␍⍽", " \n\t\r\xa0")  # so that a token can be pasted as it is drawn


@lru_cache(maxsize=4)
def entries(tokenizer: Tokenizer) -> "pd.DataFrame":
    """Returns a table of id, text, raw, kind, script and length in characters, in the order of the ids."""
    import pandas as pd

    listed = client(tokenizer).ask(ListEntries())
    spelling = profile_of(tokenizer).spelling
    rows: list[tuple[int, str, str, str, str, int]] = []
    for token_id, raw in zip(listed.ids, listed.raws, strict=True):
        if token_id in listed.registered:
            rows.append((token_id, raw, raw, listed.registered[token_id], _script(raw), len(raw)))
        else:
            rows.append(_ordinary_row(token_id, raw, spelling))
    types = {"id": int, "text": str, "raw": str, "kind": str, "script": str, "length": int}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def scripts(tokenizer: Tokenizer) -> list[str]:
    """Returns the scripts in its vocabulary, the commonest first."""
    mixes = entries(tokenizer)["script"].value_counts().index
    return list(dict.fromkeys(script for mix in mixes for script in mix.split("+")))


def _ordinary_row(token_id: int, raw: str, spelling: Spelling) -> tuple[int, str, str, str, str, int]:
    """Returns the table's row for an entry that is no added token.

    >>> _ordinary_row(7, "ĠcafÃ©", "bytes")
    (7, ' café', 'ĠcafÃ©', 'plain', 'Latin', 5)
    """
    data = token_bytes(raw, spelling)
    text = data.decode(errors="backslashreplace")
    whole_characters = data.decode(errors="ignore")
    is_whole = text == whole_characters
    if len(data) == 1 and (not is_whole or BYTE_PIECE.fullmatch(raw)):
        kind = "byte"
    elif is_whole:
        kind = "plain"
    else:
        kind = "partial"
    return token_id, text, raw, kind, _script(whole_characters), len(data.decode(errors="replace"))


def _script(text: str) -> str:
    """Returns the names of a text's scripts, joined by plus signs.

    >>> _script(" the"), _script("12"), _script("食べる")
    ('Latin', 'Common', 'Han+Hiragana')
    """
    found = set(map(_script_of, text)) - {_NO_SCRIPT, "Inherited"}
    return "+".join(sorted(found)) or _NO_SCRIPT


@cache
def _script_of(character: str) -> str:
    return unicodedata.script_name(unicodedata.script(character), "Unknown")


@lru_cache(maxsize=4)
def unreachable(tokenizer: Tokenizer) -> dict[int, str]:
    """Returns why no text gives an id, by id. Pieces of characters and the unknown token are not tried."""
    table = entries(tokenizer)
    whole = table[table["kind"].isin(["plain", "added", "special"])]
    tried = list(zip(whole["id"].tolist(), whole["raw"].tolist(), whole["text"].tolist(), strict=True))
    reasons: dict[int, str] = {}
    with progress.phase("Trying every token", len(tried)) as advance, pool.workload("background"):
        for start in range(0, len(tried), _ENTRIES_AT_ONCE):
            batch = tried[start : start + _ENTRIES_AT_ONCE]
            reasons |= client(tokenizer).ask(FindUnreachable(batch))
            advance(start + len(batch))
    return reasons


def with_text(table: "pd.DataFrame", text: str) -> "pd.DataFrame":
    """Returns the rows that hold the text: exact matches, then those with other spaces, then the shortest.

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
    """Returns the rows in that script. 'Han' also finds the entries of a mix, such as 'Han+Hiragana'."""
    present = entries(tokenizer)["script"].unique().tolist()
    wanted = checked_choice(script, [*SCRIPTS, *present], "script", suggested=scripts(tokenizer)[:8])
    matching = [mix for mix in present if wanted == mix or wanted in mix.split("+")]
    return table[table["script"].isin(matching)]


def checked_integer(number: object, name: str) -> int:
    if not isinstance(number, int | np.integer):
        raise ExplorerError(f"{name} takes a whole number, not {number!r}.")
    return int(number)


def checked_choice(given: str, choices: Sequence[str], noun: str, suggested: Sequence[str] = ()) -> str:
    """Returns the choice that was given in any letter case, or raises with some to try.

    >>> checked_choice(" latin", ["Greek", "Latin"], "script")
    'Latin'
    """
    for choice in choices:
        if choice.lower() == str(given).strip().lower():
            return choice
    raise ExplorerError(f"There is no {noun} {given!r}. Try one of: {', '.join(suggested or choices)}.")


def keyed(table: "pd.DataFrame", spelling: Spelling, *, by_text: bool) -> "pd.DataFrame":
    """Adds a `key` that is equal for the same token, and a `repeat` that numbers equal keys.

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
    """Returns a row for each token of two tables that have keys. `Vocabulary.compare` has an example."""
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
