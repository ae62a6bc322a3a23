"""What a file or a loaded tokenizer states, in one form, so that all are compared alike.

A reader gives a kind to the parts that it knows. Every other field is a setting, so none goes unseen.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from explorer.core.encodings import BYTE_LETTERS, STAGES, Json
from explorer.engines.protocol import ListEntries
from explorer.formats.definition import MODEL_CONFIG
from explorer.formats.pipeline import merge_pairs, model_type, model_vocabulary, steps
from explorer.formats.ranks import RANKS, read_ranks
from explorer.sources.tokenizers.names import is_sentencepiece
from explorer.tokenizer.value import Tokenizer, client, profile_of, running_pipeline, setup_of

# The values by name, under their kind and their place in the file. One file may state a token's flags in two places.
Facts = defaultdict[tuple[str, str], dict[Any, Any]]

# These record how a file was saved.
_STAMPS = {
    *("name_or_path", "_name_or_path", "is_local", "local_files_only", "transformers_version", "_from_model_config"),
    *("input", "model_prefix"),
}
# What a tokenizer or `generate` reads of a model's config.
_OF_TOKENS = re.compile(
    r"token|vocab|_ids?$|^model_(type|name)$|^(min|max)_length$|beam|penalty|ngram|do_sample|^temperature|^top_[kp]"
)


def read_loaded_facts(tokenizer: Tokenizer) -> Facts:
    """Returns what its reference engine runs, with all its edits."""
    profile, entries = profile_of(tokenizer), client(tokenizer).ask(ListEntries())
    facts = _read_config(profile.settings | setup_of(tokenizer).decoding | {"tokenizer_class": profile.class_name})
    if profile.has_pipeline:
        _add_model(facts, running_pipeline(tokenizer)["model"])
    facts["id", ""] = dict(zip(entries.raws, entries.ids, strict=True))
    facts["role", ""] = dict(profile.roles)
    facts["stage", ""] = {name: steps(stage) for name, stage in profile.stages.items()}
    _add_tokens(facts, profile.added)
    return facts


def read_edit_facts(tokenizer: Tokenizer, config: Json) -> Facts:
    """Returns what its edits tell an engine beside that config. Some engines heed what the reference does not."""
    setup = setup_of(tokenizer)
    facts = _read_config(config | setup.options)
    facts["edit", ""] = {name: [edit] for name, edit in (setup.stages | setup.tokens).items()}
    return facts


def read_file_facts(name: str, data: bytes, defaults: Json) -> Facts:
    """Returns what a file states. `defaults` is tokenizer.json with the fields that an old file leaves out."""
    if name == "tokenizer.json":
        return _read_pipeline(json.loads(data), defaults)
    if name.endswith(".json"):
        return _read_json(name, json.loads(data))
    if is_sentencepiece(name):
        return _read_sentencepiece(name, data)
    if name == RANKS:
        ranks = read_ranks(data).items()
        return facts_of("id", {"".join(map(BYTE_LETTERS.__getitem__, token)): rank for token, rank in ranks})
    text = data.decode().replace("\r\n", "\n")
    lines = text.removesuffix("\n").split("\n")
    if name == "vocab.txt":
        return facts_of("id", {token: number for number, token in enumerate(lines)})
    if name == "merges.txt":
        merges = [line.split() for line in lines if line.strip() and not line.startswith("#version")]
        # Slow classes skip the first line and whatever follows the last line break, even if that is a merge.
        form = {"has_header": text.startswith("#version"), "ends_with_newline": text.endswith("\n")}
        return facts_of("merge", {tuple(pair): rank for rank, pair in enumerate(merges)}) | facts_of("setting", form)
    if name.endswith(".jinja"):
        return facts_of("template", {name.partition("/")[2].removesuffix(".jinja") or "default": text})
    return read_text_facts(data)


def read_text_facts(data: bytes) -> Facts:
    """Returns the text of a file of no known form."""
    return facts_of("text", {"": data.decode(errors="backslashreplace")})


def facts_of(kind: str, values: dict[Any, Any]) -> Facts:
    return defaultdict(dict, {(kind, ""): values})


def _read_json(name: str, content: Json) -> Facts:
    if name in ("tokenizer_config.json", "special_tokens_map.json", "chat_template.json"):
        return _read_config(content)
    if name in ("vocab.json", "added_tokens.json") and all(isinstance(each, int) for each in content.values()):
        return facts_of("id" if name == "vocab.json" else "added", content)
    if name == "tiktoken.json":
        return facts_of("added", dict(content.pop("special_tokens", {}))) | facts_of("setting", content)
    if name == MODEL_CONFIG:
        content = _keep_token_settings(content)
    return facts_of("setting", _without_stamps(content) if name.endswith("config.json") else content)


def _without_stamps(settings: Json) -> Json:
    return {name: value for name, value in settings.items() if name not in _STAMPS}


def _keep_token_settings(config: Json) -> Json:
    """Returns the parts of a model's config that a tokenizer or `generate` reads.

    >>> _keep_token_settings({"hidden_size": 8, "text_config": {"eos_token_id": 2, "layers": 1}, "rope": {"n": 2}})
    {'text_config': {'eos_token_id': 2}}
    """
    kept = {}
    for name, value in config.items():
        if _OF_TOKENS.search(name):
            kept[name] = value
        elif isinstance(value, dict) and (inner := _keep_token_settings(value)):
            kept[name] = inner
    return kept


def _read_config(config: Json) -> Facts:
    settings = _without_stamps(config)
    facts = facts_of("class", {"": settings.pop("tokenizer_class", None)})
    added = settings.pop("added_tokens_decoder", {})
    _add_tokens(facts, (token | {"id": int(token_id)} for token_id, token in added.items()))
    templates = settings.pop("chat_template", None) or {}
    if isinstance(templates, list):
        templates = {each["name"]: each["template"] for each in templates}
    facts["template", ""] = templates if isinstance(templates, dict) else {"default": templates}

    def content(token: Any, place: str) -> Any:
        if not (isinstance(token, dict) and "content" in token):
            return token
        facts["flags", place][token["content"]] = _flags(token)
        return token["content"]

    for name, value in settings.items():
        plain = [content(each, name) for each in value] if isinstance(value, list) else content(value, name)
        facts["role" if name.endswith("_token") and isinstance(plain, str) else "setting", ""][name] = plain
    return facts


def _read_pipeline(pipeline: Json, defaults: Json) -> Facts:
    facts: Facts = defaultdict(dict)
    _add_model(facts, defaults.get("model", {}) | pipeline.pop("model"))
    _add_tokens(facts, pipeline.pop("added_tokens", []))
    for name in STAGES:
        own, whole = steps(pipeline.pop(name, None)), steps(defaults.get(name))
        facts["stage", ""][name] = list(map(dict.__or__, whole, own)) if len(own) == len(whole) else own
    facts["setting", ""] |= pipeline
    return facts


def _add_model(facts: Facts, model: Json) -> None:
    facts["id", ""] = model_vocabulary(model)
    facts["merge", ""] = {pair: rank for rank, pair in enumerate(merge_pairs(model))}
    facts["score", ""] = dict(model["vocab"]) if isinstance(model["vocab"], list) else {}
    # An empty prefix and none at all mean the same.
    settings = {name: value for name, value in model.items() if name not in ("vocab", "merges") and value != ""}
    facts["setting", ""]["model"] = settings | {"type": model_type(model)}


def _add_tokens(facts: Facts, tokens: Iterable[Json]) -> None:
    for token in tokens:
        facts["added", ""][token["content"]] = token["id"]
        facts["flags", ""][token["content"]] = _flags(token)


def _flags(token: Json) -> Json:
    return {name: value for name, value in token.items() if name not in ("id", "content", "__type")}


def _read_sentencepiece(name: str, data: bytes) -> Facts:
    from explorer.formats.sentencepiece_model import whole_model  # protobuf is slow to import

    model = whole_model(data, name)
    facts = facts_of("id", {piece.piece: number for number, piece in enumerate(model.pieces)})
    for piece in model.pieces:
        facts["score", ""][piece.piece] = piece.score
        facts["flags", ""][piece.piece] = {"type": piece.Type.Name(piece.type)}
    for part in ("trainer_spec", "normalizer_spec", "denormalizer_spec"):
        spec = getattr(model, part)
        values = {field.name: getattr(spec, field.name) for field in spec.DESCRIPTOR.fields}
        plain = {
            key: value if isinstance(value, str | bytes | int | float) else [*value] for key, value in values.items()
        }
        facts["setting", ""][part] = _without_stamps(plain)
    return facts
