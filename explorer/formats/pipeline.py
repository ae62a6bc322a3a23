"""Reading and building the parts of a tokenizer.json."""

import json
from collections.abc import Sequence
from typing import Any

import tokenizers

from explorer.core.encodings import STAGES, Json, Spelling
from explorer.core.wording import keywords, listed

_SEQUENCE_KEYS = ("normalizers", "pretokenizers", "processors", "decoders")


def steps(stage: Json | None) -> list[Json]:
    """Returns a stage's steps in order, with nested Sequences flattened.

    >>> steps({"type": "Sequence", "normalizers": [{"type": "NFC"}, {"type": "Lowercase"}]})
    [{'type': 'NFC'}, {'type': 'Lowercase'}]
    """
    if stage is None:
        return []
    for key in _SEQUENCE_KEYS:
        if key in stage:
            return [step for member in stage[key] for step in steps(member)]
    return [stage]


def stage_of(name: str, members: Sequence[Json]) -> Json | None:
    """Returns the stage that has these steps, which is the reverse of `steps`."""
    if len(members) > 1:
        return {"type": "Sequence", _SEQUENCE_KEYS[STAGES.index(name)]: list(members)}
    return members[0] if members else None


def step_types(stage: Json | None) -> list[str]:
    return [step.get("type", "") for step in steps(stage)]


def model_type(model: Json) -> str:
    """Returns the kind of model, which old files do not name."""
    if "type" in model:
        return model["type"]
    if isinstance(model.get("vocab"), list):
        return "Unigram"
    if "merges" in model:
        return "BPE"
    if "continuing_subword_prefix" in model:
        return "WordPiece"
    return "WordLevel"


def model_vocabulary(model: Json) -> dict[str, int]:
    vocab = model["vocab"]
    return vocab if isinstance(vocab, dict) else {piece: index for index, (piece, _) in enumerate(vocab)}


def tokens_by_id(model: Json) -> list[str]:
    """Returns the model's tokens in the order of their ids. An id that has no token gets an empty one."""
    vocab = model["vocab"]
    if isinstance(vocab, list):
        return [piece for piece, _ in vocab]
    tokens = [""] * (max(vocab.values(), default=-1) + 1)
    for token, token_id in vocab.items():
        tokens[token_id] = token
    return tokens


def vocabulary(pipeline: Json) -> dict[str, int]:
    """Returns the model's entries and the added tokens."""
    added = {token["content"]: token["id"] for token in pipeline.get("added_tokens", [])}
    return model_vocabulary(pipeline["model"]) | added


def with_added_tokens(pipeline: Json) -> Json:
    """Returns the model with the added tokens in it, so that they keep their ids when it grows."""
    model = pipeline["model"] | {"type": model_type(pipeline["model"])}
    known = model_vocabulary(model)
    added = {token["content"]: token["id"] for token in pipeline["added_tokens"] if token["content"] not in known}
    if model["type"] == "Unigram":
        return with_entries(model, sorted(added, key=added.__getitem__))
    return model | {"vocab": known | added}


def with_entries(model: Json, tokens: Sequence[str]) -> Json:
    """Returns the model with these tokens at the next ids, and in a Unigram model with the lowest score."""
    if model_type(model) == "Unigram":
        rarest = min((score for _, score in model["vocab"]), default=0.0)
        return model | {"vocab": model["vocab"] + [[token, rarest] for token in tokens]}
    first_id = max(model["vocab"].values(), default=-1) + 1
    return model | {"vocab": model["vocab"] | {token: number for number, token in enumerate(tokens, first_id)}}


def affixes(model: Json) -> tuple[str, str]:
    """Returns what marks a token that continues a word, and one that ends it."""
    return model.get("continuing_subword_prefix") or "", model.get("end_of_word_suffix") or ""


def unknown_token(model: Json) -> str | None:
    if model.get("unk_id") is None:
        return model.get("unk_token")
    token, _score = model["vocab"][model["unk_id"]]
    return token


