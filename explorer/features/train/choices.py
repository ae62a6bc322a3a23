"""The options that say how text is normalized and split, worked into a pipeline and into the rules for learning.

Some other libraries cannot follow them. The export's proof runs those libraries, and this warns before.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, fields, replace

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import check_whole_number, checked_regex
from explorer.core.wording import argument, given, listed
from explorer.features.learner import Rules
from explorer.formats import styles
from explorer.formats.definition import Definition
from explorer.formats.families import family_of, marks_spaces
from explorer.formats.pipeline import (
    affixes,
    before_model,
    is_byte_level,
    model_type,
    prefix_space,
    spelling_of,
    stage_of,
    step_types,
    steps,
)
from explorer.formats.presets import has_common_preset
from explorer.formats.ranks import tiktoken_files
from explorer.formats.styles import STYLES
from explorer.sources.tokenizers.ranks import PATTERNS, pattern_name

NORMALIZERS = ("none", "NFC", "NFD", "NFKC", "NFKD", "nmt_nfkc")
_UNICODE_STEPS = {"NFC", "NFD", "NFKC", "NFKD", "Nmt", "Precompiled"}
_MOST_DIGITS = 100
_LIKE_A_NAME = re.compile(r"[A-Za-z][a-z\d][\w-]{2,}")


@dataclass(frozen=True)
class Choices:
    """How text is to be split. None leaves a choice to the style, or to the tokenizer that the new one is like."""

    digits: int | None = None
    lowercase: bool | None = None
    normalizer: str | None = None
    split_regex: str | None = None
    join_marks: bool | None = None

    def one_by_one(self) -> dict[str, "Choices"]:
        """Returns each choice that was made, by its name and on its own."""
        made = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: Choices(**{name: value}) for name, value in made.items() if value is not None}

    def pipeline(self, source: Json) -> Json:
        normalizers, splitters = steps(source.get("normalizer")), steps(source.get("pre_tokenizer"))
        if self.normalizer is not None:
            normalizers = _with_normalizer(normalizers, self.normalizer)
        if self.lowercase is not None:
            normalizers = _with_lowercase(normalizers, self.lowercase)
        if self.split_regex and spelling_of(source) != "metaspace":
            splitters = _with_regex(source, self.split_regex)
        if self.digits and is_byte_level(source):
            splitters = _with_digits(splitters, self.digits, may_rewrite=not self.split_regex)
        if self.join_marks:
            splitters = [joined for step in splitters for joined in _with_marks(step)]
        if prefix_space(source) and splitters != steps(source["pre_tokenizer"]):
            name = next(name for name in ("digits", "split_regex", "join_marks") if getattr(self, name))
            raise ExplorerError(
                f"With add_prefix_space=True, {argument(name)} would put a space "
                "before every part that it cuts off. Set add_prefix_space=False on the source first."
            )
        new = {"normalizer": normalizers, "pre_tokenizer": splitters}
        return source | {name: stage_of(name, each) for name, each in new.items() if each != steps(source.get(name))}

    def rules(self, source: Json, own: Rules) -> Rules:
        """Returns the rules with the choices that are no step, since as one they would change the decoded spaces."""
        if self.split_regex and spelling_of(source) == "metaspace":
            own = Rules(split_regex=styles.with_marks(self.split_regex) if self.join_marks else self.split_regex)
        if self.digits and not is_byte_level(source):
            own = replace(own, digits=self.digits)
        return own


def checked_choices(
    digits: object = None,
    lowercase: object = None,
    normalizer: object = None,
    split_regex: object = None,
    join_marks: object = False,
) -> Choices:
    most = None if digits is None else check_whole_number("digits", digits)
    if most and most > _MOST_DIGITS:
        raise ExplorerError(f"{argument('digits')} is the most digits in one token, from 1 to {_MOST_DIGITS}.")
    for switch, value in (("lowercase", lowercase), ("join_marks", join_marks)):
        if value not in (None, True, False):
            raise ExplorerError(f"{argument(switch)} must be True or False, not {value!r}.")
    names = {name.lower(): name for name in NORMALIZERS}
    name = None if normalizer is None else names.get(str(normalizer).strip().lower())
    if normalizer is not None and name is None:
        raise ExplorerError(f"{given('normalizer', normalizer)} is not known. Choose from: {', '.join(NORMALIZERS)}.")
    if split_regex is not None and not (isinstance(split_regex, str) and split_regex):
        raise ExplorerError(f"{argument('split_regex')} takes a regex as a string, such as '[a-z]+'.")
    regex = None if split_regex is None else _regex(split_regex)
    return Choices(most, None if lowercase is None else bool(lowercase), name, regex, bool(join_marks) or None)


def _regex(typed: str) -> str:
    if named := PATTERNS.get(pattern_name(typed)):
        return named
    if _LIKE_A_NAME.fullmatch(typed):
        raise ExplorerError(
            f"{argument('split_regex')} takes a regex, or one of {', '.join(PATTERNS)}. "
            f"To split at the word itself, write ({typed})."
        )
    return checked_regex(typed, argument("split_regex"))


def _with_normalizer(normalizers: list[Json], name: str) -> list[Json]:
    others = [step for step in normalizers if step["type"] not in _UNICODE_STEPS]
    if name == "none":
        return others
    return [styles.nmt_nfkc() if name == "nmt_nfkc" else {"type": name}, *others]


def _with_lowercase(normalizers: list[Json], lowercase: bool) -> list[Json]:
    if any(step["type"] == "Lowercase" for step in normalizers) and lowercase:
        return normalizers
    others = [step for step in normalizers if step["type"] != "Lowercase"]
    if any(step["type"] == "BertNormalizer" for step in others):
        return [step | {"lowercase": lowercase} if step["type"] == "BertNormalizer" else step for step in others]
    return [*others, {"type": "Lowercase"}] if lowercase else others


def _with_regex(source: Json, regex: str) -> list[Json]:
    splitters = steps(source.get("pre_tokenizer"))
    as_bytes = [step | {"use_regex": False} for step in splitters if step["type"] == "ByteLevel"]
    # A vocabulary that marks the parts of a word, or whose pre-tokenizer dropped spaces, has no token for one.
    drops_spaces = any(affixes(source["model"])) or (splitters and not as_bytes)
    return [styles.split_step(regex), *([{"type": "WhitespaceSplit"}] if drops_spaces else []), *as_bytes]


def _with_marks(step: Json) -> list[Json]:
    """Returns the steps that split as this one does, but count combining marks as letters."""
    if step["type"] == "ByteLevel" and step.get("use_regex", True):
        return [styles.split_step(styles.with_marks(styles.GPT2_PATTERN)), step | {"use_regex": False}]
    regex = step.get("pattern", {}).get("Regex")
    return [step | {"pattern": {"Regex": styles.with_marks(regex)}} if regex else step]


def _with_digits(splitters: list[Json], digits: int, *, may_rewrite: bool) -> list[Json]:
    """Sets the limit on digits in the source's step that has one, or else adds a step that takes them out first."""
    only_digits = styles.split_step(styles.digits_pattern(digits))
    regexes = ["".join(styles.split_patterns(step)) for step in splitters]
    if not (may_rewrite and any(map(styles.digits_of, regexes))):
        return [only_digits, *splitters]
    limited = []
    for step, regex in zip(splitters, regexes, strict=True):
        if styles.digits_of(regex) in (None, digits):
            limited.append(step)
        elif step["type"] == "Digits":
            limited.append(only_digits)
        else:
            limited.append(step | {"pattern": {"Regex": styles.with_digits(regex, digits)}})
    return limited


def portability_notes(source: Definition, choices: Choices) -> list[str]:
    """Returns notes on what other libraries cannot follow. `source` is without the choices, and may be untrained."""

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
    """Returns the libraries that can run the source, and not the new one."""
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
    """Tells whether llama.cpp follows the change. It splits by a preset, or as uncased BERT or SentencePiece do."""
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
