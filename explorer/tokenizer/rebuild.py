"""Work a tokenizer's edits and load options into its files, so that plain loading gives the same."""

import json
from collections.abc import Iterator
from dataclasses import replace

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.options import names_a_path
from explorer.core.wording import listed
from explorer.formats.definition import GENERIC_CLASSES, Definition
from explorer.formats.families import family_of
from explorer.formats.folder import folder_files, json_bytes, special_tokens_map, tokenizer_config
from explorer.formats.pipeline import prefix_space
from explorer.tokenizer.value import Origin, Tokenizer

# Written anew or, in the case of config.json, the model's and not the tokenizer's.
_REPLACED_FILES = (
    *("config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("chat_template.jinja", "additional_chat_templates/"),
)
_PIPELINE_FILES = ("tokenizer.json", "vocab.json", "merges.txt", "vocab.txt", "ranks.tiktoken", "tiktoken.json")
_REPLACED_SETTINGS = {
    *("tokenizer_class", "added_tokens_decoder", "explorer_format_version", "auto_map"),
    *("additional_special_tokens", "extra_special_tokens", "model_specific_special_tokens"),
    # About one load or one call, and stored by accident.
    *("name_or_path", "_name_or_path", "is_local", "local_files_only", "backend", "from_slow", "use_fast"),
    *("max_length", "stride", "truncation_strategy", "pad_to_multiple_of", "pad_token_type_id"),
}
_CLEAN_UP = "clean_up_tokenization_spaces"


def bake(tokenizer: Tokenizer) -> Tokenizer:
    """The same tokenizer with no edits left. Its notes say what changed or could not be carried."""
    notes = list(_left_behind(tokenizer))
    if tokenizer.profile.model == "Python":
        return _holding(_python_class_files(tokenizer), tokenizer, notes)
    definition = complete_definition(tokenizer)
    if definition.class_name is None:
        return _holding(folder_files(definition), tokenizer, notes)
    for class_name in dict.fromkeys([definition.class_name, tokenizer.profile.class_name]):
        baked = _holding(folder_files(replace(definition, class_name=class_name)), tokenizer, notes)
        if _loads_alike(baked, tokenizer):
            return baked
    notes.append(
        f"{definition.class_name} would undo an edit on loading, so the folder names the generic class, "
        "which runs tokenizer.json as it stands."
    )
    running = running_pipeline(tokenizer)
    return _holding(folder_files(generic(replace(definition, pipeline=running))), tokenizer, notes)


def complete_definition(tokenizer: Tokenizer) -> Definition:
    """Its definition, with the source's class name, its other settings and its other files."""
    definition = tokenizer.definition
    pipeline = _without_call_state(definition.pipeline)
    if pipeline["model"]["type"] == "Unigram":  # the file's scores can be off by a bit from those that run
        pipeline["model"]["vocab"] = running_pipeline(tokenizer)["model"]["vocab"]

    running = replace(definition, pipeline=pipeline | tokenizer.profile.stages)
    family = family_of(running)
    settings = _settings(tokenizer, family.settings(running) if family else {})
    if prefix_space(running.pipeline) is not None:
        settings["add_prefix_space"] = prefix_space(running.pipeline)

    declared = str(tokenizer.files.json("tokenizer_config.json").get("tokenizer_class")).removesuffix("Fast")
    is_specific = declared.endswith("Tokenizer") and declared != "PreTrainedTokenizer"
    kept = {name: data for name, data in _other_files(tokenizer).items() if name not in _PIPELINE_FILES}
    class_name = definition.class_name and (declared if is_specific else definition.class_name)
    return Definition(pipeline, definition.roles or _declared_roles(tokenizer), settings, class_name, kept)


def generic(definition: Definition) -> Definition:
    """Under the class that rebuilds nothing. The former one stays on as the slow class."""
    slow_class = {"explorer_slow_class": definition.class_name} if definition.class_name else {}
    return replace(definition, class_name=GENERIC_CLASSES[0], settings=definition.settings | slow_class)


def running_pipeline(tokenizer: Tokenizer) -> Json:
    """As its reference engine runs it, with whatever the class rebuilt."""
    return _without_call_state(json.loads(tokenizer.run(tokenizer.reference_engine, "basic.pipeline")))


def _without_call_state(pipeline: Json) -> Json:
    """transformers sets these at each call, and other readers of the file would apply them to every text."""
    return pipeline | {"truncation": None, "padding": None}


def _settings(tokenizer: Tokenizer, from_pipeline: Json) -> Json:
    given = tokenizer.files.json("tokenizer_config.json") | tokenizer.options
    carried = {
        name: value
        for name, value in given.items()
        if not (name in _REPLACED_SETTINGS or name.endswith("_file") or names_a_path(name, value))
        and not (name.endswith("_token") and isinstance(value, str | dict))
    }
    if "chat_template.jinja" in tokenizer.files:  # the profile has it too, unless transformers cannot load
        carried["chat_template"] = tokenizer.files["chat_template.jinja"].decode()
    loaded = {name: value for name, value in tokenizer.profile.settings.items() if value is not None}
    decoding = {name: value for name, value in tokenizer.decode_options.items() if name == _CLEAN_UP}
    return carried | from_pipeline | loaded | decoding


def _declared_roles(tokenizer: Tokenizer) -> dict[str, str]:
    """For a folder that transformers cannot load, and so gave no roles."""
    files, added = tokenizer.files, [token["content"] for token in tokenizer.profile.added]
    declared = files.json("special_tokens_map.json") | files.json("tokenizer_config.json")
    contents = {role: t.get("content") if isinstance(t, dict) else t for role, t in declared.items()}
    return {role: str(token) for role, token in contents.items() if role.endswith("_token") and token in added}


def _other_files(tokenizer: Tokenizer) -> dict[str, bytes]:
    return {name: data for name, data in tokenizer.files.items() if not name.startswith(_REPLACED_FILES)}


def _python_class_files(tokenizer: Tokenizer) -> dict[str, bytes]:
    """A class with no tokenizer.json, such as ByT5's, keeps its own vocabulary files."""
    profile = tokenizer.profile
    config = tokenizer_config(profile.class_name, _settings(tokenizer, {}), profile.roles, profile.added)
    new = {token.content for token in tokenizer.added}
    beyond = tokenizer.files.json("added_tokens.json") | {
        token["content"]: token["id"] for token in profile.added if token["content"] in new
    }
    return {
        **_other_files(tokenizer),
        "tokenizer_config.json": json_bytes(config),
        "special_tokens_map.json": json_bytes(special_tokens_map(profile.roles, profile.added)),
        **({"added_tokens.json": json_bytes(beyond)} if beyond else {}),
    }


def _holding(files: dict[str, bytes], source: Tokenizer, notes: list[str]) -> Tokenizer:
    return Tokenizer(Files(files), Origin(source.name, source.origin.made), notes=tuple(notes))


def _loads_alike(baked: Tokenizer, source: Tokenizer) -> bool:
    try:
        ours, theirs = baked.profile, source.profile
    except ExplorerError:
        return False
    compared = ("class_name", "vocab_size", "roles", "added", "stages")
    return all(getattr(ours, name) == getattr(theirs, name) for name in compared)


def _left_behind(tokenizer: Tokenizer) -> Iterator[str]:
    stored = tokenizer.files.json("tokenizer.json")
    if dropped := [name for name in ("truncation", "padding") if stored.get(name)]:
        yield f"Left out the {listed(dropped)} stored in tokenizer.json: ask for that in each call."
    if per_call := {name: value for name, value in tokenizer.decode_options.items() if name != _CLEAN_UP}:
        arguments = ", ".join(f"{name}={value!r}" for name, value in per_call.items())
        yield f"No file can hold `{arguments}`: pass it to each decode call."
    if "auto_map" in tokenizer.files.json("tokenizer_config.json"):
        yield "The source names a class in its own code. That code never ran here, and is not exported."
