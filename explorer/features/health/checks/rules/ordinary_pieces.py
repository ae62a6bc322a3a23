"""Entries that ordinary text needs, registered as special tokens."""

from explorer.core.edits import AddedToken, LoadOption
from explorer.core.encodings import BYTE_PIECE, token_bytes
from explorer.core.rules import Example
from explorer.core.wording import counted, listed, quoted
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import BRACKETED, CheckedTokenizer
from explorer.features.health.checks.evidence import some
from explorer.features.health.checks.repairs import register_special, usual_token
from explorer.formats.definition import Definition
from explorer.probing.findings import Finding, Remedy
from explorer.tokenizer.value import client


def _special_entries(checked: CheckedTokenizer) -> list[str]:
    special = [token["content"] for token in checked.profile.added if token["special"]]
    return [token for token in dict.fromkeys([*checked.profile.roles.values(), *special]) if token in checked.entries]


def _unregister(draft: Definition, tokens: list[str]) -> None:
    added = draft.pipeline["added_tokens"]
    added[:] = [token for token in added if token["content"] not in tokens]


def _loss(checked: CheckedTokenizer, texts: list[str], tokens: list[str]) -> str | None:
    """Returns what becomes of the first text that needs one of these tokens, if any does."""
    special_ids = {checked.ids[token] for token in tokens}
    for text, ids in zip(texts, checked.encode_ids(texts), strict=True):
        if ids and special_ids.intersection(ids):
            decoded = client(checked.tokenizer).decode([each for each in ids if each not in special_ids])
            return f"{quoted(text)} gives the ids {ids}, which decode to {quoted(decoded)} without special tokens."
    return None


@CHECKS.register(
    "special-byte-tokens",
    order=165,
    severity="error",
    example=Example("llama2", [AddedToken("<0xF0>", special=True)]),
)
def special_byte_tokens(checked: CheckedTokenizer) -> Finding | None:
    """The `<0x..>` tokens of byte fallback are registered as special."""
    roles = checked.profile.roles.values()
    special = [token for token in _special_entries(checked) if BYTE_PIECE.fullmatch(token) and token not in roles]
    if not (special and checked.pipeline["model"].get("byte_fallback")):
        return None
    texts = [f"a{character}b" for character in ("🦩", "ᚠ", "\n", *map(chr, range(0x800)))]
    if not (evidence := _loss(checked, texts, special)):
        return None
    return Finding(
        f"Byte fallback has {counted(len(special), 'token')} registered as special, as when they are given to a "
        "trainer as `special_tokens`. Decoding with `skip_special_tokens=True` then loses the characters they spell.",
        evidence,
        [checked.rewrite("Make them ordinary entries.", lambda draft: _unregister(draft, special))],
        weight=checked.weigh_tokens(special),
    )


@CHECKS.register(
    "ordinary-piece-is-special",
    order=255,
    severity="warning",
    at_worst="error",
    example=Example("gpt2", [LoadOption("pad_token", "!")]),
    hides=["added-token-cuts-words"],
)
def ordinary_piece_is_special(checked: CheckedTokenizer) -> Finding | None:
    """A piece of ordinary text, such as `!`, is the padding token or another special token."""
    unmarked = [token for token in _special_entries(checked) if not BRACKETED.search(token)]
    pieces = [token for token in unmarked if len(token) == 1 or token in checked.in_merges]
    spelled = [token_bytes(token, checked.profile.spelling).decode(errors="ignore") for token in pieces]
    if not pieces or not (evidence := _loss(checked, [f"a{text}{text}" for text in spelled], pieces)):
        return None
    roles = [role for role, token in checked.profile.roles.items() if token in pieces]
    what = listed(f"`{role}`" for role in roles) or "a special token"
    return Finding(
        f"{some(pieces)} is a piece of ordinary text, and also {what}. It no longer merges with its neighbours, "
        "and whatever masks or skips special tokens by their ids takes it out of the text too.",
        evidence,
        _ordinary_again(checked, pieces, roles),
        weight=checked.weigh_tokens(pieces),
    )


def _ordinary_again(checked: CheckedTokenizer, pieces: list[str], roles: list[str]) -> list[Remedy]:
    """Returns the remedy, unless a piece has a role other than padding, which alone can move unnoticed."""
    if set(roles) - {"pad_token"}:
        return []
    padding = usual_token("pad_token", checked.ids) or "<pad>"

    def change(draft: Definition) -> None:
        _unregister(draft, pieces)
        if roles:
            register_special(draft, padding)
            draft.roles["pad_token"] = padding

    description = f"Make {some(pieces)} an ordinary entry again."
    if roles:
        description += f" Pad with {quoted(padding)}."
    return [checked.rewrite(description, change)]
