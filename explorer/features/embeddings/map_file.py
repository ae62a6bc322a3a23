"""The map as a file, which an adapted tokenizer carries into its export."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec

from explorer.core.errors import LoadFailed, NotApplicable
from explorer.core.wording import call
from explorer.features.embeddings.rows import Rows, compose, map_rows, row_count
from explorer.features.embeddings.snippet import REBUILDING, size_check
from explorer.formats.definition import EMBEDDING_MAP, MODEL_CONFIG, Definition, text_model_config
from explorer.tokenizer.rebuild import definition_of
from explorer.tokenizer.value import Tokenizer, files_of, profile_of, unedited


class StoredMap(msgspec.Struct, omit_defaults=True):
    source: str  # the tokenizer whose model the rows are taken from
    source_size: int
    rows: Rows
    model_size: int | None = None  # the rows of the source's model, if its config was there


def model_size_of(tokenizer: Tokenizer) -> int | None:
    size = text_model_config(files_of(tokenizer).json(MODEL_CONFIG)).get("vocab_size")
    return size if isinstance(size, int) else None


def with_map(source: Tokenizer, before: Definition, after: Definition) -> Definition:
    """Returns `after` with the file of its map. It was made of `before`, which is the source's definition."""
    earlier = _map_from_loaded(source, before)
    stored = msgspec.structs.replace(earlier, rows=compose(earlier.rows, map_rows(before, after)))
    return replace(after, kept_files=after.kept_files | {EMBEDDING_MAP: msgspec.json.encode(stored)})


def exported_map(tokenizer: Tokenizer) -> dict[str, bytes]:
    """Returns the file anew if tokens were added to a tokenizer that may have a model, and otherwise nothing."""
    may_have_a_model = not {MODEL_CONFIG, EMBEDDING_MAP}.isdisjoint(files_of(tokenizer))
    if not (may_have_a_model and profile_of(tokenizer).has_pipeline):
        return {}
    stored = _read_own_map(tokenizer)
    if tokenizer.vocab_size <= (len(stored.rows) if stored else _size_as_loaded(tokenizer)):
        return {}
    return {EMBEDDING_MAP: msgspec.json.encode(_map_from_loaded(tokenizer, definition_of(tokenizer)))}


def stored_map(files: Mapping[str, bytes]) -> StoredMap | None:
    """Returns the map among these files, or None if there is none or the file is another program's."""
    try:
        return msgspec.json.decode(files.get(EMBEDDING_MAP, b""), type=StoredMap)
    except msgspec.DecodeError:
        return None


def rebuilding_snippet(files: Mapping[str, bytes], folder: str) -> str | None:
    """Returns the PyTorch that fits a model to the export in that folder, if it has a map."""
    if not (stored := stored_map(files)):
        return None
    return (
        f"# `model` is the one that was trained with {stored.source!r}, of {stored.source_size:,} tokens.\n"
        f"{size_check(stored.source_size, stored.model_size, len(stored.rows))}\n\n"
        "import json, pathlib\n"
        f"rows = json.loads({call('pathlib.Path', folder, EMBEDDING_MAP)}.read_bytes())['rows']\n\n{REBUILDING}"
    )


def _read_own_map(tokenizer: Tokenizer) -> StoredMap | None:
    """Returns its map if it was made here. The model of one that was loaded may have been fitted already."""
    return stored_map(files_of(tokenizer)) if tokenizer.report else None


def _size_as_loaded(tokenizer: Tokenizer) -> int:
    try:
        return unedited(tokenizer).vocab_size
    except (LoadFailed, NotApplicable):  # its files load only with its options
        return tokenizer.vocab_size


def _map_from_loaded(tokenizer: Tokenizer, definition: Definition) -> StoredMap:
    """Returns the map to this tokenizer from the one that was loaded, across every step and added token since."""
    stored = _read_own_map(tokenizer)
    if stored is None:
        size = row_count(definition) - (tokenizer.vocab_size - _size_as_loaded(tokenizer))
        stored = StoredMap(tokenizer.name, size, [[token_id] for token_id in range(size)], model_size_of(tokenizer))
    if len(stored.rows) >= row_count(definition):
        return stored
    known = [token for token in definition.pipeline["added_tokens"] if token["id"] < len(stored.rows)]
    without_newer = replace(definition, pipeline=definition.pipeline | {"added_tokens": known})
    return msgspec.structs.replace(stored, rows=compose(stored.rows, map_rows(without_newer, definition)))
