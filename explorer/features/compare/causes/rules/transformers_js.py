"""Where the JavaScript port of `tokenizers` does something else than the original."""

from collections.abc import Callable, Iterator

import regex

from explorer.core.aspects import DECODED, IDS
from explorer.core.edits import AddedToken, StageEdit
from explorer.core.encodings import Encoding, Json
from explorer.core.rules import Example
from explorer.core.wording import quoted
from explorer.features.compare.causes.catalogue import CAUSES, TRANSFORMERS_JS, Hypothesis
from explorer.features.compare.causes.changes import Change, leave_out, set_flags, set_stage, substitute
from explorer.features.compare.causes.disagreement import Disagreement, matches
from explorer.formats.pipeline import steps
from explorer.formats.styles import byte_level, split_step

_ENGINES = ("transformers.js", "file")
_ASTRAL_CHINESE = r"[\U00020000-\U0002FA1F]"
_UNKNOWN_BEHAVIOURS = ("MergedWithPrevious", "MergedWithNext", "Contiguous")


def _before_bytes(step: Json) -> list[StageEdit]:
    return [StageEdit("pre_tokenizer", {"type": "Sequence", "pretokenizers": [step, byte_level(use_regex=False)]})]


def _steps(case: Disagreement, stage: str, kind: str) -> list[Json]:
    return [step for step in steps(case.file_stages.get(stage)) if step["type"] == kind]


def _replacing(case: Disagreement, label: str, stage: str, kind: str, replace: Callable[[Json], Json]) -> Change:
    changed = [replace(step) if step["type"] == kind else step for step in steps(case.file_stages[stage])]
    return set_stage(label, stage, {"type": "Sequence", f"{stage.replace('_', '')}s": changed})


@CAUSES.register(
    "js-digits-are-ascii",
    order=27,
    applies_to=[TRANSFORMERS_JS],
    example=Example("HuggingFaceTB/SmolLM2-135M-Instruct", text="a ½", engines=_ENGINES),
)
def digits_are_ascii(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """In Transformers.js, the Digits step splits at 0 to 9, and not at other numerals."""

    def as_split(step: Json) -> Json:
        return split_step(r"\p{N}" if step["individual_digits"] else r"\p{N}+")

    if _steps(case, "pre_tokenizer", "Digits") and (found := regex.search(r"(?![0-9])\p{N}", case.text)):
        change = _replacing(
            case, r"a Split on `\p{N}` in place of the Digits step", "pre_tokenizer", "Digits", as_split
        )
        yield Hypothesis(
            f"The Digits step of {port.engine} takes only 0 to 9 for digits, so it does not split at "
            f"{quoted(found[0])}. In tokenizers it splits at any numeral.",
            experiments=[change],
            fixes=[change],
        )


@CAUSES.register(
    "js-final-sigma",
    order=21,
    applies_to=[TRANSFORMERS_JS],
    example=Example("google-bert/bert-base-uncased", text="ΟΔΟΣ", engines=_ENGINES),
)
def final_sigma(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """JavaScript lowercases Σ to ς at the end of a word, and Rust always to σ."""
    if "Σ" in case.text:
        step = {"type": "Replace", "pattern": {"String": "Σ"}, "content": "σ"}
        change = set_stage("a normalizer that first replaces Σ by σ", "normalizer", {"type": "First", "step": step})
        yield Hypothesis(
            f"{port.engine} lowercases `Σ` to `ς` at the end of a word, and {other.engine} to `σ`.",
            experiments=[change],
            fixes=[change],
        )


@CAUSES.register(
    "js-misses-rare-chinese",
    order=22,
    applies_to=[TRANSFORMERS_JS],
    example=Example("bert", text="a𠮷", engines=_ENGINES),
)
def misses_rare_chinese(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """BERT's normalizer in Transformers.js puts no spaces round Chinese characters beyond U+FFFF."""
    if _steps(case, "normalizer", "BertNormalizer") and (found := regex.search(_ASTRAL_CHINESE, case.text)):
        change = substitute("spaces round those characters", _ASTRAL_CHINESE, r" \g<0> ")
        yield Hypothesis(
            f"{other.engine} makes a word of each Chinese character. {port.engine} misses those beyond U+FFFF, "
            f"such as {quoted(found[0])}.",
            experiments=[change],
            fixes=[change],
        )


@CAUSES.register(
    "js-whitespace-differs",
    order=23,
    applies_to=[TRANSFORMERS_JS],
    affects=[IDS, DECODED],
    example=Example("google-t5/t5-small", text="a\x85b", engines=_ENGINES),
)
def whitespace_differs(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """To JavaScript, U+0085 is no whitespace, and U+FEFF is whitespace or a byte order mark."""
    meanings = {"\x85": "no whitespace", "\ufeff": "whitespace, or a byte order mark that decoding drops"}
    for character, meaning in meanings.items():
        if character in case.text:
            change = substitute("a plain space in its place", character, " ")
            yield Hypothesis(
                f"To {port.engine}, {quoted(character)} is {meaning}. It is otherwise to {other.engine}.",
                experiments=[change, leave_out(character)],
                fixes=[change],
            )


@CAUSES.register(
    "js-approximates-precompiled",
    order=24,
    applies_to=[TRANSFORMERS_JS],
    example=Example("google-t5/t5-small", text="c\u0327\u0301", engines=_ENGINES, has_fix=False),
)
def approximates_precompiled(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Transformers.js does not read the table of SentencePiece's normalizer, and runs NFKC in its place."""
    if _steps(case, "normalizer", "Precompiled") and regex.search(r"[^ -~]", case.text):
        label = "NFKC in place of the Precompiled step"
        yield Hypothesis(
            f"{other.engine} normalizes by the table in the Precompiled step. {port.engine} does not read that table, "
            "and runs NFKC with a few replacements, which gives other characters here.",
            experiments=[_replacing(case, label, "normalizer", "Precompiled", lambda _: {"type": "NFKC"})],
        )


@CAUSES.register(
    "js-split-behaviour-unknown",
    order=25,
    applies_to=[TRANSFORMERS_JS],
    example=Example(
        "gpt2",
        _before_bytes({"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithNext", "invert": False}),
        "the river",
        _ENGINES,
        has_fix=False,
    ),
)
def split_behaviour_unknown(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Transformers.js isolates what a Split or Punctuation step is to merge with its neighbour."""

    def isolating(step: Json) -> Json:
        return step | {"behavior": "Isolated"} if step["behavior"] in _UNKNOWN_BEHAVIOURS else step

    for kind in ("Split", "Punctuation"):
        for behaviour in {step["behavior"] for step in _steps(case, "pre_tokenizer", kind)} & {*_UNKNOWN_BEHAVIOURS}:
            yield Hypothesis(
                f"{port.engine} does not know the behaviour `{behaviour}` of a {kind} step, and isolates each match.",
                experiments=[_replacing(case, "`Isolated` in its place", "pre_tokenizer", kind, isolating)],
            )


@CAUSES.register(
    "js-ignores-single-word",
    order=26,
    applies_to=[TRANSFORMERS_JS],
    example=Example("gpt2", [AddedToken("qq", single_word=True)], "aqqb", _ENGINES),
)
def ignores_single_word(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Transformers.js matches a token with `single_word` inside a word too."""
    for token in case.tokens:
        if token["single_word"] and matches(port, token) > matches(other, token):
            change = set_flags(token, single_word=False)
            yield Hypothesis(
                f"{port.engine} ignores `single_word`, and matches {quoted(token['content'])} inside a word too.",
                experiments=[change],
                fixes=[change],
            )
