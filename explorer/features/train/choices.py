"""The options that say how text is normalized and split, worked into a pipeline and into the rules for learning."""

from dataclasses import dataclass, fields, replace

from explorer.core.arguments import argument, given
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.validation import checked_regex
from explorer.features.learner.messages import Rules
from explorer.features.train.options import whole_number
from explorer.formats import styles
from explorer.formats.pipeline import is_byte_level, prefix_space, spelling_of, stage_of, steps

NORMALIZERS = ("none", "NFC", "NFD", "NFKC", "NFKD", "nmt_nfkc")
_UNICODE_STEPS = {"NFC", "NFD", "NFKC", "NFKD", "Nmt", "Precompiled"}
_MOST_DIGITS = 100


@dataclass(frozen=True)
class Choices:
    """None leaves a choice to the style, or to the tokenizer that the new one is like."""

    digits: int | None = None
    lowercase: bool | None = None
    normalizer: str | None = None
    split_regex: str | None = None

    def each(self) -> dict[str, "Choices"]:
        """Those that were made, one at a time."""
        made = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: Choices(**{name: value}) for name, value in made.items() if value is not None}

    def pipeline(self, source: Json) -> Json:
        normalizers, splitters = steps(source.get("normalizer")), steps(source.get("pre_tokenizer"))
        if self.normalizer is not None:
            normalizers = _with_normalizer(normalizers, self.normalizer)
        if self.lowercase is not None:
            normalizers = _with_lowercase(normalizers, self.lowercase)
        if self.split_regex and spelling_of(source) != "metaspace":
            splitters = _with_regex(splitters, self.split_regex, is_byte_level(source))
        if self.digits and is_byte_level(source):
            splitters = _with_digits(splitters, self.digits)
        if prefix_space(source) and splitters != steps(source["pre_tokenizer"]):
            raise ExplorerError(
                f"With add_prefix_space=True, {argument('digits' if self.digits else 'split_regex')} would put a space "
                "before every part that it cuts off. Set add_prefix_space=False on the source first."
            )
        new = {"normalizer": normalizers, "pre_tokenizer": splitters}
        return source | {name: stage_of(name, each) for name, each in new.items() if each != steps(source.get(name))}

    def rules(self, source: Json, own: Rules) -> Rules:
        """For the choices that are no step, since as one they would change the spaces of the decoded text."""
        if self.split_regex and spelling_of(source) == "metaspace":
            own = Rules(split_regex=self.split_regex)
        if self.digits and not is_byte_level(source):
            own = replace(own, digits=self.digits)
        return own


def checked_choices(digits: object, lowercase: object, normalizer: object, split_regex: object) -> Choices:
    most = None if digits is None else whole_number("digits", digits)
    if most and most > _MOST_DIGITS:
        raise ExplorerError(f"{argument('digits')} is the most digits in one token, from 1 to {_MOST_DIGITS}.")
    if lowercase not in (None, True, False):
        raise ExplorerError(f"{argument('lowercase')} must be True or False, not {lowercase!r}.")
    names = {name.lower(): name for name in NORMALIZERS}
    name = None if normalizer is None else names.get(str(normalizer).strip().lower())
    if normalizer is not None and name is None:
        raise ExplorerError(f"{given('normalizer', normalizer)} is not known. Choose from: {', '.join(NORMALIZERS)}.")
    if split_regex is not None and not (isinstance(split_regex, str) and split_regex):
        raise ExplorerError(f"{argument('split_regex')} takes a regex as a string, such as '[a-z]+'.")
    regex = None if split_regex is None else checked_regex(split_regex, argument("split_regex"))
    return Choices(most, None if lowercase is None else bool(lowercase), name, regex)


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


def _with_regex(splitters: list[Json], regex: str, byte_level: bool) -> list[Json]:
    if byte_level:
        last = [step | {"use_regex": False} for step in splitters if step["type"] == "ByteLevel"]
    else:  # such a vocabulary has no token for a space, if its own pre-tokenizer dropped them
        last = [{"type": "WhitespaceSplit"}] if splitters else []
    return [styles.split_step(regex), *last]


def _with_digits(splitters: list[Json], digits: int) -> list[Json]:
    """A step that limits digits already gets the new limit. Otherwise they are taken out first."""
    limited = []
    has_limit = False
    for step in splitters:
        regex = "".join(styles.split_patterns(step))
        own = styles.digits_of(regex)
        has_limit = has_limit or own is not None
        if own in (None, digits):
            limited.append(step)
        elif step["type"] == "Digits":
            limited.append(styles.split_step(styles.digits_pattern(digits)))
        else:
            limited.append(step | {"pattern": {"Regex": styles.with_digits(regex, digits)}})
    return limited if has_limit else [styles.split_step(styles.digits_pattern(digits)), *splitters]
