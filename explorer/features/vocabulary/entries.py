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


@lru_cache(maxsize=4)
def entries(tokenizer: Tokenizer) -> "pd.DataFrame":
    """id, text, raw, kind, script and length (in characters), in the order of the ids."""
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
    """Those in its vocabulary, the commonest first."""
    mixes = entries(tokenizer)["script"].value_counts().index
    return list(dict.fromkeys(script for mix in mixes for script in mix.split("+")))


def _ordinary_row(token_id: int, raw: str, spelling: Spelling) -> tuple[int, str, str, str, str, int]:
    """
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
    """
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
    """Why no text gives that id. Pieces of characters and the unknown token are not text, so not tried."""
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
