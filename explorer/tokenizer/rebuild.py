"""The one way to rebuild a tokenizer, for training, repairs and export alike.

`definition_of` gives all of a tokenizer as plain data, with its edits worked in. The caller changes that,
and `rebuild` writes it as files, under the source's class wherever that class still loads them as defined.
"""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import replace

from explorer.core.encodings import STAGES, Json
from explorer.core.errors import LoadFailed, NotApplicable
from explorer.core.files import Files
from explorer.core.options import find_meant_option, names_a_path, option_notes
from explorer.core.wording import keywords, listed, stage_name
from explorer.engines.protocol import GetProfile
from explorer.engines.table import CURRENT, FILE
from explorer.formats.definition import GENERIC_CLASSES, MODEL_CONFIG, MODEL_FILES, Definition
from explorer.formats.families import pipeline_settings
from explorer.formats.folder import folder_files, json_bytes, special_tokens_map, template_files, tokenizer_config
from explorer.formats.gguf_header import GGUF_FILE, NOT_REBUILT
from explorer.formats.pipeline import single_template, steps, template, vocabulary
from explorer.tokenizer.value import (
    Origin,
    Tokenizer,
    client,
    files_of,
    origin_of,
    profile_of,
    reference_engine,
    running_pipeline,
    setup_of,
    unedited,
)

_SETTINGS_FILES = (
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("chat_template.jinja", "additional_chat_templates/"),
)
_PIPELINE_FILES = ("tokenizer.json", "vocab.json", "merges.txt", "vocab.txt", "ranks.tiktoken", "tiktoken.json")
_SETTINGS_WRITTEN_ANEW = {
    *("tokenizer_class", "added_tokens_decoder", "explorer_format_version", "auto_map"),
    *("additional_special_tokens", "extra_special_tokens", "model_specific_special_tokens"),
}
_SETTINGS_OF_ONE_CALL = {  # transformers stores these by accident
    *("name_or_path", "_name_or_path", "is_local", "local_files_only", "backend", "from_slow", "use_fast"),
    *("max_length", "stride", "truncation_strategy", "pad_to_multiple_of", "pad_token_type_id"),
}
# In transformers 4, these fast classes build their post-processor from `add_bos_token` and `add_eos_token`.
_CONFIGURE_THEIR_ENDS = (
    "LlamaTokenizer",
    "CodeLlamaTokenizer",
    "GemmaTokenizer",
    "CohereTokenizer",
    "GPTNeoXTokenizer",
)
_CLEAN_UP = "clean_up_tokenization_spaces"
_GENERIC_DEFAULTS = {"padding_side": "right", "truncation_side": "right"}


def definition_of(tokenizer: Tokenizer) -> Definition:
    """Returns a fresh definition, which the caller may change. It raises for a class that is written in Python."""
    if reason := files_of(tokenizer).get(NOT_REBUILT):
        raise NotApplicable(f"{reason.decode()} Load the model that it was converted from.")
    profile = profile_of(tokenizer)
    pipeline = _pipeline(tokenizer)
    roles = dict(profile.roles) or _declared_roles(tokenizer)
    files = files_of(tokenizer)
    settings = _settings(tokenizer)
    running = pipeline | profile.stages | {"post_processor": pipeline["post_processor"]}
    settings |= pipeline_settings(Definition(running, roles), declared=settings)
    stored = files.json("tokenizer.json")
    return Definition(
        pipeline,
        roles,
        settings,
        _class_name(tokenizer),
        carried_files(files),
        has_source=True,
        has_template_files=_has_template_files(files),
        lengths={name: stored[name] for name in ("truncation", "padding") if stored.get(name)},
    )


def _has_template_files(files: Mapping[str, bytes]) -> bool:
    return any(name.endswith(".jinja") for name in files)


def carried_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Returns the files that a rebuild does not write anew."""
    return {
        name: data
        for name, data in files.items()
        if not name.startswith((*_SETTINGS_FILES, *_PIPELINE_FILES, GGUF_FILE))
    }


def carried_settings(config: Json) -> Json:
    """Returns the settings of a tokenizer_config.json that a rebuild does not write anew."""
    return {name: value for name, value in config.items() if _is_carried(name, value)}


def from_definition(definition: Definition, origin: Origin) -> Tokenizer:
    """Returns the tokenizer of a definition that has no source, such as a style's."""
    return Tokenizer(Files(folder_files(definition)), origin)


