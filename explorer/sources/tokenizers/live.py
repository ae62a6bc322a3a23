"""The files of a live `tokenizers` or `transformers` object, recognised without importing either."""

import json
from pathlib import Path
from typing import Any

from explorer.core.encodings import TOKENIZER_SETTINGS
from explorer.core.errors import ExplorerError
from explorer.core.files import scratch_folder
from explorer.formats.definition import Definition
from explorer.sources.tokenizers.disk import read_paths
from explorer.tokenizer.rebuild import carried_files, carried_settings, from_definition, rebuild
from explorer.tokenizer.value import Origin, Tokenizer, files_of


def live_files(source: Any) -> tuple[dict[str, bytes], Origin, tuple[str, ...]]:
    """Returns a live object's files, their origin, and notes on what could not be carried."""
    kind = type(source).__name__
    origin = Origin(Path(getattr(source, "name_or_path", "")).name or kind, f"Taken from a live {kind}.")
    if hasattr(source, "backend_tokenizer"):
        rebuilt = _from_fast_class(source, origin)
        return dict(files_of(rebuilt)), origin, rebuilt.notes
    if hasattr(source, "to_str"):
        return {"tokenizer.json": _serialized(source).encode()}, origin, ()
    if hasattr(source, "serialized_model_proto"):
        return {"spiece.model": source.serialized_model_proto()}, origin, ()
    if hasattr(source, "save_pretrained") and hasattr(source, "tokenize"):  # a slow tokenizer
        return _saved_files(source), origin, ()
    raise ExplorerError(
        f"A {kind} is not a tokenizer. Give a Hub name, a path, or a tokenizers or transformers tokenizer."
    )


def _from_fast_class(source: Any, origin: Origin) -> Tokenizer:
    """Rebuilds the pipeline that it runs now. From what `save_pretrained` writes, its class might build another."""
    # transformers keeps the truncation and padding of the last call there, and resets them on the next.
    pipeline = json.loads(_serialized(source.backend_tokenizer)) | {"truncation": None, "padding": None}
    roles = {role: token for role, token in source.special_tokens_map.items() if isinstance(token, str)}
    running = Definition(pipeline, roles, {name: getattr(source, name, None) for name in TOKENIZER_SETTINGS})
    class_name = type(source).__name__.removesuffix("Fast")
    is_model_specific = type(source).__module__.startswith("transformers.models.")
    # A live object does not hold its SentencePiece model, without which such a class is of no use in transformers 4.
    if not is_model_specific or any(name.endswith(".model") for name in source.vocab_files_names.values()):
        return from_definition(running, origin)
    saved = _saved_files(source)
    settings = carried_settings(json.loads(saved["tokenizer_config.json"])) | running.settings
    whole = Definition(pipeline, roles, settings, class_name, carried_files(_loaded_files(source) | saved))
    return rebuild(from_definition(running.under_generic_class(), origin), whole)


def _loaded_files(source: Any) -> dict[str, bytes]:
    """Returns the files that it was loaded from, if they exist. Saving omits some, such as Whisper's normalizer."""
    files = {}
    for argument, name in source.vocab_files_names.items():
        path = source.init_kwargs.get(argument)
        if isinstance(path, str) and Path(path).is_file():
            files[name] = Path(path).read_bytes()
    return files


def _saved_files(source: Any) -> dict[str, bytes]:
    with scratch_folder() as folder:
        source.save_pretrained(folder)
        return read_paths([folder]).files


def _serialized(backend: Any) -> str:
    try:
        return backend.to_str()
    except Exception as error:  # tokenizers raises a bare Exception
        raise ExplorerError(
            f"This tokenizer cannot be saved ({error}). Replace its custom Python stages with built-in ones."
        ) from error
