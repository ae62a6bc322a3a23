"""A pipeline around another model, in which the tokens that it names have other ids."""

from collections.abc import Mapping
from copy import deepcopy

from explorer.core.encodings import Json
from explorer.formats.definition import Definition
from explorer.formats.pipeline import steps, unknown_token, vocabulary


def named_tokens(definition: Definition) -> list[str]:
    """Returns the tokens that the pipeline and the roles need, in the order of their ids."""
    pipeline = definition.pipeline
    named = {token["content"] for token in pipeline["added_tokens"]} | {*definition.roles.values()}
    for step in steps(pipeline.get("post_processor")):
        named.update(step[role][0] for role in {"cls", "sep"} & step.keys())
        for entry in step.get("special_tokens", {}).values():
            named.update(entry["tokens"])
    if unknown := unknown_token(pipeline["model"]):
        named.add(unknown)
    ids = vocabulary(pipeline)
    return sorted(named, key=lambda token: (ids.get(token, len(ids)), token))


def renumbered_post_processor(post_processor: Json | None, ids: Mapping[str, int]) -> Json | None:
    """Returns a copy that gives each token its id in `ids`, if it has one there.

    >>> renumbered_post_processor({"cls": ["[CLS]", 101], "sep": ["[SEP]", 102]}, {"[CLS]": 2})
    {'cls': ['[CLS]', 2], 'sep': ['[SEP]', 102]}
    """
    copy = deepcopy(post_processor)
    for step in steps(copy):
        for role in {"cls", "sep"} & step.keys():
            token, stored = step[role]
            step[role] = [token, ids.get(token, stored)]
        for entry in step.get("special_tokens", {}).values():
            entry["ids"] = list(map(ids.get, entry["tokens"], entry["ids"]))
    return copy


def renumbered(source: Json, model: Json, ids: Mapping[str, int], renamed: Mapping[str, str]) -> Json:
    """Returns `source` around another model. `ids` has every token that it names, as `renamed` calls it."""

    def name(token: str) -> str:
        return renamed.get(token, token)

    pipeline: Json = deepcopy(source | {"model": None})  # the old model is too large to copy
    pipeline["model"] = dict(model)
    if unknown := unknown_token(source["model"]):
        pipeline["model"] |= {"unk_id": ids[name(unknown)]} if "unk_id" in model else {"unk_token": name(unknown)}
    added = {name(token["content"]): token for token in pipeline["added_tokens"]}
    entries = [token | {"content": content, "id": ids[content]} for content, token in added.items()]
    pipeline["added_tokens"] = sorted(entries, key=lambda token: token["id"])
    for step in steps(pipeline.get("post_processor")):
        for role in {"cls", "sep"} & step.keys():
            token = name(step[role][0])
            step[role] = [token, ids[token]]
        if "special_tokens" in step:
            step["special_tokens"] = {name(key): entry for key, entry in step["special_tokens"].items()}
            for key, entry in step["special_tokens"].items():
                tokens = list(map(name, entry["tokens"]))
                entry |= {"id": key, "tokens": tokens, "ids": [ids[token] for token in tokens]}
            for piece in step["single"] + step["pair"]:
                if special := piece.get("SpecialToken"):
                    special["id"] = name(special["id"])
    if padding := pipeline.get("padding"):
        pad = name(padding["pad_token"])
        pipeline["padding"] = padding | {"pad_token": pad, "pad_id": ids[pad]} if pad in ids else None
    return pipeline
