"""Refuse files that are no tokenizer's before any library sees them, and name what is wrong."""

import json
import re
from typing import Any

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, MissingCompanion
from explorer.core.options import names_a_path
from explorer.formats.definition import GENERATION_CONFIG
from explorer.formats.folder import json_bytes
from explorer.sources.tokenizers.names import holds_vocabulary

_LFS_POINTER = b"version https://git-lfs"
_CONFIGS = ("tokenizer_config.json", "special_tokens_map.json", "config.json")


def validated(found: dict[str, bytes], source: str) -> tuple[dict[str, bytes], list[str]]:
    """The files without what editors add to them, and notes on anything left out."""
    found, notes = _without_damaged_generation_config(found)
    files = {name: _cleaned(name, data) for name, data in found.items()}
    parsed = {name: _parsed(name, data) for name, data in files.items() if name.endswith(".json")}
    if not any(map(holds_vocabulary, files)) and "tokenizer_class" not in parsed.get("tokenizer_config.json", {}):
        if "merges.txt" in files:
            raise MissingCompanion("vocab.json", "merges.txt")
        raise ExplorerError(
            f"{source} has no vocabulary. Give a tokenizer.json, a vocab.json with its merges.txt, "
            "a vocab.txt or a SentencePiece model, or a folder or zip that holds one."
        )
    if "tokenizer.json" in parsed:
        _check_pipeline(parsed["tokenizer.json"])
    for name in ("vocab.json", "added_tokens.json"):
        # Speech models keep one vocabulary for each language in vocab.json.
        _check_ids([i for i in parsed.get(name, {}).values() if not isinstance(i, dict)], name)

    _check_config(parsed.get("tokenizer_config.json", {}))

    if strays := _stray_models(files):
        files = {name: data for name, data in files.items() if name not in strays}
        notes.append(f"Left out {', '.join(strays)}: that is no SentencePiece model.")
    for name in _CONFIGS:
        config = parsed.get(name, {})
        if paths := [key for key, value in config.items() if names_a_path(key, value)]:
            files[name] = json_bytes({key: value for key, value in config.items() if key not in paths})
            notes.append(f"Left out {', '.join(paths)} of {name}: only the tokenizer's own files are read.")
    return files, notes


def _without_damaged_generation_config(found: dict[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """No library needs it to load a tokenizer."""
    try:
        _parsed(GENERATION_CONFIG, _cleaned(GENERATION_CONFIG, found.get(GENERATION_CONFIG, b"{}")))
    except ExplorerError as error:
        others = {name: data for name, data in found.items() if name != GENERATION_CONFIG}
        return others, [f"The model's stop tokens are not known. {error}"]
    return found, []


def _stray_models(files: dict[str, bytes]) -> list[str]:
    """Such as word2vec.model. One that stands alone is kept, so that its reader can say what is wrong."""
    models = [name for name in files if name.endswith(".model")]
    if not models or sum(map(holds_vocabulary, files)) == 1:
        return []
    from explorer.formats.sentencepiece_model import model_pieces  # protobuf is slow to import

    return [name for name in models if not model_pieces(files[name])]


def _check_config(config: Json) -> None:
    added = config.get("added_tokens_decoder", {})
    if not (isinstance(added, dict) and all(isinstance(token, dict) for token in added.values())):
        raise ExplorerError("added_tokens_decoder in tokenizer_config.json must map ids to tokens. Mend or remove it.")


def _cleaned(name: str, data: bytes) -> bytes:
    if data.startswith(_LFS_POINTER):
        raise ExplorerError(f"{name} is a Git LFS pointer, not the file itself. Run `git lfs pull` there.")
    if not name.endswith((".json", ".txt", ".jinja")):
        return data
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ExplorerError(f"{name} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
    if "\0" in text[:4]:
        raise ExplorerError(f"{name} looks like UTF-16. Save it as UTF-8.")
    if name.endswith(".txt"):
        text = re.sub(r"\r\n?", "\n", text)
    return text.encode()


def _parsed(name: str, data: bytes) -> Json:
    try:
        content = json.loads(data)
        if b"\\ud" in data.lower():  # an escape may be half a character
            json_bytes(content, indent=None)
    except (ValueError, RecursionError) as error:
        raise ExplorerError(f"{name} is not valid JSON, or it is cut short ({error}). Copy it again.") from None
    if not isinstance(content, dict):
        raise ExplorerError(f"{name} is JSON, but not a tokenizer's: it holds no object. Check the file.")
    return content


def _check_pipeline(pipeline: Json) -> None:
    if len(pipeline) > 1 and all(type(value) is int for value in pipeline.values()):
        raise MissingCompanion("merges.txt", "This file is no tokenizer.json but a vocab.json, which")
    if str(pipeline.get("version")).startswith("2"):
        raise ExplorerError(
            "This tokenizer.json is in format 2.0, which only tokenizers 1.0 reads. "
            "Load the file that it was made from."
        )
    model = pipeline.get("model")
    vocab = model.get("vocab") if isinstance(model, dict) else None
    added = pipeline.get("added_tokens", [])
    if not (isinstance(vocab, dict | list) and isinstance(added, list)):
        raise ExplorerError(
            "This file is JSON, but no tokenizer.json: it has no model with a vocabulary. "
            "If it is a vocab.json, give its merges.txt with it."
        )
    _check_ids(list(vocab.values()) if isinstance(vocab, dict) else [len(vocab)], "tokenizer.json")
    _check_ids([token.get("id") if isinstance(token, dict) else None for token in added], "tokenizer.json")


def _check_ids(ids: list[Any], name: str) -> None:
    if not all(type(token_id) is int and token_id >= 0 for token_id in ids):
        raise ExplorerError(f"{name} is JSON, but its ids are not all whole numbers. Check the file.")
    limits.VOCABULARY.enforce(max(ids, default=0), f"An id in {name}")
