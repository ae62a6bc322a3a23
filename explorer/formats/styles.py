"""The styles that a tokenizer can be trained in. A new one is one entry."""

import base64
import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.formats.definition import Definition
from explorer.formats.pipeline import added_token, model_vocabulary, steps, template

GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
LLAMA3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
O200K_PATTERN = (
    rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+{_CONTRACTION}?|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*{_CONTRACTION}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# The alternative of a regex that takes digits, and nothing else.
_DIGITS = re.compile(r"(?:^|(?<=\|))(?:\\p\{N\}|\[\\p\{N\}\])(?:\{1,(\d+)\})?(?=\||$)")


def digits_pattern(digits: int) -> str:
    return r"\p{N}" if digits == 1 else rf"\p{{N}}{{1,{digits}}}"


def digits_of(pattern: str) -> int | None:
    """Returns the most digits in a word of this regex, if it sets a limit.

    >>> digits_of(LLAMA3_PATTERN), digits_of(with_digits(LLAMA3_PATTERN, 1)), digits_of(GPT2_PATTERN)
    (3, 1, None)
    """
    found = _DIGITS.search(pattern)
    return int(found[1] or 1) if found else None


def with_digits(pattern: str, digits: int) -> str:
    return _DIGITS.sub(lambda _: digits_pattern(digits), pattern)


def with_marks(pattern: str) -> str:
    r"""Returns the regex with combining marks wherever it has letters. One that names marks already is left alone.

    >>> print(with_marks(r" ?\p{L}+|[^\s\p{L}]+"))
     ?[\p{L}\p{M}]+|[^\s\p{L}\p{M}]+
    """
    if r"\p{M" in pattern:
        return pattern
    parts, depth = [], 0
    for part in re.findall(r"\\p\{L\}|\\.|.", pattern, re.DOTALL):
        depth = max(depth + (part == "[") - (part == "]"), 0)
        parts.append(part if part != r"\p{L}" else r"\p{L}\p{M}" if depth else r"[\p{L}\p{M}]")
    return "".join(parts)


def byte_level(*, use_regex: bool = True) -> Json:
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": use_regex}


def split_step(pattern: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def split_by(*patterns: str) -> Json:
    """Returns a byte-level pre-tokenizer with other regexes than GPT-2's, which split one after the other."""
    return {"type": "Sequence", "pretokenizers": [*map(split_step, patterns), byte_level(use_regex=False)]}


def split_patterns(pre_tokenizer: Json | None) -> list[str]:
    """Returns the regexes of a byte-level pre-tokenizer, in their order. A step of another kind gives an empty one."""
    patterns = []
    for step in steps(pre_tokenizer):
        if step["type"] == "ByteLevel":
            patterns += [GPT2_PATTERN] if step.get("use_regex", True) else []
        else:
            is_digits = step.get("individual_digits")
            patterns.append(digits_pattern(1) if is_digits else step.get("pattern", {}).get("Regex", ""))
    return patterns


@cache
def nmt_nfkc() -> Json:
    """Returns SentencePiece's default normalizer: NFKC, with only plain spaces and no control characters."""
    from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2  # protobuf is slow to import

    serialized = SentencePieceNormalizer(rule_name="nmt_nfkc").serialized_normalizer_spec()
    spec = sentencepiece_model_pb2.NormalizerSpec.FromString(serialized)  # type: ignore[attr-defined]
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(spec.precompiled_charsmap).decode()}


def replace_step(old: str, new: str) -> Json:
    return {"type": "Replace", "pattern": {"String": old}, "content": new}


# SentencePiece's handling of spaces, written so that every release of tokenizers does the same.
PREPEND_MARK = {"type": "Prepend", "prepend": "▁"}
MARK_SPACES = {"type": "Sequence", "normalizers": [PREPEND_MARK, replace_step(" ", "▁")]}
SPLIT_AT_MARKS = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "never", "split": True}
SPLIT_BYTE_PIECES = split_step("(?<=<)(?=0x[0-9A-F]{2}>)")  # or the text <0x41> would be read as that byte
UNMARK_SPACES = {
    "type": "Sequence",
    "decoders": [
        replace_step("▁", " "),
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ],
}
_METASPACE = SPLIT_AT_MARKS | {"prepend_scheme": "always"}
# T5's fast tokenizer has a WhitespaceSplit for this, which also drops U+0085. Its SentencePiece model does not.
_DROP_EXTRA_SPACES = [
    {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "},
    {"type": "Replace", "pattern": {"Regex": r" (?![\s\S])"}, "content": ""},
]
_BPE = {"type": "BPE", "dropout": None, "unk_token": None, "fuse_unk": False, "byte_fallback": False}


@dataclass(frozen=True)
class Style:
    name: str
    description: str
    model: Json  # the model's settings, without its vocabulary
    special_tokens: tuple[str, ...]  # in the order of their ids
    roles: dict[str, str]
    post_processor: Callable[[dict[str, int]], Json]
    decoder: Json
    pre_tokenizer: Json | None = None
    normalizer: Callable[[], Json | None] = lambda: None
    # SentencePiece's rules for what a token may hold. They are no step of the pipeline.
    keeps_scripts_apart: bool = False
    digits: int | None = None
    token_flags: dict[str, dict[str, bool]] = field(default_factory=dict)

    def definition(self, model: Json, more_special_tokens: Iterable[str] = ()) -> Definition:
        """Returns a complete tokenizer around a model's vocab and merges. Missing special tokens get the next ids."""
        model = self.model | model
        if model["type"] == "Unigram":
            # Sums of these are exact in floating point, so that all libraries break ties alike.
            model["vocab"] = [[piece, round(score * 256) / 256] for piece, score in model["vocab"]]
        ids = dict(model_vocabulary(model))
        specials = list(dict.fromkeys([*self.special_tokens, *more_special_tokens]))
        for token in specials:
            ids.setdefault(token, len(ids))
        added = [added_token(token, ids[token], **self.token_flags.get(token, {})) for token in specials]
        stages = {"normalizer": self.normalizer(), "pre_tokenizer": self.pre_tokenizer, "decoder": self.decoder}
        pipeline = {
            "version": "1.0",
            "truncation": None,
            "padding": None,
            "added_tokens": sorted(added, key=lambda token: token["id"]),
            **deepcopy(stages),
            "post_processor": self.post_processor(ids),
            "model": model,
        }
        return Definition(pipeline, dict(self.roles))


def _roles(**tokens: str) -> dict[str, str]:
    return {f"{role}_token": token for role, token in tokens.items()}


def _starting_with(bos: str) -> Callable[[dict[str, int]], Json]:
    return lambda ids: template([bos, "$A"], [bos, "$A", bos, "$B"], ids)


_STYLES = (
    Style(
        "gpt2",
        "byte-level BPE",
        model=_BPE,
        special_tokens=("<|endoftext|>",),
        roles=_roles(bos="<|endoftext|>", eos="<|endoftext|>", unk="<|endoftext|>"),
        pre_tokenizer=byte_level(),
        post_processor=lambda ids: byte_level() | {"trim_offsets": False},
        decoder=byte_level(),
    ),
    Style(
        "roberta",
        "byte-level BPE with <s> and </s>",
        model=_BPE,
        special_tokens=("<s>", "<pad>", "</s>", "<unk>", "<mask>"),
        roles=_roles(bos="<s>", eos="</s>", unk="<unk>", sep="</s>", pad="<pad>", cls="<s>", mask="<mask>"),
        token_flags={"<mask>": {"lstrip": True}},
        pre_tokenizer=byte_level(),
        post_processor=lambda ids: {
            "type": "RobertaProcessing",
            "sep": ["</s>", ids["</s>"]],
            "cls": ["<s>", ids["<s>"]],
            "trim_offsets": True,
            "add_prefix_space": False,
        },
        decoder=byte_level(),
    ),
    Style(
        "llama3",
        "byte-level BPE, digits in threes",
        model=_BPE,
        special_tokens=("<|begin_of_text|>", "<|end_of_text|>"),
        roles=_roles(bos="<|begin_of_text|>", eos="<|end_of_text|>"),
        pre_tokenizer=split_by(LLAMA3_PATTERN),
        post_processor=_starting_with("<|begin_of_text|>"),
        decoder=byte_level(),
    ),
    Style(
        "o200k",
        "byte-level BPE, for any script",
        model=_BPE,
        special_tokens=("<|endoftext|>",),
        roles=_roles(bos="<|endoftext|>", eos="<|endoftext|>"),
        pre_tokenizer=split_by(O200K_PATTERN),
        post_processor=lambda ids: byte_level() | {"trim_offsets": False},
        decoder=byte_level(),
    ),
    Style(
        "llama2",
        "BPE with byte fallback, single digits",
        model=_BPE | {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True},
        special_tokens=("<unk>", "<s>", "</s>"),
        roles=_roles(bos="<s>", eos="</s>", unk="<unk>"),
        normalizer=lambda: MARK_SPACES,
        keeps_scripts_apart=True,
        digits=1,
        post_processor=_starting_with("<s>"),
        decoder=UNMARK_SPACES,
    ),
    Style(
        "bert",
        "WordPiece, lower-cased",
        model={
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
        special_tokens=("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
        roles=_roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]"),
        normalizer=lambda: {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor=lambda ids: template(["[CLS]", "$A", "[SEP]"], ["[CLS]", "$A", "[SEP]", "$B", "[SEP]"], ids),
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
    ),
    Style(
        "t5",
        "Unigram, by SentencePiece",
        model={"type": "Unigram", "unk_id": 2, "byte_fallback": False},
        special_tokens=("<pad>", "</s>", "<unk>"),
        roles=_roles(eos="</s>", unk="<unk>", pad="<pad>"),
        normalizer=lambda: {"type": "Sequence", "normalizers": [nmt_nfkc(), *_DROP_EXTRA_SPACES]},
        pre_tokenizer=_METASPACE,
        keeps_scripts_apart=True,
        post_processor=lambda ids: template(["$A", "</s>"], ["$A", "</s>", "$B", "</s>"], ids),
        decoder=_METASPACE,
    ),
)
STYLES = {style.name: style for style in _STYLES}
STYLE_ALIASES = {"bart": "roberta"}


def find_style(name: str) -> Style:
    """Returns the style of that name, however it is spelled.

    >>> find_style("GPT-2").name, find_style("bart").name
    ('gpt2', 'roberta')
    """
    spelled = "".join(letter for letter in str(name).lower() if letter.isalnum())
    if style := STYLES.get(STYLE_ALIASES.get(spelled, spelled)):
        return style
    raise ExplorerError(f"There is no style {name!r}. Choose from: {', '.join([*STYLES, *STYLE_ALIASES])}.")
