"""Which of transformers' model-specific classes does exactly what a pipeline does."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from explorer.core.encodings import LETTER_BYTES, Json
from explorer.formats.definition import Definition
from explorer.formats.pipeline import (
    before_model,
    fits_vocab_txt,
    model_type,
    model_vocabulary,
    pair_layout,
    prefix_space,
    single_template,
    step_types,
    steps,
    vocabulary,
)
from explorer.formats.styles import SPLIT_BYTE_PIECES

WITH_TYPE_IDS = ("input_ids", "token_type_ids", "attention_mask")


@dataclass(frozen=True)
class Family:
    slow_class: str
    matches: Callable[[Definition], bool]
    settings: Callable[[Definition], Json]  # what tells the class to do as the pipeline does
    # False where transformers 5 would rebuild another pipeline, so the folder names the generic class.
    names_its_class: Callable[[Definition], bool] = lambda _: False
    defaults: Json = field(default_factory=dict)  # what the slow class takes for a setting that is not written
    input_names: tuple[str, ...] = ("input_ids", "attention_mask")
    sentencepiece_file: str | None = None
    sentencepiece_settings: Json = field(default_factory=dict)  # for a model file that we write


def _surrounded_by(definition: Definition, *roles: str) -> bool:
    """Tells whether the post-processor gives these roles' tokens, with their true ids, and '$A' for the text."""
    ids = vocabulary(definition.pipeline)
    tokens = [definition.roles.get(role, role) for role in roles]
    wanted = [(token, [] if token == "$A" else [ids.get(token)]) for token in tokens]
    return single_template(definition.pipeline.get("post_processor")) == wanted


def _has_pair_layout(*parts: str, second_from: int) -> Callable[[Definition], bool]:
    """Tells whether two texts come out as these roles' tokens, with type id 1 from the index `second_from` on."""

    def matches(definition: Definition) -> bool:
        wanted = [(definition.roles.get(part, part), int(at >= second_from)) for at, part in enumerate(parts)]
        return pair_layout(definition.pipeline.get("post_processor")) == wanted

    return matches


def _is_stock_byte_level(pipeline: Json) -> bool:
    model = pipeline["model"]
    unusual = ("dropout", "continuing_subword_prefix", "end_of_word_suffix", "ignore_merges")
    return (
        model_type(model) == "BPE"
        and not any(model.get(setting) for setting in unusual)
        and LETTER_BYTES.keys() <= model_vocabulary(model).keys()
        and not steps(pipeline.get("normalizer"))
        and step_types(pipeline.get("pre_tokenizer")) == step_types(pipeline.get("decoder")) == ["ByteLevel"]
        and steps(pipeline["pre_tokenizer"])[0].get("use_regex", True)
    )


def _is_gpt2(definition: Definition) -> bool:
    return _is_stock_byte_level(definition.pipeline) and _surrounded_by(definition, "$A")


def _is_roberta(definition: Definition) -> bool:
    return _is_stock_byte_level(definition.pipeline) and _surrounded_by(definition, "cls_token", "$A", "sep_token")


def _is_bert(definition: Definition) -> bool:
    pipeline, model = definition.pipeline, definition.pipeline["model"]
    return (
        model_type(model) == "WordPiece"
        and (model.get("continuing_subword_prefix"), model.get("max_input_chars_per_word")) == ("##", 100)
        and model.get("unk_token") == definition.roles.get("unk_token")
        and step_types(pipeline.get("normalizer")) == ["BertNormalizer"]
        and steps(pipeline["normalizer"])[0]["clean_text"]
        and step_types(pipeline.get("pre_tokenizer")) == ["BertPreTokenizer"]
        and step_types(pipeline.get("decoder")) == ["WordPiece"]
        and fits_vocab_txt(model)
        and _surrounded_by(definition, "cls_token", "$A", "sep_token")
    )


def _bert_settings(definition: Definition) -> Json:
    normalizer = steps(definition.pipeline["normalizer"])[0]
    return {
        "do_lower_case": normalizer["lowercase"],
        "strip_accents": normalizer["strip_accents"],
        "tokenize_chinese_chars": normalizer["handle_chinese_chars"],
    }


