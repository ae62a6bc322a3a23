"""What a loaded tokenizer is."""

import copy
import json
import unicodedata
from importlib import import_module

from explorer.core.encodings import FLAGS, STAGES, TOKENIZER_SETTINGS, Json
from explorer.engines.protocol import (
    CompleteModelConfig,
    Describe,
    Description,
    FindUnassigned,
    GetLoadWarnings,
    GetPipeline,
    GetPreset,
    GetProfile,
    GetStages,
    Preset,
    Profile,
    Unassigned,
)
from explorer.engines.worker.adapter import Adapter, stage_text


def describe(adapter: Adapter, request: Describe) -> Description:
    return adapter.description


def load_warnings(adapter: Adapter, request: GetLoadWarnings) -> list[str]:
    return list(adapter.load_warnings)


def complete_model_config(adapter: Adapter, request: CompleteModelConfig) -> Json:
    try:
        kind = import_module("transformers").CONFIG_MAPPING[request.config["model_type"]]
        return json.loads(kind.from_dict(copy.deepcopy(request.config)).to_json_string(use_diff=False))
    except Exception:  # the model has code of its own, or settings that this release refuses
        return request.config


def pipeline(adapter: Adapter, request: GetPipeline) -> str:
    with adapter.whole_texts() as backend:
        return backend.to_str()


def profile(adapter: Adapter, request: GetProfile) -> Profile:
    native, backend = adapter.native, adapter.backend
    added = native.added_tokens_decoder if backend is None else backend.get_added_tokens_decoder()
    roles = getattr(native, "special_tokens_map", {})
    return Profile(
        class_name=type(native).__name__,
        model="Python" if backend is None else type(backend.model).__name__,
        spelling=adapter.spelling,
        vocab_size=backend.get_vocab_size() if native is backend else len(native),
        roles={role: token for role, token in roles.items() if isinstance(token, str)},
        added=[
            {"id": token_id, "content": token.content} | {flag: getattr(token, flag) for flag in (*FLAGS, "special")}
            for token_id, token in sorted(added.items())
        ],
        settings={name: getattr(native, name) for name in TOKENIZER_SETTINGS if hasattr(native, name)},
        stages=stages_of(adapter),
    )


def running_stages(adapter: Adapter, request: GetStages) -> dict[str, Json | None]:
    return stages_of(adapter)


def stages_of(adapter: Adapter) -> dict[str, Json | None]:
    stages = {name: getattr(adapter.backend, name, None) for name in STAGES}
    return {name: None if stage is None else json.loads(stage_text(stage)) for name, stage in stages.items()}


def preset(adapter: Adapter, request: GetPreset) -> Preset | None:
    return adapter.preset


def unassigned(adapter: Adapter, request: FindUnassigned) -> Unassigned:
    unknown = sorted(letter for letter in set(request.text) if unicodedata.category(letter) == "Cn")
    return Unassigned("".join(unknown), unicodedata.unidata_version)
