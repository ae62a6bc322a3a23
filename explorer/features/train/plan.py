"""Everything of a tokenizer but its vocabulary, and how a newly learned one is fitted into it."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

from explorer.core import limits
from explorer.core.arguments import argument
from explorer.core.encodings import BYTE_PIECE, Json
from explorer.core.errors import ExplorerError
from explorer.core.validation import checked_text
from explorer.formats.definition import MODEL_FILES, ROLES, Definition
from explorer.formats.families import marks_spaces
from explorer.formats.pipeline import added_token, model_type, model_vocabulary, steps, vocabulary
from explorer.formats.styles import find_style
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.rebuild import definition_of
from explorer.tokenizer.value import Tokenizer

SpecialTokens = Iterable[str] | Mapping[str, str]

_DEFAULT_SIZE = 32_000


@dataclass(frozen=True)
class Plan:
    source: Definition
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
    def keeps_digits_apart(self) -> bool:
        """SentencePiece's split_digits is no step of a pipeline, and shows only in the vocabulary."""
        pipeline = self.source.pipeline
        if self.like is None or not marks_spaces(pipeline):
            return False
        added = {token["content"] for token in pipeline["added_tokens"]}
        learned = [token for token in self.old_ids if token not in added and not BYTE_PIECE.fullmatch(token)]
        return {len(token) for token in learned if re.search("[0-9]", token)} == {1}

    @property
    def learning_pipeline(self) -> Json:
        """What splits the corpus into the words that tokens are learned from."""
        pipeline = self.source.pipeline
        if not self.keeps_digits_apart:
            return pipeline
        splitters = [*steps(pipeline.get("pre_tokenizer")), {"type": "Digits", "individual_digits": True}]
        return pipeline | {"pre_tokenizer": {"type": "Sequence", "pretokenizers": splitters}}

    @property
    def reserved(self) -> list[str]:
        """The tokens that the pipeline and the roles need, in the order of their old ids."""
        pipeline = self.source.pipeline
        needed = {token["content"] for token in pipeline["added_tokens"]}
        needed.update(self.source.roles.values(), _post_processor_tokens(pipeline))
        if self._unknown_token:
            needed.add(self._unknown_token)
        old_ids = vocabulary(pipeline)
        in_order = sorted(needed, key=lambda token: (old_ids.get(token, len(old_ids)), token))
        return list(dict.fromkeys([*map(self._new_name, in_order), *self.more_special_tokens]))

    def definition_with(self, model: Json) -> Definition:
        """The source's definition with this model, and the model's ids wherever a token is named."""
        ids = model_vocabulary(model)
        pipeline: Json = deepcopy(self.source.pipeline | {"model": None})  # the old model is too large to copy
        pipeline["model"] = dict(model)
        if self._unknown_token:
            unknown = self._new_name(self._unknown_token)
            if "unk_id" in model:
                pipeline["model"]["unk_id"] = ids[unknown]
            else:
                pipeline["model"]["unk_token"] = unknown

        added = {token: added_token(token, 0) for token in self.more_special_tokens}
        added |= {self._new_name(token["content"]): token for token in pipeline["added_tokens"]}
        entries = [token | {"content": name, "id": ids[name]} for name, token in added.items()]
        pipeline["added_tokens"] = sorted(entries, key=lambda token: token["id"])
        for step in steps(pipeline.get("post_processor")):
            self._renumber(step, ids)
        if padding := pipeline.get("padding"):
            pad = self._new_name(padding["pad_token"])
            pipeline["padding"] = padding | {"pad_token": pad, "pad_id": ids[pad]} if pad in ids else None
        roles = {role: self._new_name(token) for role, token in self.source.roles.items()} | self.more_roles
        return replace(self.source, pipeline=pipeline, roles=roles)

    def name(self, size: int) -> str:
        """The new size takes the place of one that the source's name states."""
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

    def _renumber(self, post_processor: Json, ids: dict[str, int]) -> None:
        for role in {"cls", "sep"} & post_processor.keys():
            old_token, _ = post_processor[role]
            token = self._new_name(old_token)
            post_processor[role] = [token, ids[token]]
        if "special_tokens" not in post_processor:
            return
        entries = {}
        for entry in post_processor["special_tokens"].values():
            name, tokens = self._new_name(entry["id"]), [self._new_name(token) for token in entry["tokens"]]
            entries[name] = entry | {"id": name, "tokens": tokens, "ids": [ids[token] for token in tokens]}
        post_processor["special_tokens"] = entries
        for piece in post_processor["single"] + post_processor["pair"]:
            if special := piece.get("SpecialToken"):
                special["id"] = self._new_name(special["id"])

    @property
    def _unknown_token(self) -> str | None:
        model = self.source.pipeline["model"]
        if model.get("unk_id") is None:
            return model.get("unk_token")
        token, _score = model["vocab"][model["unk_id"]]
        return token

    def _new_name(self, token: str) -> str:
        return self.renamed.get(token, token)


def make_plan(style: str | None, like: TokenizerSource | None, special_tokens: SpecialTokens | None) -> Plan:
    if style is not None and like is not None:
        raise ExplorerError(
            f"Give {argument('style=')} or {argument('like=')}, not both: each says what kind of tokenizer to train."
        )
    if like is None:
        label = "gpt2" if style is None else style
        tokenizer, source, old_ids = None, _untrained(label), {}
        label = label.lower()
    else:
        tokenizer = load(like)
        source = definition_of(tokenizer).without_files(*MODEL_FILES)  # no model has learned the new ids
        old_ids, label = vocabulary(source.pipeline), tokenizer.name.rpartition("/")[2]
    size = len(old_ids) if len(old_ids) > 256 else _DEFAULT_SIZE  # an untrained tokenizer has no size to keep

    roles = dict(special_tokens) if isinstance(special_tokens, Mapping) else {}
    if unknown_roles := roles.keys() - set(ROLES):
        raise ExplorerError(f"{min(unknown_roles)!r} is not a role. Choose from: {', '.join(ROLES)}.")
    renamed: dict[str, str] = {}
    for role, token in roles.items():
        if role in source.roles:
            renamed.setdefault(source.roles[role], token)
    more_tokens = [_checked_token(token) for token in _as_list(special_tokens)]
    return Plan(source, tokenizer, label, old_ids, size, renamed, more_tokens, roles)


def _untrained(style_name: str) -> Definition:
    """That style, with only its special tokens in the vocabulary."""
    style = find_style(style_name)
    if style.model["type"] == "Unigram":
        return style.definition({"vocab": [[token, 0.0] for token in style.special_tokens]})
    return style.definition({"vocab": {token: number for number, token in enumerate(style.special_tokens)}})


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


def _post_processor_tokens(pipeline: Json) -> list[str]:
    tokens = []
    for step in steps(pipeline.get("post_processor")):
        for role in {"cls", "sep"} & step.keys():
            token, _ = step[role]
            tokens.append(token)
        for entry in step.get("special_tokens", {}).values():
            tokens += entry["tokens"]
    return tokens
