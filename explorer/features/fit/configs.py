"""A model's configs with every id moved, nested ones too."""

import re

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.engines.protocol import CompleteModelConfig
from explorer.engines.table import FILE
from explorer.features.embeddings import checksum_of, counts_positions_from_padding, find_new_ids, renumber_setting
from explorer.formats.definition import GENERATION_CONFIG, MODEL_CONFIG, text_model_config
from explorer.tokenizer.special_ids import is_nested, role_id
from explorer.tokenizer.value import Tokenizer, client, files_of, reference_engine

_SIZES = ("vocab_size", "decoder_vocab_size", "vocab_size_per_layer_input")
_GENERATING = re.compile("CausalLM|LMHeadModel|ConditionalGeneration")
_FOR_GENERATION = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id", "forced_bos_token_id")


def complete_config(old: Tokenizer) -> Json:
    """Returns config.json with its class's defaults, since an id that the file leaves out has to move too."""
    stated = files_of(old).json(MODEL_CONFIG)
    whole = stated if reference_engine(old) == FILE else client(old).ask(CompleteModelConfig(stated))
    if type(text_model_config(whole).get("vocab_size")) is not int:
        raise ExplorerError(f"The config of {old.name} has no `vocab_size`, so its tables cannot be placed.")
    return whole


def fit_configs(old: Tokenizer, new: Tokenizer, whole: Json, rows: list[list[int]]) -> dict[str, Json]:
    """Returns the content of each config file. They differ from the source's only where something has changed."""
    size, new_id = text_model_config(whole)["vocab_size"], find_new_ids(rows)

    def renumber(stated: Json, defaults: Json) -> Json:
        fitted = dict(stated)
        kind = str(defaults.get("model_type") or stated.get("model_type"))
        for name, value in (defaults | stated).items():
            moved = value if value is None else renumber_setting(kind, name, value, rows, new_id, size)
            if name in _SIZES and value and "vocab_offset" not in defaults:
                moved = len(rows)
            elif moved is value and isinstance(value, dict):
                moved = renumber(stated.get(name) or {}, defaults.get(name.removesuffix("_dict")) or {})
                value = stated.get(name) or {}
            if moved != value:
                fitted[name] = moved
        return fitted

    files = files_of(old)
    try:
        configs = {MODEL_CONFIG: renumber(files.json(MODEL_CONFIG), whole)}
        if GENERATION_CONFIG in files:
            configs[GENERATION_CONFIG] = renumber(files.json(GENERATION_CONFIG), {})
    except AssertionError as refusal:
        raise ExplorerError(f"This model cannot be fitted to {new.name}. {refusal}") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise ExplorerError(f"A setting with token ids in the config of {old.name} makes no sense ({error}).") from None
    _hand_over_roles(configs, old, new, new_id)
    padding = configs[MODEL_CONFIG].get("pad_token_id", whole.get("pad_token_id"))
    if counts_positions_from_padding(whole) and padding != whole.get("pad_token_id"):
        raise ExplorerError("Positions in this model count from the padding id, so the padding token must keep its id.")
    configs[MODEL_CONFIG]["embedding_map_checksum"] = checksum_of(rows)  # by which the snippet refuses a second run
    return configs


def _hand_over_roles(configs: dict[str, Json], old: Tokenizer, new: Tokenizer, new_id: dict[int, int]) -> None:
    """Names the token that now has a role, where another had it before."""
    generates = any(_GENERATING.search(name) for name in configs[MODEL_CONFIG].get("architectures") or ())
    for role in ("bos_token", "eos_token", "pad_token"):
        former, now, key = new_id.get(role_id(old, role)), role_id(new, role), f"{role}_id"  # type: ignore[arg-type]
        if now in (None, former):
            continue
        if (
            generates and GENERATION_CONFIG not in configs
        ):  # only there can a model have several end tokens, or suppress one
            own = configs[MODEL_CONFIG] | text_model_config(configs[MODEL_CONFIG])
            configs[GENERATION_CONFIG] = {name: own[name] for name in _FOR_GENERATION if own.get(name) is not None}
        for file, config in configs.items():
            holder = config["text_config"] if is_nested(config, key) else config
            named = holder.get(key)
            stops = (
                named if isinstance(named, list) else [named] if file == GENERATION_CONFIG and named is not None else []
            )
            # Generation goes on stopping at the former end token, which the model has learned.
            holder[key] = list(dict.fromkeys([now, *stops])) if role == "eos_token" and stops else now
        is_only_padding = role == "pad_token" and now not in (*new_id.values(), role_id(new, "eos_token"))
        if is_only_padding and (generation := configs.get(GENERATION_CONFIG)):
            # Its row may be a copy of the end token's, and would then be generated as often.
            generation["suppress_tokens"] = [*(generation.get("suppress_tokens") or []), now]
