"""Everything of a tokenizer but its vocabulary, and how a newly learned one is fitted into it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from explorer.core import limits
from explorer.core.encodings import BYTE_PIECE, LETTER_BYTES, Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.core.wording import argument
from explorer.features.learner import INHERITED, Rules, script_of
from explorer.features.train.choices import Choices, portability_notes
from explorer.formats.definition import MODEL_FILES, ROLES, Definition
from explorer.formats.families import pipeline_settings
from explorer.formats.pipeline import added_token, model_type, model_vocabulary, spelling_of, vocabulary
from explorer.formats.renumbering import named_tokens, renumbered
from explorer.formats.styles import Style, find_style
from explorer.probing.gate import source_to_write
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.rebuild import definition_of
from explorer.tokenizer.value import Tokenizer

SpecialTokens = Iterable[str] | Mapping[str, str]

_DEFAULT_SIZE = 32_000
_ALPHABET = 256  # a tokenizer with no more tokens has not been trained
_EXCEPTIONS = 0.01  # the share of tokens that may mix scripts, since their makers add some, such as <unused0>


@dataclass(frozen=True)
class Plan:
    source: Definition  # before the choices
    own_rules: Rules  # likewise
    choices: Choices
    like: Tokenizer | None
    label: str  # the style, or the name of the tokenizer that this one is like
    old_ids: dict[str, int]  # of the tokenizer that this one is like
    default_size: int
    renamed: dict[str, str]  # a token whose role the user gave to another, and that other
    more_special_tokens: list[str]
    more_roles: dict[str, str]

    @property
    def model_settings(self) -> Json:
        model = self.source.pipeline["model"]
        settings = {key: value for key, value in model.items() if key not in ("vocab", "merges")}
        return settings | {"type": model_type(model)}

    @cached_property
    def pipeline(self) -> Json:
        """Returns the pipeline with the choices made, and still with the source's model."""
        return self.choices.pipeline(self.source.pipeline)

    @property
    def rules(self) -> Rules:
        return self.choices.rules(self.source.pipeline, self.own_rules)

    @property
    def reserved(self) -> list[str]:
        """Returns the tokens that take the first ids."""
        named = [self.renamed.get(token, token) for token in named_tokens(self.source)]
        return list(dict.fromkeys([*named, *self.more_special_tokens]))

    @property
    def is_like_a_trained_one(self) -> bool:
        return len(self.old_ids) > _ALPHABET

    @property
    def notes(self) -> list[str]:
        """Returns notes on the rules that are taken over unasked, and on what other libraries cannot follow."""
        notes = []
        if self.like:
            digits = None if self.choices.digits else self.rules.digits
            notes += rule_notes(replace(self.rules, digits=digits), self.label)
        if (most := self.rules.digits or 0) > 1:  # a rule for learning alone, so the tokenizer will not cut there
            notes.append(f"This style cuts a number into any tokens of up to {most} digits, in no fixed groups.")
        if self.choices.one_by_one():
            tokens = list(dict.fromkeys([*self.reserved, *LETTER_BYTES]))
            bare = replace(self, choices=Choices()).definition_with(_model_of(tokens, self.model_settings))
            notes += portability_notes(bare, self.choices)
        return notes

    def definition_with(self, model: Json) -> Definition:
        """Returns the source's definition with this model, and the model's ids wherever a token is named."""
        more = [added_token(token, 0) for token in self.more_special_tokens]
        with_more = self.pipeline | {"added_tokens": [*more, *self.pipeline["added_tokens"]]}
        pipeline = renumbered(with_more, model, model_vocabulary(model), self.renamed)
        roles = {role: self.renamed.get(token, token) for role, token in self.source.roles.items()} | self.more_roles
        definition = replace(self.source, pipeline=pipeline, roles=roles)
        if self.choices.lowercase is None or not self.like:
            return definition
        settings = definition.settings | pipeline_settings(definition, declared=definition.settings)
        return replace(definition, settings=settings)

    def pipeline_with(self, model: Json) -> Json:
        return self.definition_with(model).pipeline

    def name(self, size: int) -> str:
        """Returns the new tokenizer's name. Its size takes the place of one that the source's name states."""
        stem = self.label.removesuffix("-extended")
        start, _, number = stem.rpartition("-")
        if self.like and start and number.isdecimal():
            old_sizes = (len(self.old_ids), len(model_vocabulary(self.source.pipeline["model"])))
            if self.like.report or int(number) in old_sizes:  # and not the 2 of phi-2
                stem = start
        return f"{stem}-{size}"

    def moved_ids(self, model: Json) -> dict[str, tuple[int, int]]:
        ids = model_vocabulary(model)
        kept = [token for token in self.reserved if token in self.old_ids]
        return {token: (self.old_ids[token], ids[token]) for token in kept if self.old_ids[token] != ids[token]}


