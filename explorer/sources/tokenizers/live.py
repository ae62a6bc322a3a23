"""The files of a live `tokenizers` or `transformers` object, recognised without importing either."""

import json
import tempfile
from pathlib import Path
from typing import Any

from explorer.core.encodings import TOKENIZER_SETTINGS
from explorer.core.errors import ExplorerError
from explorer.formats.definition import Definition
from explorer.formats.folder import folder_files
from explorer.sources.tokenizers.disk import read_paths
from explorer.tokenizer.value import Origin


def live_files(source: Any) -> tuple[dict[str, bytes], Origin]:
    kind = type(source).__name__
    origin = Origin(Path(getattr(source, "name_or_path", "")).name or kind, f"Taken from a live {kind}.")
    if hasattr(source, "backend_tokenizer"):
        return folder_files(_definition(source)), origin
    if hasattr(source, "to_str"):
        return {"tokenizer.json": _serialized(source).encode()}, origin
    if hasattr(source, "serialized_model_proto"):
        return {"spiece.model": source.serialized_model_proto()}, origin
    if hasattr(source, "save_pretrained") and hasattr(source, "tokenize"):  # a slow tokenizer
        with tempfile.TemporaryDirectory() as folder:
            source.save_pretrained(folder)
            return read_paths([Path(folder)]), origin
    raise ExplorerError(
        f"A {kind} is not a tokenizer. Give a Hub name, a path, or a tokenizers or transformers tokenizer."
    )


def _definition(source: Any) -> Definition:
    """From the pipeline that it runs now: `save_pretrained` would let a reload rebuild another."""
    # transformers keeps the truncation and padding of the last call there, and resets them on the next.
    pipeline = json.loads(_serialized(source.backend_tokenizer)) | {"truncation": None, "padding": None}
    roles = {role: token for role, token in source.special_tokens_map.items() if isinstance(token, str)}
    return Definition(pipeline, roles, {name: getattr(source, name, None) for name in TOKENIZER_SETTINGS})


def _serialized(backend: Any) -> str:
    try:
        return backend.to_str()
    except Exception as error:  # tokenizers raises a bare Exception
        raise ExplorerError(
            f"This tokenizer cannot be saved ({error}). Replace its custom Python stages with built-in ones."
        ) from error
