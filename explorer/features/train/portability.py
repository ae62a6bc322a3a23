"""Which other libraries cannot follow the choices of a training. The export's proof runs them; this warns before."""

from collections.abc import Callable
from dataclasses import replace

from explorer.core.arguments import argument
from explorer.core.errors import NotApplicable
from explorer.core.wording import listed
from explorer.features.train.choices import Choices
from explorer.formats.definition import Definition
from explorer.formats.families import family_of, marks_spaces
from explorer.formats.pipeline import before_model, is_byte_level, model_type, step_types, steps
from explorer.formats.presets import has_common_preset
from explorer.formats.ranks import tiktoken_files
from explorer.formats.styles import STYLES


def portability_notes(source: Definition, choices: Choices) -> list[str]:
    """`source` is as it was before the choices. Its vocabulary needs to hold no more than an alphabet."""
    together = replace(source, pipeline=choices.pipeline(source.pipeline))
    readers = [name for name, follows in _READERS.items() if _had(source, name) and not follows(together)]
    notes = []
    for name, choice in choices.each().items():
        alone = replace(source, pipeline=choice.pipeline(source.pipeline))
        if before_model(alone.pipeline) == before_model(source.pipeline):
            continue
        if lost := [reader for reader in readers if not _READERS[reader](alone)]:
            notes.append(f"The fast tokenizers follow {argument(name)}, but {listed(lost)} cannot.")
        if remark := _in_javascript(name, choice):
            notes.append(f"Transformers.js {remark}, so prove the export there if you need it.")
    return notes


def _had(source: Definition, reader: str) -> bool:
    has_own_class = reader == "the slow classes" and source.class_name is not None
    return has_own_class or reader == "llama.cpp" or _READERS[reader](source)


def _in_tiktoken(definition: Definition) -> bool:
    try:
        return bool(tiktoken_files(definition.pipeline))
    except NotApplicable:
        return False


def _in_llama_cpp(definition: Definition) -> bool:
    """It splits by one of its presets, always as the uncased BERT does, or as SentencePiece does."""
    pipeline = definition.pipeline
    normalizers, model = steps(pipeline.get("normalizer")), model_type(pipeline["model"])
    if is_byte_level(pipeline):
        return not normalizers and has_common_preset(pipeline)
    if model == "WordPiece":
        return before_model(pipeline) == [STYLES["bert"].normalizer(), STYLES["bert"].pre_tokenizer]
    return marks_spaces(pipeline) and (model == "Unigram" or "Precompiled" not in step_types(pipeline["normalizer"]))


def _in_javascript(name: str, choice: Choices) -> str | None:
    if name == "split_regex":
        return "runs the regex in JavaScript's dialect"
    if choice.normalizer == "nmt_nfkc":
        return "runs NFKC in place of nmt_nfkc"
    return "lower-cases a final Σ in another way" if choice.lowercase else None


_READERS: dict[str, Callable[[Definition], bool]] = {
    "the slow classes": lambda definition: family_of(definition) is not None,
    "SentencePiece": lambda definition: marks_spaces(definition.pipeline),
    "tiktoken": _in_tiktoken,
    "llama.cpp": _in_llama_cpp,
}
