"""Everything of a tokenizer but its vocabulary, and how a newly learned one is fitted into it."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.validation import checked_text
from explorer.formats.definition import MODEL_CONFIG, ROLES, Definition
from explorer.formats.pipeline import added_token, model_type, model_vocabulary, steps, vocabulary
from explorer.formats.styles import find_style
from explorer.sources.tokenizers import load
from explorer.tokenizer.rebuild import definition_of
from explorer.tokenizer.value import Tokenizer

SpecialTokens = Iterable[str] | Mapping[str, str]


@dataclass(frozen=True)
class Plan:
    source: Definition
    like: Tokenizer | None
    label: str
    old_ids: dict[str, int]  # of the tokenizer that this one is like
    default_size: int
    renamed: dict[str, str]
    more_special_tokens: list[str]
    more_roles: dict[str, str]

    @property
    def model_settings(self) -> Json:
        model = self.source.pipeline["model"]
        settings = {key: value for key, value in model.items() if key not in ("vocab", "merges")}
        return settings | {"type": model_type(model)}

    @property
    def reserved(self) -> list[str]:
        """The tokens that the pipeline and the roles need, in the order of their old ids."""
        pipeline = self.source.pipeline
        needed = {token["content"] for token in pipeline["added_tokens"]} | {*self.source.roles.values()}
        needed |= {*_post_processor_tokens(pipeline), *filter(None, [self._unknown_token])}
        old_ids = vocabulary(pipeline)
        in_order = sorted(needed, key=lambda token: (old_ids.get(token, len(old_ids)), token))
        return list(dict.fromkeys([*map(self._new_name, in_order), *self.more_special_tokens]))

    def around(self, model: Json) -> Definition:
        ids = model_vocabulary(model)
        pipeline: Json = deepcopy(self.source.pipeline | {"model": None}) | {"model": dict(model)}
        if unknown := self._new_name(self._unknown_token or ""):
            pipeline["model"] |= {"unk_id": ids[unknown]} if "unk_id" in model else {"unk_token": unknown}

        added = {token: added_token(token, 0) for token in self.more_special_tokens}
        added |= {self._new_name(token["content"]): token for token in pipeline["added_tokens"]}
        entries = [token | {"content": name, "id": ids[name]} for name, token in added.items()]
        pipeline["added_tokens"] = sorted(entries, key=lambda token: token["id"])
        for step in steps(pipeline.get("post_processor")):
            self._mend(step, ids)
        if padding := pipeline.get("padding"):
            pad = self._new_name(padding["pad_token"])
            pipeline["padding"] = padding | {"pad_token": pad, "pad_id": ids[pad]} if pad in ids else None
        roles = {role: self._new_name(token) for role, token in self.source.roles.items()} | self.more_roles
        return replace(self.source, pipeline=pipeline, roles=roles)

    def moved_ids(self, model: Json) -> dict[str, tuple[int, int]]:
        ids = model_vocabulary(model)
        kept = [token for token in self.reserved if token in self.old_ids]
        return {token: (self.old_ids[token], ids[token]) for token in kept if self.old_ids[token] != ids[token]}

    def _mend(self, post_processor: Json, ids: dict[str, int]) -> None:
        for role in {"cls", "sep"} & post_processor.keys():
            token = self._new_name(post_processor[role][0])
            post_processor[role] = [token, ids[token]]
        for entry in post_processor.get("special_tokens", {}).values():
            entry["tokens"] = list(map(self._new_name, entry["tokens"]))
            entry["ids"] = [ids[token] for token in entry["tokens"]]
        if "special_tokens" in post_processor:
            entries = [
                entry | {"id": self._new_name(entry["id"])} for entry in post_processor["special_tokens"].values()
            ]
            post_processor["special_tokens"] = {entry["id"]: entry for entry in entries}
            for piece in post_processor["single"] + post_processor["pair"]:
                if special := piece.get("SpecialToken"):
                    special["id"] = self._new_name(special["id"])

    @property
    def _unknown_token(self) -> str | None:
        model = self.source.pipeline["model"]
        return model.get("unk_token") if model.get("unk_id") is None else model["vocab"][model["unk_id"]][0]

    def _new_name(self, token: str) -> str:
        return self.renamed.get(token, token)


def make_plan(style: str | None, like: Any, special_tokens: SpecialTokens | None) -> Plan:
    if style is not None and like is not None:
        raise ExplorerError("Give style= or like=, not both: each says what kind of tokenizer to train.")
    if like is None:
        chosen = find_style("gpt2" if style is None else style)
        tokens = chosen.special_tokens
        is_unigram = chosen.model["type"] == "Unigram"
        vocab = [[token, 0.0] for token in tokens] if is_unigram else {t: i for i, t in enumerate(tokens)}
        tokenizer = None
        source, old_ids, size = chosen.definition({"vocab": vocab}), {}, 32_000
        label = (style or chosen.name).lower()
    else:
        tokenizer = load(like)
        source = definition_of(tokenizer).without_files(MODEL_CONFIG)  # no model has learned the new ids
        old_ids, label = vocabulary(source.pipeline), tokenizer.name.rpartition("/")[2]
        size = len(old_ids) if len(old_ids) > 256 else 32_000  # an untrained tokenizer has no size to keep

    roles = dict(special_tokens) if isinstance(special_tokens, Mapping) else {}
    if unknown_roles := roles.keys() - set(ROLES):
        raise ExplorerError(f"{min(unknown_roles)!r} is not a role. Choose from: {', '.join(ROLES)}.")
    is_single = isinstance(special_tokens, str) or not isinstance(special_tokens, Iterable | None)
    listed: Any = [special_tokens] if is_single else roles.values() or special_tokens or ()
    renamed: dict[str, str] = {}
    for role, token in roles.items():
        if role in source.roles:
            renamed.setdefault(source.roles[role], token)
    return Plan(source, tokenizer, label, old_ids, size, renamed, list(map(_checked_token, listed)), roles)


def _checked_token(token: Any) -> str:
    token = getattr(token, "content", token)  # an AddedToken
    if not isinstance(token, str) or not token.strip():
        raise ExplorerError(f"{token!r} cannot be a special token. Give text such as '<SEP>'.")
    limits.TOKEN.enforce(len(checked_text(token)), "A special token")
    return token


def _post_processor_tokens(pipeline: Json) -> list[str]:
    tokens = []
    for step in steps(pipeline.get("post_processor")):
        tokens += [step[role][0] for role in ("cls", "sep") if role in step]
        tokens += [token for entry in step.get("special_tokens", {}).values() for token in entry["tokens"]]
    return tokens
