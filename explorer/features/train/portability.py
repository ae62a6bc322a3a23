"""Which other libraries cannot follow the choices of a training. The export's proof runs them; this warns before."""

from collections import defaultdict
from dataclasses import replace

from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.core.wording import argument, listed
from explorer.features.train.choices import Choices
from explorer.formats.definition import Definition
from explorer.formats.families import family_of, marks_spaces
from explorer.formats.pipeline import before_model, is_byte_level, model_type, step_types, steps
from explorer.formats.presets import has_common_preset
from explorer.formats.ranks import tiktoken_files
from explorer.formats.styles import STYLES


def portability_notes(source: Definition, choices: Choices) -> list[str]:
    """`source` is as it was before the choices. Its vocabulary needs to hold no more than an alphabet."""

    def lost_by(made: Choices) -> list[str]:
        return _lost_libraries(source, replace(source, pipeline=made.pipeline(source.pipeline)))

    together = lost_by(choices)
    by_lost: dict[str, list[str]] = defaultdict(list)
    remarks = []
    for name, choice in choices.one_by_one().items():
        if before_model(choice.pipeline(source.pipeline)) == before_model(source.pipeline):
            continue
        if lost := [library for library in lost_by(choice) if library in together]:
            by_lost[listed(lost)].append(argument(f"{name}="))
        if remark := _in_javascript(name, choice):
            remarks.append(f"Transformers.js {remark}, so prove the export there if you need it.")
    notes = [f"The fast tokenizers follow {listed(names)}, but {lost} cannot." for lost, names in by_lost.items()]
    return notes + remarks


def _lost_libraries(source: Definition, new: Definition) -> list[str]:
    """Those that can run the source, and not the new one."""
    is_lost = {
        "the slow classes": (source.class_name or family_of(source)) and not family_of(new),
        "SentencePiece": marks_spaces(source.pipeline) and not marks_spaces(new.pipeline),
        "tiktoken": _in_tiktoken(source) and not _in_tiktoken(new),
        "llama.cpp": not _llama_cpp_follows(source.pipeline, new.pipeline),
    }
    return [library for library, lost in is_lost.items() if lost]


def _in_tiktoken(definition: Definition) -> bool:
    try:
        return bool(tiktoken_files(definition.pipeline))
    except NotApplicable:
        return False


def _llama_cpp_follows(source: Json, new: Json) -> bool:
    """The change between them. It splits by a preset, always as the uncased BERT does, or as SentencePiece does."""
    normalizers, model = steps(new.get("normalizer")), model_type(new["model"])
    if is_byte_level(new):
        splits_alike = new["pre_tokenizer"] == source["pre_tokenizer"] or has_common_preset(new)
        return splits_alike and normalizers in ([], steps(source.get("normalizer")))
    if model == "WordPiece":
        return before_model(new) == [STYLES["bert"].normalizer(), STYLES["bert"].pre_tokenizer]
    return marks_spaces(new) and (model == "Unigram" or "Precompiled" not in step_types(new["normalizer"]))


def _in_javascript(name: str, choice: Choices) -> str | None:
    if name == "split_regex":
        return "runs the regex in JavaScript's dialect"
    if choice.normalizer == "nmt_nfkc":
        return "runs NFKC in place of nmt_nfkc"
    return "lower-cases a final Σ in another way" if choice.lowercase else None
