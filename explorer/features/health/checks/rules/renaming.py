"""A token that has one text in some files, and another in the rest."""

from collections import Counter
from typing import NamedTuple

from explorer.core.edits import RenamedToken
from explorer.core.encodings import BYTE_PIECE
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import BRACKETED, CheckedTokenizer
from explorer.features.health.checks.evidence import some
from explorer.formats.pipeline import added_token
from explorer.formats.renaming import SPARE, renamed_files
from explorer.probing.findings import Finding, Remedy
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import Tokenizer, edits_of, files_of, origin_of, with_edits

_HALF_RENAMED = [added_token("<|begin_of_text|>", 0), added_token("<|tool|>", 1)]
Listings = dict[str, dict[int, str]]


class _Rename(NamedTuple):
    token_id: int
    old: str
    new: str
    is_guess: bool  # the files do not show which text came later


@CHECKS.register(
    "half-renamed-token",
    order=115,  # any other repair would write the wrong id into the files
    severity="error",
    example=Example("llama3", patches={"tokenizer.json": {"added_tokens": _HALF_RENAMED}}),
    hides=["files-disagree", "added-id-collision", "unregistered-special", "stale-post-processor", "beyond-the-model"],
)
def half_renamed(checked: CheckedTokenizer) -> Finding | None:
    """A spare token was renamed in one place of the files, and not in the others."""
    listings = _listings(checked)
    if not (renames := _renames(checked, listings)):
        return None
    token_id, old, new, is_guess = renames[0]

    def places(text: str) -> str:
        return listed(place for place, listing in listings.items() if listing.get(token_id) == text)

    def finish() -> Tokenizer:
        files = renamed_files(files_of(checked.tokenizer), tuple((each.old, each.new) for each in renames))
        edits = [edit for edit in edits_of(checked.tokenizer) if not isinstance(edit, RenamedToken)]
        return rebuild(with_edits(Tokenizer(files, origin_of(checked.tokenizer)), edits))

    loaded = f"has {checked.ids[new]:,}" if new in checked.ids else "is no token"
    description = f"Rename it in every file, so that {quoted(new)} has the id {token_id:,}."
    if is_guess:
        description += f" If you meant {quoted(old)}, rename it to that afterwards."
    return Finding(
        f"{some(each.old for each in renames)} was renamed in {places(new)}, but not in {places(old)}. The new text "
        "then gets an id of its own, which no model has learned, or is no token at all.",
        f"The files give both {quoted(old)} and {quoted(new)} the id {token_id:,}; "
        f"once loaded, {quoted(new)} {loaded}.",
        [Remedy(description, finish)],
    )


def _listings(checked: CheckedTokenizer) -> Listings:
    """Returns each place where the files list tokens by their ids, the one that people edit least often first."""
    in_config = checked.config.get("added_tokens_decoder", {})
    in_added_file = files_of(checked.tokenizer).json("added_tokens.json")
    return {
        "`model.vocab`": {token_id: token for token, token_id in checked.entries.items()},
        "`added_tokens`": {token["id"]: token["content"] for token in checked.stored.get("added_tokens", [])},
        "added_tokens.json": {token_id: token for token, token_id in in_added_file.items()},
        "tokenizer_config.json": {int(key): str(in_config[key].get("content")) for key in in_config if key.isdecimal()},
    }


def _renames(checked: CheckedTokenizer, listings: Listings) -> list[_Rename]:
    _, *of_added_tokens = listings.values()
    texts_by_id = {
        token_id: [listing[token_id] for listing in listings.values() if token_id in listing]
        for token_id in sorted(set().union(*of_added_tokens))
    }
    uses = Counter(text for texts in texts_by_id.values() for text in set(texts))
    found = []
    for token_id, texts in texts_by_id.items():
        distinct = list(dict.fromkeys(texts))
        # A text that has another id too was moved, and not renamed.
        was_moved = any(uses[text] > 1 or checked.entries.get(text, token_id) != token_id for text in distinct)
        if len(distinct) == 2 and not was_moved and _is_spare(checked, distinct[0]):
            first, second = distinct
            if SPARE.fullmatch(second) and not SPARE.fullmatch(first):
                first, second = second, first
            found.append(_Rename(token_id, first, second, is_guess=not SPARE.fullmatch(first) and len(texts) == 2))
    return found


def _is_spare(checked: CheckedTokenizer, entry: str) -> bool:
    """Tells whether no ordinary text needs it.

    Tokens that were added before training collide with entries that text does.
    """
    is_needed = entry in checked.in_merges or BYTE_PIECE.fullmatch(entry)
    is_marker = BRACKETED.search(entry) or SPARE.fullmatch(entry)
    return bool(is_marker) and not is_needed and entry != checked.pipeline["model"].get("unk_token")