def rebuild(source: Tokenizer, definition: Definition | None = None, *, model_config: bool = True) -> Tokenizer:
    """Returns a tokenizer with no edits left, from the source's definition or a changed one.

    Its notes say what could not be carried. `model_config=False` leaves out the model's own configs.
    """
    origin = Origin(source.name, origin_of(source).made)
    notes = tuple(_left_behind(source))
    if not profile_of(source).has_pipeline:
        return Tokenizer(Files(_python_class_files(source, model_config)), origin, notes=notes)
    definition = definition or definition_of(source)
    if not model_config:
        definition = definition.without_files(*MODEL_FILES)

    if definition.class_name not in (None, *GENERIC_CLASSES):
        # config.json may have had transformers choose another class than the one that the source names.
        names = dict.fromkeys([definition.class_name, profile_of(source).class_name])
        for class_name in (name for name in names if name not in GENERIC_CLASSES):
            built = from_definition(replace(definition, class_name=class_name), origin)
            if _loads_as_defined(built, definition, source):
                return replace(built, notes=notes)
        notes += (
            f"{definition.class_name} would undo a change on loading, so the folder names the generic class, "
            "which runs tokenizer.json as it stands.",
        )
        definition = definition.under_generic_class()

    if profile_of(source).class_name in GENERIC_CLASSES:
        # A family's class has other defaults, so it takes the generic one's place only where there is no source.
        definition = replace(definition, class_name=GENERIC_CLASSES[0])
    if profile_of(source).class_name not in GENERIC_CLASSES or _declared_class(source):
        definition = _with_class_defaults(definition, source)
    built = from_definition(definition, origin)
    if _model_config_overrides_class(built):
        config = files_of(built).json(MODEL_CONFIG)
        harmless = {key: value for key, value in config.items() if key not in ("model_type", "model_name")}
        kept = definition.kept_files | {MODEL_CONFIG: json_bytes(harmless)}
        built = from_definition(replace(definition, kept_files=kept), origin)
        notes += (
            "Left out the model_type of config.json. Beside it, transformers 5 does not use the class named here.",
        )
    return replace(built, notes=(*notes, *_restored_stages(source, built)))


def _restored_stages(source: Tokenizer, built: Tokenizer) -> Iterator[str]:
    """Yields a note if transformers 5 now runs stages of the file that the source's class had replaced."""
    before = profile_of(source)
    if before.class_name in GENERIC_CLASSES or "tokenizer.json" not in files_of(source):
        return
    stored, after = client(unedited(source), FILE).ask(GetProfile()).stages, profile_of(built).stages
    names = [
        stage_name(name)
        for name in ("normalizer", "pre_tokenizer")
        if not stages_alike(name, before.stages, after) and stages_alike(name, stored, after)
    ]
    if names and reference_engine(source) != FILE:
        yield (
            f"transformers {CURRENT.version} now runs the {listed(names)} of tokenizer.json, as transformers 4 does. "
            f"{before.class_name} ran its own, so some texts may get other ids in 5 than they did from the source."
        )


def replaced_stages(tokenizer: Tokenizer, definition: Definition) -> list[str]:
    """Returns the stages before the model in which its class runs other steps than the definition has."""
    running = profile_of(tokenizer).stages
    return [name for name in ("normalizer", "pre_tokenizer") if not stages_alike(name, running, definition.pipeline)]


def _pipeline(tokenizer: Tokenizer) -> Json:
    """Returns the pipeline with the file's stages, unless edited. A class in transformers 5 swaps in its own."""
    pipeline = running_pipeline(tokenizer)
    if "tokenizer.json" not in files_of(tokenizer):
        return pipeline
    stored = running_pipeline(unedited(tokenizer), FILE)
    if stored["model"]["type"] == pipeline["model"]["type"] == "Unigram":
        stored["model"]["vocab"] = pipeline["model"]["vocab"]  # the file's scores can be a bit off those that run
    pipeline["model"] = stored["model"]
    for name in ("normalizer", "pre_tokenizer", "decoder"):
        if not is_stage_edited(tokenizer, name):
            pipeline[name] = stored[name]
    return with_configured_ends(tokenizer, pipeline)


