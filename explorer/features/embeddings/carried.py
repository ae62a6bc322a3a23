"""The map as a file, which an adapted tokenizer carries into its export."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec

from explorer.core.wording import call
from explorer.features.embeddings.result import REBUILDING
from explorer.features.embeddings.rows import Rows, composed, row_count, rows_between
from explorer.formats.definition import EMBEDDING_MAP, MODEL_CONFIG, Definition
from explorer.tokenizer.rebuild import definition_of
from explorer.tokenizer.value import Tokenizer, files_of, profile_of, unedited


class StoredMap(msgspec.Struct):
    source: str  # the tokenizer whose model the rows are taken from
    source_size: int
    rows: Rows


def with_map(source: Tokenizer, before: Definition, after: Definition) -> Definition:
    """`before` is the source's definition, and `after` what was made of it.

    A source that was made here, and so has a report, has no model of its own. Its own map is followed further back.
    """
    stored = StoredMap(source.name, row_count(before), rows_between(before, after))
    if earlier := _map_of(source, before, uses_file=source.report is not None):
        stored = StoredMap(earlier.source, earlier.source_size, composed(earlier.rows, stored.rows))
    return replace(after, kept_files=after.kept_files | {EMBEDDING_MAP: msgspec.json.encode(stored)})


def exported_map(tokenizer: Tokenizer) -> dict[str, bytes]:
    """The file, with a row for each token that was added since. There is none if no model needs one."""
    if not profile_of(tokenizer).has_pipeline or not (EMBEDDING_MAP in files_of(tokenizer) or _has_grown(tokenizer)):
        return {}
    stored = _map_of(tokenizer, definition_of(tokenizer), uses_file=True)
    return {EMBEDDING_MAP: msgspec.json.encode(stored)} if stored else {}


def stored_map(files: Mapping[str, bytes]) -> StoredMap | None:
    """None also for another program's file of that name."""
    try:
        return msgspec.json.decode(files.get(EMBEDDING_MAP, b""), type=StoredMap)
    except msgspec.DecodeError:
        return None


def rebuilding_snippet(files: Mapping[str, bytes], folder: str) -> str | None:
    """For an export in that folder."""
    if not (stored := stored_map(files)):
        return None
    return (
        f"# `model` is the one that was trained with {stored.source!r}, of {stored.source_size:,} tokens.\n"
        "import json, pathlib\n"
        f"rows = json.loads({call('pathlib.Path', folder, EMBEDDING_MAP)}.read_bytes())['rows']\n{REBUILDING}"
    )


def _has_grown(tokenizer: Tokenizer) -> bool:
    """Whether tokens were added to a model's tokenizer."""
    original = unedited(tokenizer)
    return MODEL_CONFIG in files_of(tokenizer) and original != tokenizer and original.vocab_size < tokenizer.vocab_size


def _map_of(tokenizer: Tokenizer, definition: Definition, *, uses_file: bool) -> StoredMap | None:
    """From the tokenizer that it began as, if it has changed since."""
    stored = stored_map(files_of(tokenizer)) if uses_file else None
    if stored is None and _has_grown(tokenizer):
        size = row_count(definition_of(unedited(tokenizer)))
        stored = StoredMap(tokenizer.name, size, [[token_id] for token_id in range(size)])
    if stored is None or len(stored.rows) >= row_count(definition):
        return stored
    known = [token for token in definition.pipeline["added_tokens"] if token["id"] < len(stored.rows)]
    without_newer = replace(definition, pipeline=definition.pipeline | {"added_tokens": known})
    return msgspec.structs.replace(stored, rows=composed(stored.rows, rows_between(without_newer, definition)))