def has_gaps(model: Json) -> bool:
    """Tells whether the ids are other than 0, 1, 2 and so on, which is all that a file of lines can say."""
    return sorted(model_vocabulary(model).values()) != list(range(len(model["vocab"])))


def fits_vocab_txt(model: Json) -> bool:
    return not has_gaps(model) and not any("\n" in token or "\r" in token for token in model["vocab"])


def merge_pairs(model: Json) -> list[tuple[str, str]]:
    """Returns each merge as a pair of tokens. Old files write one as a single string.

    >>> merge_pairs({"merges": ["a b", ["ab", "c"]]})
    [('a', 'b'), ('ab', 'c')]
    """
    pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in model.get("merges", []))
    return [(left, right) for left, right in pairs]


def added_token(content: str, token_id: int, *, special: bool = True, **flags: bool) -> Json:
    unset = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    return {"id": token_id, "content": content} | unset | flags | {"special": special}


def template(single: Sequence[str], pair: Sequence[str], ids: dict[str, int]) -> Json:
    """Returns a post-processor from parts such as ['[CLS]', '$A', '[SEP]', '$B']. The second text has type 1."""

    def pieces(parts: Sequence[str]) -> list[Json]:
        written = []
        type_id = 0
        for part in parts:
            if part == "$B":
                type_id = 1
            if part in ("$A", "$B"):
                written.append({"Sequence": {"id": part.removeprefix("$"), "type_id": type_id}})
            else:
                written.append({"SpecialToken": {"id": part, "type_id": type_id}})
        return written

    names = sorted({*single, *pair} - {"$A", "$B"})
    return {
        "type": "TemplateProcessing",
        "single": pieces(single),
        "pair": pieces(pair),
        "special_tokens": {name: {"id": name, "ids": [ids[name]], "tokens": [name]} for name in names},
    }


def single_template(post_processor: Json | None) -> list[tuple[str, list[int]]]:
    """Returns what surrounds one text, as tokens with their ids.

    >>> single_template({"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]})
    [('<s>', [0]), ('$A', []), ('</s>', [2])]
    """
    parts: list[tuple[str, list[int]]] = [("$A", [])]
    for step in steps(post_processor):
        if "cls" in step:
            cls, cls_id = step["cls"]
            sep, sep_id = step["sep"]
            parts = [(cls, [cls_id]), *parts, (sep, [sep_id])]
        elif "single" in step:
            inner = parts
            parts = []
            for piece in step["single"]:
                if name := piece.get("SpecialToken", {}).get("id"):
                    parts.append((name, step["special_tokens"].get(name, {}).get("ids", [])))
                else:
                    parts += inner
    return parts


def pair_layout(post_processor: Json | None) -> list[tuple[str, int]]:
    """Returns what becomes of two texts, as tokens with their type ids.

    >>> pair_layout(template(["$A"], ["$A", "[SEP]", "$B"], {"[SEP]": 102}))
    [('$A', 0), ('[SEP]', 0), ('$B', 1)]
    """
    layout = [("$A", 0), ("$B", 1)]
    for step in steps(post_processor):
        if "cls" in step:
            cls, sep = step["cls"][0], step["sep"][0]
            if "Bert" in step["type"]:
                layout = [(cls, 0), ("$A", 0), (sep, 0), ("$B", 1), (sep, 1)]
            else:
                layout = [(cls, 0), ("$A", 0), (sep, 0), (sep, 0), ("$B", 0), (sep, 0)]
        elif "pair" in step:
            layout = []
            for piece in step["pair"]:
                kind, part = next(iter(piece.items()))
                name = "$" + part["id"] if kind == "Sequence" else part["id"]
                layout.append((name, part["type_id"]))
    return layout


def separates_pairs(post_processor: Json | None) -> bool:
    """Tells whether it was made for a model that tells the texts of a pair apart by their type ids.

    Such a one lays a pair out in a way of its own, where T5's and Llama's write one text after the other.

    >>> separates_pairs({"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]}), separates_pairs(None)
    (True, False)
    """
    pair = pair_layout(post_processor)
    return any(type_id for _, type_id in pair) and len(pair) != 2 * len(single_template(post_processor))


