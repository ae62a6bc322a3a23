"""A tokenizer's vocabulary as a table. It is built once and shared, so callers must not change it."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from fontTools import unicodedata

from explorer.core import progress
from explorer.core.encodings import BYTE_PIECE, Spelling, token_bytes
from explorer.engines import pool
from explorer.engines.protocol import FindUnreachable, ListEntries
from explorer.tokenizer.value import Tokenizer, client, profile_of

if TYPE_CHECKING:
    import pandas as pd

KINDS = {
    "plain": "ordinary text",
    "special": "a special token",
    "added": "an added token",
    "unknown": "stands for text that has no token",
    "byte": "one byte, to spell what has no other token",
    "partial": "several bytes that are not whole characters",
}
SCRIPTS = [unicodedata.script_name(code) for code in unicodedata.Scripts.NAMES]
NO_SCRIPT = "Common"  # Unicode's name for digits, punctuation, spaces and symbols
_ENTRIES_AT_ONCE = 20_000


@lru_cache(maxsize=4)
def entries(tokenizer: Tokenizer) -> "pd.DataFrame":
    """id, text, raw, kind, script and length (in characters), in the order of the ids."""
    import pandas as pd

    listed = client(tokenizer).ask(ListEntries())
    spelling, registered = profile_of(tokenizer).spelling, listed.registered
    rows = [
        (token_id, raw, raw, registered[token_id], _script(raw), len(raw))
        if token_id in registered
        else _ordinary(token_id, raw, spelling)
        for token_id, raw in zip(listed.ids, listed.raws, strict=True)
    ]
    types = {"id": int, "text": str, "raw": str, "kind": str, "script": str, "length": int}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _ordinary(token_id: int, raw: str, spelling: Spelling) -> tuple[int, str, str, str, str, int]:
    data = token_bytes(raw, spelling)
    text, whole = data.decode(errors="backslashreplace"), data.decode(errors="ignore")
    if text == whole:
        kind = "byte" if len(data) == 1 and BYTE_PIECE.fullmatch(raw) else "plain"
    else:
        kind = "byte" if len(data) == 1 else "partial"
    return token_id, text, raw, kind, _script(whole), len(data.decode(errors="replace"))


def _script(text: str) -> str:
    """' the' -> 'Latin', '12' -> 'Common', '食べる' -> 'Han+Hiragana'"""
    return "+".join(sorted(set(map(_script_of, text)) - {NO_SCRIPT, "Inherited"})) or NO_SCRIPT


@cache
def _script_of(character: str) -> str:
    return unicodedata.script_name(unicodedata.script(character), "Unknown")


@lru_cache(maxsize=4)
def unreachable(tokenizer: Tokenizer) -> dict[int, str]:
    """Why no text gives that id. Pieces of characters and the unknown token are not text, so not tried."""
    table = entries(tokenizer)
    whole = table[table["kind"].isin(["plain", "added", "special"])]
    tried = list(zip(*(whole[name].tolist() for name in ("id", "raw", "text")), strict=True))
    reasons: dict[int, str] = {}
    with progress.phase("Trying every token", len(tried)) as advance, pool.workload("background"):
        for start in range(0, len(tried), _ENTRIES_AT_ONCE):
            some = tried[start : start + _ENTRIES_AT_ONCE]
            reasons |= client(tokenizer).ask(FindUnreachable(some))
            advance(start + len(some))
    return reasons
