"""A blueprint as the files that every release loads, slow classes included."""

import json
from contextlib import suppress
from typing import Any

from explorer.errors import NotApplicable
from explorer.formats.blueprint import GENERIC_CLASSES, ROLES, Blueprint
from explorer.formats.families import Family, family_of
from explorer.formats.pipeline import merge_pairs, model_type, model_vocabulary, portable, steps
from explorer.formats.ranks import tiktoken_files
from explorer.tokens import FLAGS, Json

_NO_LENGTH_LIMIT = 10**20  # transformers stores 1e30 for none


def json_bytes(content: Any, *, indent: int | None = 2) -> bytes:
    return (json.dumps(content, ensure_ascii=False, indent=indent) + "\n").encode()


def folder_files(blueprint: Blueprint) -> dict[str, bytes]:
    pipeline = blueprint.pipeline
    family = family_of(blueprint)
    files = {
        "tokenizer.json": json_bytes(portable(pipeline), indent=None),
        "tokenizer_config.json": json_bytes(_config(blueprint, family)),
        "special_tokens_map.json": json_bytes(_special_tokens_map(blueprint)),
    }
    base = model_vocabulary(pipeline["model"])
    if beyond := {t["content"]: t["id"] for t in pipeline["added_tokens"] if t["content"] not in base}:
        files["added_tokens.json"] = json_bytes(beyond)
    if family and family.sentencepiece_file:
        from explorer.formats.sentencepiece_model import write_model  # protobuf is slow to import

        files[family.sentencepiece_file] = write_model(blueprint)
    else:
        files |= _vocabulary_files(pipeline["model"])
    with suppress(NotApplicable):
        files |= tiktoken_files(pipeline)
    return files


def _config(blueprint: Blueprint, family: Family | None) -> Json:
    added = blueprint.pipeline["added_tokens"]
    own_class = family.slow_class if family and family.names_its_class else None
    config: Json = {
        "tokenizer_class": blueprint.class_name or own_class or GENERIC_CLASSES[0],
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
        **(family.settings(blueprint) if family else {}),
        **{name: value for name, value in blueprint.settings.items() if value is not None},
        # An absent role is written as null, or the class would add its own default token.
        **dict.fromkeys(ROLES),
        **blueprint.roles,
        "additional_special_tokens": [
            t["content"] for t in added if t["special"] and t["content"] not in blueprint.roles.values()
        ],
        "added_tokens_decoder": {
            str(token["id"]): {key: token[key] for key in ("content", *FLAGS, "special")} for token in added
        },
    }
    if config.get("model_max_length", 0) > _NO_LENGTH_LIMIT:
        del config["model_max_length"]
    if family and config["tokenizer_class"] in GENERIC_CLASSES:
        config["explorer_slow_class"] = family.slow_class
    for step in steps(blueprint.pipeline.get("pre_tokenizer")):
        if step["type"] == "ByteLevel":  # 4.57 overwrites the file's value with this one
            config["add_prefix_space"] = step["add_prefix_space"]
    return config


def _special_tokens_map(blueprint: Blueprint) -> Json:
    """Only 4.33 reads this, and it is the one place where that release finds a token's flags."""
    flagged = {
        token["content"]: {key: token[key] for key in ("content", *FLAGS)}
        for token in blueprint.pipeline["added_tokens"]
    }
    roles = {role: flagged.get(token, token) for role, token in blueprint.roles.items() if role in ROLES}
    others = [token for content, token in flagged.items() if content not in blueprint.roles.values()]
    return roles | ({"additional_special_tokens": others} if others else {})


def _vocabulary_files(model: Json) -> dict[str, bytes]:
    ids = dict(sorted(model_vocabulary(model).items(), key=lambda entry: entry[1]))
    if model_type(model) == "BPE":
        merges = "".join(f"{left} {right}\n" for left, right in merge_pairs(model))
        return {"vocab.json": json_bytes(ids, indent=None), "merges.txt": f"#version: 0.2\n{merges}".encode()}
    if model_type(model) == "WordPiece":
        return {"vocab.txt": "".join(f"{token}\n" for token in ids).encode()}
    return {}