def is_stage_edited(tokenizer: Tokenizer, name: str) -> bool:
    """Tells whether the user replaced that stage, or set an option that changes it."""
    before, after = profile_of(unedited(tokenizer)).stages, profile_of(tokenizer).stages
    return name in setup_of(tokenizer).stages or before[name] != after[name]


def with_configured_ends(tokenizer: Tokenizer, pipeline: Json) -> Json:
    """Returns the pipeline with the start and end token that `add_bos_token` and `add_eos_token` ask for.

    transformers 5 ignores both in a tokenizer_config.json that has a tokenizer.json beside it.
    """
    setup, profile = setup_of(tokenizer), profile_of(tokenizer)
    config = files_of(tokenizer).json("tokenizer_config.json") | setup.options
    class_name = _declared_class(tokenizer) or profile.class_name
    if class_name not in _CONFIGURE_THEIR_ENDS or "post_processor" in setup.stages:
        return pipeline
    present = [name for name, _ in single_template(pipeline["post_processor"])]
    at = present.index("$A")
    ends = {"bos_token": present[:at], "eos_token": present[at + 1 :]}
    for role in ends:
        if role in profile.roles and (is_wanted := config.get(f"add_{role}")) is not None:
            ends[role] = [profile.roles[role]] if is_wanted else []
    start, end = ends.values()
    single, ids = [*start, "$A", *end], vocabulary(pipeline)
    if single == present or not ids.keys() >= {*start, *end}:
        return pipeline
    return pipeline | {"post_processor": template(single, [*single, *start, "$B", *end], ids)}


def _class_name(tokenizer: Tokenizer) -> str | None:
    """Returns the class to write. The files' name goes first, since 5 loads BartTokenizer as RobertaTokenizer."""
    loaded, declared = profile_of(tokenizer).class_name, _declared_class(tokenizer)
    if reference_engine(tokenizer) == FILE:
        return None
    if loaded in GENERIC_CLASSES:  # as 5 loads DeepSeek's, while 4 runs Llama's class with its own defaults
        return declared if declared in _CONFIGURE_THEIR_ENDS else None
    return declared or loaded


def _declared_class(tokenizer: Tokenizer) -> str | None:
    """Returns the model's class that tokenizer_config.json names, if it names one."""
    declared = str(files_of(tokenizer).json("tokenizer_config.json").get("tokenizer_class")).removesuffix("Fast")
    return declared if declared.endswith("Tokenizer") and declared != "PreTrainedTokenizer" else None


def _settings(tokenizer: Tokenizer) -> Json:
    """Returns the settings that the files or the user set. Any other stays at each release's default."""
    files, setup = files_of(tokenizer), setup_of(tokenizer)
    options = {name: value for name, value in setup.options.items() if not find_meant_option(name)}
    settings = carried_settings(files.json("tokenizer_config.json") | options)
    if "chat_template.jinja" in files:  # the profile has it too, unless transformers cannot load
        settings["chat_template"] = files["chat_template.jinja"].decode()
    loaded = {name: value for name, value in profile_of(tokenizer).settings.items() if value is not None}
    settings |= {name: value for name, value in loaded.items() if name in settings or name == "chat_template"}
    if _CLEAN_UP in setup.decoding:
        settings[_CLEAN_UP] = setup.decoding[_CLEAN_UP]
    return copy.deepcopy(settings)


def _with_class_defaults(definition: Definition, source: Tokenizer) -> Definition:
    """Adds the settings that only the source's class had set, for a tokenizer that leaves that class."""
    loaded = profile_of(source).settings
    of_class = {name: value for name, value in loaded.items() if value != _GENERIC_DEFAULTS.get(name, value)}
    # The generic class's defaults for these have changed between releases.
    of_class |= {name: loaded[name] for name in ("model_input_names", _CLEAN_UP) if name in loaded}
    return replace(definition, settings=of_class | definition.settings)


