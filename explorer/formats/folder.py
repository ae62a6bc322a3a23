"""A definition as the files that every release loads, slow classes included."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import Any

from explorer.core.encodings import FLAGS, Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.wording import quoted
from explorer.formats.definition import GENERIC_CLASSES, ROLES, Definition
from explorer.formats.families import SENTENCEPIECE_CLASSES, Family, family_of, marks_spaces, pipeline_settings
from explorer.formats.pipeline import (
    fits_vocab_txt,
    merge_pairs,
    model_type,
    model_vocabulary,
    portable,
    prefix_space,
    step_types,
    vocabulary,
)
from explorer.formats.ranks import tiktoken_files

FORMAT_VERSION = 1
_NO_LENGTH_LIMIT = 10**20  # transformers stores 1e30 for none
_MOST_DECIMALS = 22  # up to here a power of ten is exact
_LARGEST_DIGITS = 2**64 - 1


def json_bytes(content: Any, *, indent: int | None = 2) -> bytes:
    return (json.dumps(content, ensure_ascii=False, indent=indent) + "\n").encode()


def pipeline_bytes(pipeline: Json) -> bytes:
    """Returns the content of tokenizer.json, spelled so that every release reads it."""
    content = portable(pipeline)
    model = content.pop("model")
    if model_type(model) != "Unigram":
        return json_bytes(content | {"model": model}, indent=None)
    # json cannot be told how to spell a number, so the vocabulary goes last and is written here.
    entries = (
        f"[{json.dumps(piece, ensure_ascii=False)}, {score_literal(score)}]" for piece, score in model.pop("vocab")
    )
    start = json_bytes(content | {"model": model | {"vocab": []}}, indent=None).removesuffix(b"]}}\n")
    return start + ", ".join(entries).encode() + b"]}}\n"


def folder_files(definition: Definition) -> dict[str, bytes]:
    pipeline = definition.pipeline
    family = family_of(definition)
    numbered, unnumbered = _beyond_the_model(definition)
    ordinary = [token for token in numbered if _needs_no_flags(token, pipeline)]
    flagged = [token for token in pipeline["added_tokens"] if token not in ordinary]
    flags = special_tokens_map(definition.roles, flagged, last=unnumbered)
    stored = pipeline | _length_settings(definition)
    files = {"tokenizer.json": pipeline_bytes(stored), "special_tokens_map.json": json_bytes(flags)}
    if numbered:
        files["added_tokens.json"] = json_bytes({token["content"]: token["id"] for token in numbered})

    own_model = _sentencepiece_file(definition, family)
    if not (own_model or definition.sentencepiece_models or definition.class_name in SENTENCEPIECE_CLASSES):
        files |= _vocabulary_files(pipeline["model"])
        family = None if family and family.sentencepiece_file else family
    with suppress(NotApplicable):
        files |= ranks_files(pipeline)
    if definition.has_template_files:
        files |= template_files(definition.settings.get("chat_template"))

    config = _config(definition, family, family.sentencepiece_settings if family and own_model else {})
    files |= own_model | definition.kept_files
    return files | _for_the_gguf_converter(files, pipeline, config)


def _for_the_gguf_converter(files: dict[str, bytes], pipeline: Json, config: Json) -> dict[str, bytes]:
    """Returns the config and the list of added tokens, with what llama.cpp's converter looks for nowhere else."""
    more = {}
    if name := next((name for name in ("spiece.model", "tokenizer.model") if name in files), None):
        from explorer.formats.sentencepiece_model import whole_model  # protobuf is slow to import

        model, own = whole_model(files[name], name), model_vocabulary(pipeline["model"])
        beyond = {each["content"]: each["id"] for each in pipeline["added_tokens"] if each["id"] >= len(model.pieces)}
        if name == "spiece.model" and (sentinels := {text: at for text, at in beyond.items() if text in own}):
            more["added_tokens.json"] = json_bytes(sentinels | json.loads(files.get("added_tokens.json", b"{}")))
        is_generic = config["tokenizer_class"] in GENERIC_CLASSES
        if name == "tokenizer.model" and is_generic and not model.normalizer_spec.add_dummy_prefix:
            config = config | {"add_prefix_space": False}
    return more | {"tokenizer_config.json": json_bytes(config)}


def _length_settings(definition: Definition) -> Json:
    """Returns the truncation and padding that tokenizer.json is to store, with the padding token's present id."""
    if not (padding := definition.lengths.get("padding")):
        return definition.lengths
    pad_id = vocabulary(definition.pipeline).get(padding["pad_token"], padding["pad_id"])
    return definition.lengths | {"padding": padding | {"pad_id": pad_id}}


