"""Refuse files that are no tokenizer's before any library sees them, and name what is wrong."""

import json
import re
from typing import Any

from explorer.core import limits
from explorer.core.decoding import decoded
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, LoadFailed, MissingCompanion
from explorer.core.options import names_a_path
from explorer.formats.definition import GENERATION_CONFIG
from explorer.formats.folder import json_bytes
from explorer.sources.tokenizers.names import SENTENCEPIECE, holds_vocabulary, is_sentencepiece, name_by_content

_LFS_POINTER = b"version https://git-lfs"
_CONFIGS = ("tokenizer_config.json", "special_tokens_map.json", "config.json")


def validated(found: dict[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """Returns the files without what editors add to them, and notes on anything left out."""
    found, notes = _without_damaged_generation_config(found)
    files = {name: _cleaned(name, data) for name, data in found.items()}
    if strays := _strays(files):
        files = {name: data for name, data in files.items() if name not in strays}
        notes += [f"Left out {name}: that is no {kind}." for name, kind in strays.items()]
    parsed = {name: _parsed(name, data) for name, data in files.items() if name.endswith(".json")}
    vocabularies = list(filter(holds_vocabulary, files))
    if "merges.txt" in files and not vocabularies:
        raise MissingCompanion("vocab.json", "merges.txt")
    if "tokenizer.json" in parsed:
        _check_pipeline(parsed["tokenizer.json"])
    for name in ("vocab.json", "added_tokens.json"):
        # Speech models keep one vocabulary for each language in vocab.json.
        _check_ids([i for i in parsed.get(name, {}).values() if not isinstance(i, dict)], name)

    _check_config(parsed.get("tokenizer_config.json", {}))
    if vocabularies == ["vocab.json"]:
        notes += _notes_on_merges(parsed["vocab.json"], files)
    if len(vocabularies) == 1 and is_sentencepiece(vocabularies[0]):
        from explorer.formats.sentencepiece_model import whole_model  # protobuf is slow to import

        whole_model(files[vocabularies[0]], "This file" if len(files) == 1 else vocabularies[0])
    for name in _CONFIGS:
        config = parsed.get(name, {})
        if paths := [key for key, value in config.items() if names_a_path(key, value)]:
            files[name] = json_bytes({key: value for key, value in config.items() if key not in paths})
            notes.append(f"Left out {', '.join(paths)} of {name}: only the tokenizer's own files are read.")
    return files, notes


def _without_damaged_generation_config(found: dict[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """Leaves that file out with a note if it is damaged, since no library needs it to load a tokenizer."""
    try:
        _parsed(GENERATION_CONFIG, _cleaned(GENERATION_CONFIG, found.get(GENERATION_CONFIG, b"{}")))
    except ExplorerError as error:
        others = {name: data for name, data in found.items() if name != GENERATION_CONFIG}
        return others, [f"The model's stop tokens are not known. {error}"]
    return found, []


def _strays(files: dict[str, bytes]) -> dict[str, str]:
    """Returns the files that only share a vocabulary's name, with what they are not. A lone one is not judged."""
    strays: dict[str, str] = {}
    if sum(map(holds_vocabulary, files)) > 1:
        for name in filter(is_sentencepiece, files):
            if name_by_content(files[name]) != SENTENCEPIECE:
                strays[name] = "whole SentencePiece model"
        if files.get("vocab.json", b"").lstrip().startswith(b"["):
            strays["vocab.json"] = "map from tokens to ids"
    return strays


def _notes_on_merges(vocab: Json, files: dict[str, bytes]) -> list[str]:
    """Returns notes, or raises, if merges are missing. transformers would load them and split words further."""
    words = [token for token in vocab if token.startswith("Ġ") and len(token) > 1 and type(vocab[token]) is int]
    if not words:
        return []
    if "merges.txt" not in files:
        raise MissingCompanion("merges.txt", "vocab.json")
    made = {line.replace(" ", "") for line in files["merges.txt"].decode().split("\n")}
    if max(words, key=vocab.__getitem__) in made:
        return []
    lost = sum(word not in made for word in words)
    problem = f"no merge makes {lost:,} of the words in vocab.json"
    if lost > max(len(words) // 10, 20) or lost == len(words):
        raise ExplorerError(f"merges.txt is empty or cut short: {problem}. Copy it again.")
    return [f"merges.txt may be cut short: {problem}."]


def explain_merges(pipeline: Json) -> None:
    """Raises if the merges are why a library has refused this tokenizer.json, since its own words say nothing."""
    model = pipeline.get("model", {})
    merges = model.get("merges")
    for number, merge in enumerate(merges if isinstance(merges, list) else [], 1):
        pair = merge.split(" ") if isinstance(merge, str) else merge
        subject = f"Merge {number:,} of tokenizer.json, {merge!r:.60},"
        if isinstance(merge, str) and len(pair) > 2:
            raise LoadFailed(
                f"{subject} has a token with a space in it, so nobody can tell where its first token ends. "
                'Releases of tokenizers before 0.20 wrote such files. Write each merge as a pair, as in ["a", " "].'
            )
        if not (isinstance(pair, list) and len(pair) == 2 and all(isinstance(token, str) for token in pair)):
            raise LoadFailed(f"{subject} is not two tokens. Mend it, or copy the file again.")
        if type(merge) is not type(merges[0]):
            raise LoadFailed(f"{subject} is not written as the first one is. Write them all as pairs.")
        if unknown := [token for token in pair if token not in model["vocab"]]:
            raise LoadFailed(f"{subject} needs {unknown[0]!r:.60}, which the vocabulary lacks. Mend or remove it.")


def _check_config(config: Json) -> None:
    added = config.get("added_tokens_decoder", {})
    if not (isinstance(added, dict) and all(isinstance(token, dict) for token in added.values())):
        raise ExplorerError("added_tokens_decoder in tokenizer_config.json must map ids to tokens. Mend or remove it.")


def _cleaned(name: str, data: bytes) -> bytes:
    if data.startswith(_LFS_POINTER):
        raise ExplorerError(f"{name} is a Git LFS pointer, not the file itself. Run `git lfs pull` there.")
    if not name.endswith((".json", ".txt", ".jinja", ".tiktoken")):
        return data
    try:
        text = decoded(data)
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
