"""llama.cpp runs no tokenizer.json. It has steps of its own for each kind of vocabulary."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from explorer.core.aspects import DECODED
from explorer.core.edits import LoadOption, StageEdit
from explorer.core.encodings import Encoding
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted
from explorer.engines.protocol import GetPreset
from explorer.engines.table import FILE
from explorer.features.compare.causes.catalogue import CAUSES, LLAMA_CPP, Hypothesis
from explorer.features.compare.causes.changes import normalize_text, set_option, set_stage, substitute
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.formats.pipeline import prefix_space, steps
from explorer.formats.presets import pre_tokenizer_of
from explorer.formats.styles import replace_step

_ENGINES = ("llama.cpp", "file")
_NO_BOS = LoadOption("add_bos_token", False)
_UNCASED = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "lowercase": True}
# What its WordPiece does, each with the pattern of the texts where that shows, and a replacement that hides it.
_WORDPIECE_HABITS = {
    "keeps a combining mark, which tokenizers strips": (r"\p{Mn}+", ""),
    "takes a control character for a space, where tokenizers deletes it": (r"[\x0b\x0c\x85]", " "),
    "reads `▁` as the start of a word": ("▁", " "),
    "splits a word of over 100 characters, on which tokenizers gives up": (r"(?<=\w{100})\w+", ""),
}


@CAUSES.register(
    "llama-cpp-preset-splits-otherwise",
    order=12,
    applies_to=[LLAMA_CPP],
    even_if_both=True,
    example=Example("openai-community/gpt2", [_NO_BOS], "a 1", ["llama.cpp:llama-bpe", "file"], has_fix=False),
)
def preset_splits_otherwise(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """In place of a byte-level tokenizer's pre-tokenizer, llama.cpp runs one of a fixed list of presets."""
    preset = case.runner.client(case.trial, case.engine_of(port)).ask(GetPreset())
    in_file = case.runner.run(case.trial, [FILE])
    if preset and not (in_file and in_file[0].ids == port.ids and not case.is_from(other, LLAMA_CPP)):
        # Where its patterns are not known here, any that llama.cpp has will show that the splitting is the cause.
        stage = pre_tokenizer_of(preset.name) or pre_tokenizer_of("gpt-2")
        how = "puts no space before a text" if prefix_space(case.file_stages) else "splits this text elsewhere"
        tried = f" It is the closest of the {preset.tried} that were tried." if preset.tried > 1 else ""
        yield Hypothesis(
            f"{port.engine} runs the preset `{preset.name}` in place of the pre-tokenizer, and that {how}."
            + ("" if preset.is_exact else tried),
            experiments=[set_stage("a preset's patterns in every engine", "pre_tokenizer", stage)],
        )


@CAUSES.register(
    "llama-cpp-adds-bos-by-default",
    order=9,
    applies_to=[LLAMA_CPP],
    example=Example("openai-community/gpt2", text="a", engines=["llama.cpp:llama-bpe", "file"]),
)
def adds_bos_by_default(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Unless the GGUF says otherwise, llama.cpp starts a text with BOS for SentencePiece and for some presets."""
    if port.automatic[0] > other.automatic[0] and case.setting("add_bos_token") is None:
        stating = set_option("add_bos_token", False)
        yield Hypothesis(
            f"No file says whether a text starts with BOS, and {port.engine} then puts one there by its own default.",
            experiments=[stating],
            fixes=[replace(stating, cost="")],
        )


@CAUSES.register(
    "llama-cpp-runs-no-normalizer",
    order=11,
    applies_to=[LLAMA_CPP],
    example=Example("gpt2", [StageEdit("normalizer", {"type": "NFC"})], "e\u0301", _ENGINES),
)
def runs_no_normalizer(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """llama.cpp gives a BPE the text as it is, with no normalizer."""
    own = steps((case.stages_of(other) or case.profile.stages)["normalizer"])
    kept = [step for step in own if "▁" in (step.get("prepend"), step.get("content"))]
    if case.profile.model == "BPE" and (skipped := [step["type"] for step in own if step not in kept]):
        yield Hypothesis(
            f"{other.engine} first runs the {listed(skipped)} normalizer. {port.engine} runs none on a BPE.",
            experiments=[set_stage("no normalizer", "normalizer", {"type": "Sequence", "normalizers": kept})],
            fixes=[normalize_text(form) for form in ("NFC", "NFKC") if form in skipped],
        )


@CAUSES.register(
    "llama-cpp-wordpiece-lowercases",
    order=13,
    applies_to=[LLAMA_CPP],
    example=Example("google-bert/bert-base-cased", text="Hello", engines=_ENGINES, has_fix=False),
)
def wordpiece_lowercases(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """The WordPiece of llama.cpp lowercases and strips accents, even for a cased vocabulary."""
    if case.profile.model == "WordPiece":
        yield Hypothesis(
            f"{port.engine} lowercases the text and strips its accents, and {other.engine} does not do both.",
            experiments=[set_stage("an uncased normalizer", "normalizer", _UNCASED | {"strip_accents": None})],
        )


@CAUSES.register(
    "llama-cpp-wordpiece-splits-otherwise",
    order=14,
    applies_to=[LLAMA_CPP],
    example=Example("bert", text="a\u0323", engines=_ENGINES, has_fix=False),
)
def wordpiece_splits_otherwise(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """The WordPiece of llama.cpp has its own ways with combining marks, control characters, `▁` and long words."""
    for habit, (pattern, replacement) in _WORDPIECE_HABITS.items():
        if case.profile.model == "WordPiece" and (found := regex.search(pattern, case.text)):
            yield Hypothesis(
                f"The WordPiece of {port.engine} {habit}.",
                experiments=[substitute(f"the text without {quoted(found[0])}", pattern, replacement)],
            )


@CAUSES.register(
    "llama-cpp-runs-no-decoder",
    order=15,
    applies_to=[LLAMA_CPP],
    affects=[DECODED],
    example=Example("t5", text="the ferry", engines=_ENGINES, has_fix=False),
)
def runs_no_decoder(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """llama-server decodes by joining the tokens' texts, so a space stays before each word that had one."""
    if case.spelling == "metaspace":
        joining = [replace_step("▁", " "), {"type": "ByteFallback"}]
    elif case.spelling == "wordpiece":
        starts_word = {"type": "Replace", "pattern": {"Regex": r"\A(?!##|\[.+\])"}, "content": " "}
        joining = [starts_word, {"type": "Replace", "pattern": {"Regex": r"\A##"}, "content": ""}]
    else:
        return
    decoder = {"type": "Sequence", "decoders": [*joining, {"type": "Fuse"}]}
    yield Hypothesis(
        f"{port.engine} joins the tokens' texts, and runs no decoder that would tidy the spaces between them.",
        experiments=[set_stage("a decoder that only joins", "decoder", decoder)],
    )