def _is_carried(name: str, value: object) -> bool:
    is_role = name.endswith("_token") and isinstance(value, str | dict)
    is_path = name.endswith("_file") or names_a_path(name, value)
    return not (is_role or is_path or name in _SETTINGS_WRITTEN_ANEW or name in _SETTINGS_OF_ONE_CALL)


def _declared_roles(tokenizer: Tokenizer) -> dict[str, str]:
    """Returns the roles that the files name, for a folder that transformers cannot load."""
    files = files_of(tokenizer)
    added = [token["content"] for token in profile_of(tokenizer).added]
    roles = {}
    for role, token in (files.json("special_tokens_map.json") | files.json("tokenizer_config.json")).items():
        content = token.get("content") if isinstance(token, dict) else token
        if role.endswith("_token") and content in added:
            roles[role] = str(content)
    return roles


def _python_class_files(tokenizer: Tokenizer, model_config: bool) -> dict[str, bytes]:
    """Returns the files for a class with no tokenizer.json, such as ByT5's, which keeps its own vocabulary."""
    profile, own = profile_of(tokenizer), files_of(tokenizer)
    files = {name: data for name, data in own.items() if not name.startswith(_SETTINGS_FILES)}
    if not model_config:
        files = {name: data for name, data in files.items() if name not in MODEL_FILES}
    config = tokenizer_config(profile.class_name, _settings(tokenizer), profile.roles, profile.added)
    files["tokenizer_config.json"] = json_bytes(config)
    files["special_tokens_map.json"] = json_bytes(special_tokens_map(profile.roles, profile.added))
    if _has_template_files(own):
        files |= template_files(profile.settings.get("chat_template"))
    new = {token["content"]: token["id"] for token in profile.added if token["content"] in setup_of(tokenizer).tokens}
    if added := own.json("added_tokens.json") | new:
        files["added_tokens.json"] = json_bytes(added)
    return files


def _loads_as_defined(built: Tokenizer, definition: Definition, source: Tokenizer) -> bool:
    try:
        loaded = profile_of(built)
    except (LoadFailed, NotApplicable):
        return False
    before = profile_of(source)
    for name in STAGES:
        # The class may go on replacing a stage as it did in the source. A post-processor would then have old ids.
        as_before = name != "post_processor" and stages_alike(name, loaded.stages, before.stages)
        if not (as_before or stages_alike(name, loaded.stages, definition.pipeline)):
            return False
    return (
        before.class_name in (loaded.class_name, *GENERIC_CLASSES)
        and loaded.roles == definition.roles
        and loaded.added == definition.pipeline["added_tokens"]
        and loaded.vocab_size in (len(vocabulary(definition.pipeline)), before.vocab_size)
    )


def stages_alike(name: str, first: Json, second: Json) -> bool:
    """Tells whether two pipelines do the same in this stage, however they spell it."""
    return _effective_steps(name, first[name]) == _effective_steps(name, second[name])


def _effective_steps(name: str, stage: Json | None) -> list[Json]:
    if name != "decoder":
        return steps(stage)
    # As a decoder, ByteLevel stores the pre-tokenizer's options and reads none of them.
    return [{"type": "ByteLevel"} if step["type"] == "ByteLevel" else step for step in steps(stage)]


def _model_config_overrides_class(built: Tokenizer) -> bool:
    files = files_of(built)
    if "model_type" not in files.json(MODEL_CONFIG):
        return False
    return profile_of(built).class_name not in (
        files.json("tokenizer_config.json")["tokenizer_class"],
        *GENERIC_CLASSES,
    )


def _left_behind(tokenizer: Tokenizer) -> Iterator[str]:
    files = files_of(tokenizer)
    if per_call := {name: value for name, value in setup_of(tokenizer).decoding.items() if name != _CLEAN_UP}:
        yield f"No file can hold `{keywords(per_call)}`: pass it to each decode call."
    options = setup_of(tokenizer).options
    for name in options:
        for note in option_notes([name]):
            yield f"{note} It is left out of the files." if find_meant_option(name) else note
    if "auto_map" in files.json("tokenizer_config.json"):
        yield "The source names a class in its own code. That code never ran here, and is not exported."