def make_plan(
    style: str | None, like: TokenizerSource | None, special_tokens: SpecialTokens | None, choices: Choices
) -> Plan:
    if style is not None and like is not None:
        raise ExplorerError(
            f"Give {argument('style=')} or {argument('like=')}, not both: each says what kind of tokenizer to train."
        )
    if like is None:
        label = "gpt2" if style is None else style
        found = find_style(label)
        tokenizer, source, old_ids = None, _untrained(found), {}
        label, rules = label.lower(), Rules(found.keeps_scripts_apart, found.digits)
    else:
        tokenizer = source_to_write(load(like))
        source = definition_of(tokenizer).without_files(*MODEL_FILES)  # no model has learned the new ids
        old_ids, label = vocabulary(source.pipeline), tokenizer.name.rpartition("/")[2]
        rules = inherited_rules(source.pipeline)
    size = len(old_ids) if len(old_ids) > _ALPHABET else _DEFAULT_SIZE  # an untrained tokenizer has no size to keep

    roles = dict(special_tokens) if isinstance(special_tokens, Mapping) else {}
    if unknown_roles := roles.keys() - set(ROLES):
        raise ExplorerError(f"{min(unknown_roles)!r} is not a role. Choose from: {', '.join(ROLES)}.")
    renamed: dict[str, str] = {}
    for role, token in roles.items():
        if role in source.roles:
            renamed.setdefault(source.roles[role], token)
    more_tokens = [_checked_token(token) for token in _as_list(special_tokens)]
    return Plan(source, rules, choices, tokenizer, label, old_ids, size, renamed, more_tokens, roles)


def _untrained(style: Style) -> Definition:
    """Returns that style's definition, with only its special tokens in the vocabulary."""
    return style.definition(_model_of(style.special_tokens, style.model))


def _model_of(tokens: Iterable[str], settings: Json) -> Json:
    if settings["type"] == "Unigram":
        return settings | {"vocab": [[token, 0.0] for token in tokens]}
    return settings | {"vocab": {token: number for number, token in enumerate(tokens)}}


def _as_list(special_tokens: SpecialTokens | None) -> list[object]:
    if special_tokens is None:
        return []
    if isinstance(special_tokens, Mapping):
        return list(special_tokens.values())
    if isinstance(special_tokens, str) or not isinstance(special_tokens, Iterable):
        return [special_tokens]
    return list(special_tokens)


def _checked_token(token: object) -> str:
    token = getattr(token, "content", token)  # an AddedToken
    if not isinstance(token, str) or not token.strip():
        raise ExplorerError(f"{token!r} cannot be a special token. Give text such as '<SEP>'.")
    limits.TOKEN.enforce(len(checked_text(token)), "A special token")
    return token


def inherited_rules(pipeline: Json) -> Rules:
    """Returns the rules that a SentencePiece vocabulary was learned by, which show only in its tokens.

    >>> marks = {"added_tokens": [], "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"}}
    >>> inherited_rules(marks | {"model": {"vocab": {"▁it": 0, "'": 1, "7": 2}}})
    Rules(scripts_apart=True, digits=1, split_regex=None)
    >>> inherited_rules(marks | {"model": {"vocab": {"▁it's": 0, "▁7": 1}}})
    Rules(scripts_apart=False, digits=None, split_regex=None)
    """
    if spelling_of(pipeline) != "metaspace":
        return Rules()
    added = {token["content"] for token in pipeline["added_tokens"]}
    tokens = model_vocabulary(pipeline["model"])
    learned = [token for token in tokens if token not in added and not BYTE_PIECE.fullmatch(token)]
    mixed = {token for token in learned if len({*map(script_of, token.strip("▁"))} - {INHERITED}) > 1}
    scripts_apart = len(mixed) <= _EXCEPTIONS * len(learned)
    exceptions = mixed if scripts_apart else set()
    with_digits = [token for token in learned if token not in exceptions and not set(token).isdisjoint("0123456789")]
    return Rules(scripts_apart, 1 if set(map(len, with_digits)) == {1} else None)


def rule_notes(rules: Rules, source: str) -> list[str]:
    notes = [f"Each digit stays a token of its own, as in {source}."] if rules.digits == 1 else []
    if rules.scripts_apart:
        notes.append(f"No new token mixes scripts, or letters with punctuation, as in {source}.")
    return notes
