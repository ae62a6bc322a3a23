"""The token ids that a model's config.json and generation_config.json name, such as those that stop generation."""

from collections.abc import Mapping

from explorer.core.encodings import Json
from explorer.core.files import Files
from explorer.formats.definition import MODEL_FILES, text_model_config
from explorer.formats.folder import json_bytes


def configured_ids(files: Files) -> set[int]:
    values = [value for name in MODEL_FILES for value in _id_settings(files.json(name)).values()]
    return {each for value in values for each in (value if isinstance(value, list) else [value]) if type(each) is int}


def renumbered_configs(files: Files, new_ids: Mapping[int, int]) -> dict[str, bytes]:
    """Returns the two files with those ids alone, since all else in them describes the old model."""

    def renumbered(value: object) -> object:
        if isinstance(value, list):
            return list(map(renumbered, value))
        return new_ids.get(value, value) if type(value) is int else value

    return {
        name: json_bytes({key: renumbered(value) for key, value in _id_settings(files.json(name)).items()})
        for name in MODEL_FILES
        if name in files
    }


def _id_settings(config: Json) -> Json:
    """
    >>> _id_settings({"eos_token_id": [2, 198], "vocab_size": 9, "text_config": {"eos_token_id": 2, "pad_token_id": 0}})
    {'eos_token_id': [2, 198], 'pad_token_id': 0}
    """
    settings = text_model_config(config) | {key: value for key, value in config.items() if value is not None}
    return {key: value for key, value in settings.items() if key.endswith("_token_id")}
