"""The pre-tokenizer presets of llama.cpp, one of which a GGUF of a byte-level BPE names."""

from explorer.core.encodings import Json
from explorer.formats.styles import GPT2_PATTERN, LLAMA3_PATTERN, split_by, split_patterns, with_marks

# For the common ones, the patterns by which they split a text, one after the other.
_PATTERNS = {
    "gpt-2": [GPT2_PATTERN],
    "llama-bpe": [LLAMA3_PATTERN],
    "dbrx": [LLAMA3_PATTERN],  # without `ignore_merges`
    "qwen2": [LLAMA3_PATTERN.replace("{1,3}", "")],
    "qwen35": [with_marks(LLAMA3_PATTERN.replace("{1,3}", ""))],
    "smollm": [r"\p{N}", GPT2_PATTERN],
}
_FALCON = [r"[\p{P}\$\+<=>\^~\|`]+", GPT2_PATTERN, "[0-9][0-9][0-9]"]
TAKES_WHOLE_WORDS = ("llama-bpe", "llama3", "llama-v3", "falcon3", "lfm2")  # as with `ignore_merges`
STARTS_WITH_BOS = (*TAKES_WHOLE_WORDS, "tekken", "chameleon")  # unless a field says otherwise
_ALIKE = {
    **dict.fromkeys(TAKES_WHOLE_WORDS, "llama-bpe"),
    **dict.fromkeys(("phi-2", "mpt", "olmo", "jais", "gigachat", "roberta-bpe", "modern-bert"), "gpt-2"),
    **dict.fromkeys(("starcoder", "refact", "command-r", "codeshell", "exaone"), "smollm"),
    **dict.fromkeys(("deepseek-r1-qwen", "stablelm2"), "qwen2"),
    "smaug-bpe": "dbrx",
}
# Of presets that split alike, only one is tried.
_OTHERS = (
    *("gpt-4o", "tekken", "deepseek-v3", "falcon", "bloom", "deepseek-llm", "deepseek-coder", "default"),
    *("viking", "kimi-k2", "seed-coder", "bailingmoe", "superbpe", "afmoe", "exaone-moe", "youtu", "jais-2"),
    *("tiny_aya", "chameleon"),
)


def pre_tokenizer_of(preset: str) -> Json | None:
    """Returns the preset as a stage of tokenizer.json, or None if it is not known here."""
    patterns = (_PATTERNS | {"falcon": _FALCON}).get(_ALIKE.get(preset, preset))
    return split_by(*patterns) if patterns else None


def has_common_preset(pipeline: Json) -> bool:
    return split_patterns(pipeline["pre_tokenizer"]) in _PATTERNS.values()


def likeliest_first(pipeline: Json) -> list[str]:
    """Returns the presets, first those with the pipeline's own patterns. Several may fit a small vocabulary.

    >>> likeliest_first({"pre_tokenizer": pre_tokenizer_of("qwen2")})[:2]
    ['qwen2', 'gpt-2']
    """
    own = split_patterns(pipeline["pre_tokenizer"])
    return sorted([*_PATTERNS, *_OTHERS], key=lambda preset: _PATTERNS.get(preset) != own)