def _beyond_the_model(definition: Definition) -> tuple[list[Json], list[Json]]:
    """Returns the added tokens that added_tokens.json numbers, and those that it leaves to take the next ids.

    4.33-fast matches a token of that file before normalizing, whatever its flags say. Where that shows,
    the file stops short of it, and 4.33-slow numbers the rest in the order of special_tokens_map.json.
    """
    pipeline = definition.pipeline
    base = model_vocabulary(pipeline["model"])
    beyond = [token for token in pipeline["added_tokens"] if token["content"] not in base]
    if set(step_types(pipeline.get("normalizer"))) <= {"BertNormalizer"}:
        return beyond, []
    # Roles come first in that order, so each must have its number.
    start = max((at + 1 for at, t in enumerate(beyond) if t["content"] in _named(definition.roles)), default=0)
    cut = next((at for at in range(start, len(beyond)) if beyond[at]["normalized"]), len(beyond))
    return beyond[:cut], beyond[cut:]


def _needs_no_flags(token: Json, pipeline: Json) -> bool:
    """Tells whether it is a plain token of BERT's. Given flags, 4.33-slow would not lower-case it."""
    is_plain = token["normalized"] and not (token["special"] or token["single_word"])
    return is_plain and step_types(pipeline.get("pre_tokenizer")) == ["BertPreTokenizer"]


def ranks_files(pipeline: Json) -> dict[str, bytes]:
    if prefix_space(pipeline):
        raise NotApplicable("tiktoken adds no prefix space, and this tokenizer does.")
    files = tiktoken_files(pipeline)
    added = sorted(json.loads(files["tiktoken.json"])["special_tokens"])
    for shorter, longer in pairwise(added):
        if longer.startswith(shorter):
            raise NotApplicable(
                f"The added token {quoted(longer)} starts with another, {quoted(shorter)}, "
                "and tiktoken does not always match the longer one."
            )
    return files


def _sentencepiece_file(definition: Definition, family: Family | None) -> dict[str, bytes]:
    """Returns a SentencePiece model by its file name, unless the source brought its own or none can be written."""
    if definition.sentencepiece_models or not marks_spaces(definition.pipeline):
        return {}
    from explorer.formats.sentencepiece_model import write_model  # protobuf is slow to import

    try:
        return {(family and family.sentencepiece_file) or "spiece.model": write_model(definition)}
    except NotApplicable:
        return {}


def _config(definition: Definition, family: Family | None, for_model_file: Json) -> Json:
    own_class = family.slow_class if family and family.names_its_class(definition) else None
    class_name = definition.class_name or own_class or GENERIC_CLASSES[0]
    own = {name: value for name, value in definition.settings.items() if value is not None or definition.has_source}
    if definition.has_source:
        settings = pipeline_settings(definition, declared=()) | for_model_file | own
        if "extra_ids" in for_model_file:  # the model file has them as pieces, so the class must not add them again
            settings["extra_ids"] = for_model_file["extra_ids"]
    else:
        settings = _first_settings(definition, family) | own | for_model_file
    # 4.57 overwrites the file's value with this one, and the classes of 5 read no other.
    prefix = prefix_space(definition.pipeline)
    if prefix is not None and "add_prefix_space" in settings and definition.class_name in (None, *GENERIC_CLASSES):
        settings["add_prefix_space"] = prefix
    if family and class_name in GENERIC_CLASSES:
        settings.setdefault("explorer_slow_class", family.slow_class)
    return tokenizer_config(class_name, settings, definition.roles, definition.pipeline["added_tokens"])


def _first_settings(definition: Definition, family: Family | None) -> Json:
    """Returns a new tokenizer's settings. It leaves nothing to the defaults, which differ between releases."""
    input_names = family.input_names if family else Family.input_names
    stated = ["add_prefix_space", *(family.defaults if family else ())]
    settings = {"model_input_names": list(input_names), "clean_up_tokenization_spaces": False}
    return settings | pipeline_settings(definition, declared=stated)