def before_model(pipeline: Json) -> list[Json]:
    return steps(pipeline.get("normalizer")) + steps(pipeline.get("pre_tokenizer"))


def is_byte_level(pipeline: Json) -> bool:
    return any(step["type"] == "ByteLevel" for step in before_model(pipeline))


def spelling_of(pipeline: Json) -> Spelling:
    """Returns how the vocabulary writes a space. It reads the file alone, and so starts no engine."""
    prefix, suffix = affixes(pipeline["model"])
    if is_byte_level(pipeline):
        return "bytes"
    if "▁" in json.dumps(before_model(pipeline), ensure_ascii=False):
        return "metaspace"
    if prefix == "##":
        return "wordpiece"
    return "suffix" if suffix == "</w>" else "plain"


def prefix_space(pipeline: Json) -> bool | None:
    """Returns a byte-level pre-tokenizer's add_prefix_space, or None if there is no such step."""
    splitters = steps(pipeline.get("pre_tokenizer"))
    return next((step["add_prefix_space"] for step in splitters if step["type"] == "ByteLevel"), None)


def portable_stage(stage: Any) -> Any:
    """Returns a copy that tokenizers 0.13 reads too: it knows Metaspace's add_prefix_space only."""
    if isinstance(stage, list):
        return [portable_stage(member) for member in stage]
    if not isinstance(stage, dict):
        return stage
    copy = {key: portable_stage(value) for key, value in stage.items()}
    if copy.get("type") == "Metaspace" and "prepend_scheme" in copy:
        copy["add_prefix_space"] = copy["prepend_scheme"] != "never"
    return copy


def portable(pipeline: Json) -> Json:
    """Returns the same pipeline in the spelling that every release reads."""
    model = dict(pipeline["model"])
    pairs = merge_pairs(model)
    if pairs and not any(" " in left or " " in right for left, right in pairs):
        model["merges"] = [f"{left} {right}" for left, right in pairs]
    return pipeline | {name: portable_stage(pipeline.get(name)) for name in STAGES} | {"model": model}


def how_stage_differs(stage: Json | None, original: Json | None, whose: str) -> str:
    """Returns the rest of a sentence on what a stage does otherwise than the original.

    >>> how_stage_differs({"type": "Strip", "left": True}, {"type": "Strip", "left": False}, "the")
    'sets `left=True` on the Strip step'
    """
    ours, theirs = steps(stage), steps(original)
    lost = [step for step in theirs if step not in ours]
    added = {step["type"]: step for step in ours if step not in theirs}
    effects = []
    for step in lost:
        if twin := added.pop(step["type"], None):
            settings = {key: value for key, value in twin.items() if value != step.get(key)}
            is_short = all(isinstance(value, bool | int | str) and len(str(value)) < 20 for value in settings.values())
            setting = f"`{keywords(settings)}`" if is_short else f"another {listed(f'`{key}`' for key in settings)}"
            effects.append(f"sets {setting} on {whose} {step['type']} step")
        else:
            effects.append(f"drops {whose} {step['type']} step")
    if added:
        effects.append(f"adds {listed(added)}")
    return listed(effects) or "has the steps in another order"


def in_library(pipeline: Json) -> tokenizers.Tokenizer:
    """Loads a pipeline in this process, without padding, truncation or dropout, so a text gets its own tokens."""
    plain = {"padding": None, "truncation": None, "model": pipeline["model"] | {"dropout": None}}
    return tokenizers.Tokenizer.from_str(json.dumps(pipeline | plain))


def encode_or_empty(library: tokenizers.Tokenizer, text: str) -> tokenizers.Encoding:
    """Returns the text's encoding. It is empty if a model with no unknown token meets a character that it lacks."""
    try:
        return library.encode(text, add_special_tokens=False)
    except Exception:  # tokenizers raises a bare Exception
        return tokenizers.Encoding()


def unknown_id(library: tokenizers.Tokenizer, model: Json) -> int | None:
    return library.token_to_id(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")
