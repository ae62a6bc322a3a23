"""Which token may be renamed, the edits that do it, and the proof that it kept its id."""

import re
from dataclasses import replace
from typing import Any

from explorer.core.edits import AddedToken, Edit, LoadOption, RenamedToken, StageEdit
from explorer.core.encodings import BYTE_PIECE
from explorer.core.errors import ExplorerError, LoadFailed
from explorer.core.wording import first_few, quoted
from explorer.engines.client import Client
from explorer.engines.protocol import GetProfile, ListEntries
from explorer.formats.renaming import SPARE, renamed_value

_MARKER = re.compile(r"<.+>|\[.+\]")
_SENTINEL = re.compile(r"<extra_id_\d+>")


def edits_with_rename(in_files: Client, edits: list[Edit], rename: RenamedToken) -> list[Edit]:
    """Returns all the edits once that token is renamed. `in_files` runs the tokenizer with only its renames."""
    old, new = rename.name, rename.value
    entries = in_files.ask(ListEntries())
    ids = dict(zip(entries.raws, entries.ids, strict=True))
    added = {edit.content for edit in edits if isinstance(edit, AddedToken)}
    in_source = {edit.value: edit.name for edit in edits if isinstance(edit, RenamedToken)}
    original = in_source.get(old, old)
    if new in ids or new in added or (new != original and new in in_source.values()):
        raise ExplorerError(f"{quoted(new)} is the text of a token already. Choose another.")
    followed = [_with_new_text(edit, {old: new}) for edit in edits]
    if old not in ids and old in added:
        return followed

    is_registered = ids.get(old) in entries.registered
    if old not in ids or not (old in in_source or _is_spare(in_files, old, ids[old], is_registered)):
        problem = "Ordinary text needs the token" if old in ids else "There is no token"
        spare = first_few((quoted(token) for token in ids if SPARE.fullmatch(token)), 3)
        advice = f"Rename a spare one, such as {spare}." if spare else "Rename a special token that nothing uses."
        raise ExplorerError(f"{problem} {quoted(old)}. {advice}")
    followed.append(RenamedToken(original, new))
    if not is_registered and old not in added:  # as BERT's [unused0], which no text is encoded to
        followed.append(AddedToken(new, special=True))
    if _SENTINEL.fullmatch(old) or _SENTINEL.fullmatch(new):  # T5's classes load only if this is their number
        texts = (ids.keys() - {old}) | {new}
        followed.append(LoadOption("extra_ids", sum(bool(_SENTINEL.fullmatch(text)) for text in texts)))
    # A role that no file states would be given the class's own token again.
    stated = {edit.name for edit in edits if isinstance(edit, LoadOption)}
    roles = in_files.ask(GetProfile()).roles
    return followed + [LoadOption(role, new) for role, token in roles.items() if token == old and role not in stated]


def _is_spare(in_files: Client, token: str, token_id: int, is_registered: bool) -> bool:
    if BYTE_PIECE.fullmatch(token) or not (_MARKER.fullmatch(token) or SPARE.fullmatch(token)):
        return False
    return is_registered or token_id not in (in_files.ids([token], False)[0] or [])


def _with_new_text(edit: Edit, names: dict[str, str]) -> Edit:
    def inside(value: Any) -> Any:
        if isinstance(value, dict):
            return {inside(key): inside(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(inside, value))
        return renamed_value(value, names) if isinstance(value, str) else value

    if isinstance(edit, AddedToken):
        return replace(edit, content=names.get(edit.content, edit.content))
    if isinstance(edit, LoadOption) or (isinstance(edit, StageEdit) and edit.name == "post_processor"):
        return replace(edit, value=inside(edit.value))
    return edit


def confirm_rename(before: Client, after: Client, rename: RenamedToken) -> list[str]:
    """Raises if a class puts a token of its own back on loading. Returns notes on what is less than an error."""
    old, new = rename.name, rename.value
    was = before.ask(ListEntries())
    expected = {token_id: new if raw == old else raw for token_id, raw in zip(was.ids, was.raws, strict=True)}
    try:
        now = after.ask(ListEntries())
        problem = None if dict(zip(now.ids, now.raws, strict=True)) == expected else "Other ids would change."
    except LoadFailed as error:
        problem = str(error)
    if problem:
        raise ExplorerError(
            f"{before.describe().implementation} does not let {quoted(old)} become {quoted(new)}. {problem} "
            "Rename another token, or add a new one."
        )
    decoded = after.decode([token_id for token_id, raw in expected.items() if raw == new])
    return [] if decoded.strip() == new.strip() else [f"{quoted(new)} decodes as {quoted(decoded)}. ASCII is safe."]