def template_files(template: str | dict[str, str] | None) -> dict[str, bytes]:
    """Returns a .jinja file for each chat template.

    >>> list(template_files({"default": "a", "tool_use": "b"}))
    ['chat_template.jinja', 'additional_chat_templates/tool_use.jinja']
    """
    by_name = {"default": template} if isinstance(template, str) else template or {}
    if not all(re.fullmatch(r"[\w-][\w.-]*", name) for name in by_name):
        return {}  # tokenizer_config.json has them all, under any name
    paths = {name: f"additional_chat_templates/{name}.jinja" for name in by_name} | {"default": "chat_template.jinja"}
    return {paths[name]: text.encode() for name, text in by_name.items()}


def tokenizer_config(class_name: str, settings: Json, roles: dict[str, str], added: list[Json]) -> Json:
    settings = dict(sorted(settings.items()))
    if not isinstance(longest := settings.get("model_max_length") or 0, int | float):
        raise ExplorerError(f"model_max_length must be a number, not {longest!r}. Load with model_max_length=512, say.")
    if longest > _NO_LENGTH_LIMIT:
        del settings["model_max_length"]
    if isinstance(templates := settings.get("chat_template"), dict):
        settings["chat_template"] = [{"name": name, "template": templates[name]} for name in sorted(templates)]
    return {
        "tokenizer_class": class_name,
        "explorer_format_version": FORMAT_VERSION,
        **settings,
        # An absent role is written as null, or the class would add its own default token.
        **dict.fromkeys(ROLES),
        **dict(sorted(roles.items())),
        "additional_special_tokens": [
            token["content"] for token in added if token["special"] and token["content"] not in _named(roles)
        ],
        "added_tokens_decoder": {
            str(token["id"]): {key: token[key] for key in ("content", *FLAGS, "special")} for token in added
        },
    }


def _named(roles: dict[str, str]) -> list[str]:
    """Returns the tokens of the roles that every release knows, unlike image_token."""
    return [token for role, token in roles.items() if role in ROLES]


def special_tokens_map(roles: dict[str, str], added: list[Json], last: Sequence[Json] = ()) -> Json:
    """Returns the content of that file. Only 4.33 reads it, and finds a token's flags nowhere else."""
    # Whisper's class finds its task tokens by counting back from the end of the special ones.
    ordered = [*sorted((token for token in added if token not in last), key=lambda t: t["special"]), *last]
    flagged = {token["content"]: {key: token[key] for key in ("content", *FLAGS)} for token in ordered}
    by_role = {role: flagged.get(roles[role], roles[role]) for role in ROLES if role in roles}
    others = [token for content, token in flagged.items() if content not in _named(roles)]
    return by_role | ({"additional_special_tokens": others} if others else {})


def _vocabulary_files(model: Json) -> dict[str, bytes]:
    """Returns the slow classes' files, unless their format would misstate the model, as of a token with a space."""
    ids = dict(sorted(model_vocabulary(model).items(), key=lambda entry: entry[1]))
    pairs = merge_pairs(model)
    if model_type(model) == "BPE" and all(" ".join(pair).split() == list(pair) for pair in pairs):
        merges = "".join(f"{left} {right}\n" for left, right in pairs)
        return {"vocab.json": json_bytes(ids, indent=None), "merges.txt": f"#version: 0.2\n{merges}".encode()}
    if model_type(model) == "WordPiece" and fits_vocab_txt(model):
        return {"vocab.txt": "".join(f"{token}\n" for token in ids).encode()}
    return {}


def score_literal(score: float) -> str:
    """Returns a Unigram score as Python writes it, or with more digits if Rust would misread those.

    The Rust reader rounds twice, so it can miss a long decimal by its last bit, where the classes of
    transformers 5 read it exactly in Python. That bit decides between two splits with equal totals.

    >>> score_literal(-13.129000663757324)
    '-13.129000663757324'
    >>> score_literal(-13.100000381469727)  # Rust would read this as -13.100000381469728
    '-13.1000003814697266'
    """
    shortest = repr(score)
    whole, _, decimals = shortest.lstrip("-").partition(".")
    if not decimals.isdigit() or _as_rust_reads(int(whole + decimals), len(decimals)) == abs(score):
        return shortest
    for places in range(len(decimals), _MOST_DECIMALS + 1):
        nearest = round(Fraction(abs(score)) * 10**places)
        if nearest <= _LARGEST_DIGITS and _as_rust_reads(nearest, places) == abs(score):
            units, fraction = divmod(nearest, 10**places)
            sign = "-" if score < 0 else ""
            return f"{sign}{units}.{fraction:0{places}d}"
    return shortest


def _as_rust_reads(digits: int, places: int) -> float:
    return float(digits) / float(10**places)