def marks_spaces(pipeline: Json) -> bool:
    """Tells whether it does only what a SentencePiece model can: its own normalizer, and '▁' for a space."""
    possible = {"Precompiled", "Strip", "Prepend", "Replace", "WhitespaceSplit", "Metaspace"}
    stages = [step for step in before_model(pipeline) if step != SPLIT_BYTE_PIECES]
    if any(step["type"] == "Precompiled" for step in stages):
        possible.add("NFC")  # its rules compose characters too
    if pipeline["model"].get("ignore_merges"):
        possible.add("Split")  # at its user-defined symbols
    if any(step["type"] not in possible for step in stages):
        return False
    return any("▁" in (step.get("content"), step.get("replacement")) for step in stages)


def _is_llama2(definition: Definition) -> bool:
    return (
        model_type(definition.pipeline["model"]) == "BPE"
        and marks_spaces(definition.pipeline)
        and {"unk_token", "bos_token", "eos_token"} <= definition.roles.keys()
        and _llama2_bos_and_eos(definition) is not None
    )


def _llama2_bos_and_eos(definition: Definition) -> tuple[bool, bool] | None:
    """Returns whether the post-processor adds the start and the end token, or None if it adds anything else."""
    for bos in (True, False):
        for eos in (False, True):
            before = ["bos_token"] if bos else []
            after = ["eos_token"] if eos else []
            if _surrounded_by(definition, *before, "$A", *after):
                return bos, eos
    return None


def _llama2_settings(definition: Definition) -> Json:
    bos, eos = _llama2_bos_and_eos(definition) or (False, False)
    return {"add_bos_token": bos, "add_eos_token": eos}


def _is_t5(definition: Definition) -> bool:
    return (
        model_type(definition.pipeline["model"]) == "Unigram"
        and definition.pipeline["model"].get("unk_id") is not None
        and marks_spaces(definition.pipeline)
        and _surrounded_by(definition, "$A", "eos_token")
    )


FAMILIES = (
    Family(
        "GPT2Tokenizer",
        matches=_is_gpt2,
        settings=lambda _: {"add_bos_token": False},
        defaults={"add_bos_token": False},
        names_its_class=lambda _: True,
    ),
    Family(
        "RobertaTokenizer",
        matches=_is_roberta,
        settings=lambda _: {},
        names_its_class=_has_pair_layout("cls_token", "$A", "sep_token", "sep_token", "$B", "sep_token", second_from=6),
    ),
    Family(
        "BertTokenizer",
        matches=_is_bert,
        settings=_bert_settings,
        defaults={"do_lower_case": True, "strip_accents": None, "tokenize_chinese_chars": True},
        input_names=WITH_TYPE_IDS,
        names_its_class=_has_pair_layout("cls_token", "$A", "sep_token", "$B", "sep_token", second_from=3),
    ),
    Family(
        "LlamaTokenizer",
        matches=_is_llama2,
        settings=_llama2_settings,
        defaults={"add_bos_token": True, "add_eos_token": False},
        sentencepiece_file="tokenizer.model",
        sentencepiece_settings={"legacy": True},
    ),
    Family(
        "T5Tokenizer",
        matches=_is_t5,
        settings=lambda _: {},
        sentencepiece_file="spiece.model",
        sentencepiece_settings={"legacy": True, "extra_ids": 0},
    ),
)
SENTENCEPIECE_CLASSES = tuple(family.slow_class for family in FAMILIES if family.sentencepiece_file)


def pipeline_settings(definition: Definition, declared: Collection[str]) -> Json:
    """Returns the settings that have a class do as the pipeline does, without undeclared ones at their default."""
    family = family_of(definition)
    settings = family.settings(definition) if family else {}
    if prefix_space(definition.pipeline) is not None:
        settings["add_prefix_space"] = prefix_space(definition.pipeline)
    defaults = {"add_prefix_space": False, **(family.defaults if family else {})}
    return {name: value for name, value in settings.items() if name in declared or value != defaults[name]}


def family_of(definition: Definition) -> Family | None:
    return next((family for family in FAMILIES if family.matches(definition)), None)
