"""Reading and building the parts of a tokenizer.json."""

from collections.abc import Sequence
from typing import Any

from explorer.core.encodings import Json

STAGES = ("normalizer", "pre_tokenizer", "post_processor", "decoder")
_SEQUENCE_KEYS = ("normalizers", "pretokenizers", "processors", "decoders")


def steps(stage: Json | None) -> list[Json]:
    """A stage's steps in order, with Sequences opened."""
    if stage is None:
        return []
    for key in _SEQUENCE_KEYS:
        if key in stage:
            return [step for member in stage[key] for step in steps(member)]
    return [stage]


def step_types(stage: Json | None) -> list[str]:
    return [step.get("type", "") for step in steps(stage)]


def model_type(model: Json) -> str:
    """Old files do not name it."""
    if "type" in model:
        return model["type"]
    if isinstance(model.get("vocab"), list):
        return "Unigram"
    return "BPE" if "merges" in model else "WordPiece" if "continuing_subword_prefix" in model else "WordLevel"


def model_vocabulary(model: Json) -> dict[str, int]:
    vocab = model["vocab"]
    return vocab if isinstance(vocab, dict) else {piece: index for index, (piece, _) in enumerate(vocab)}


def vocabulary(pipeline: Json) -> dict[str, int]:
    """The model's entries and the added tokens."""
    added = {token["content"]: token["id"] for token in pipeline.get("added_tokens", [])}
    return model_vocabulary(pipeline["model"]) | added


def has_gaps(model: Json) -> bool:
    """Whether the ids are other than 0, 1, 2 and so on, which is all that a file of lines can say."""
    return sorted(model_vocabulary(model).values()) != list(range(len(model["vocab"])))


def fits_vocab_txt(model: Json) -> bool:
    return not has_gaps(model) and not any("\n" in token or "\r" in token for token in model["vocab"])


def merge_pairs(model: Json) -> list[tuple[str, str]]:
    pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in model.get("merges", []))
    return [(left, right) for left, right in pairs]


def added_token(content: str, token_id: int, *, special: bool = True, **flags: bool) -> Json:
    unset = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    return {"id": token_id, "content": content} | unset | flags | {"special": special}


def template(single: Sequence[str], pair: Sequence[str], ids: dict[str, int]) -> Json:
    """A post-processor from parts such as ['[CLS]', '$A', '[SEP]', '$B']. The second text has type 1."""

    def pieces(parts: Sequence[str]) -> list[Json]:
        second = parts.index("$B") if "$B" in parts else len(parts)
        return [
            {"Sequence": {"id": part[1], "type_id": int(at >= second)}}
            if part in ("$A", "$B")
            else {"SpecialToken": {"id": part, "type_id": int(at >= second)}}
            for at, part in enumerate(parts)
        ]

    names = sorted({*single, *pair} - {"$A", "$B"})
    return {
        "type": "TemplateProcessing",
        "single": pieces(single),
        "pair": pieces(pair),
        "special_tokens": {name: {"id": name, "ids": [ids[name]], "tokens": [name]} for name in names},
    }


def single_template(post_processor: Json | None) -> list[tuple[str, list[int]]]:
    """What surrounds one text: [('<s>', [0]), ('$A', []), ('</s>', [2])]"""
    parts: list[tuple[str, list[int]]] = [("$A", [])]
    for step in steps(post_processor):
        if "cls" in step:
            parts = [(step["cls"][0], [step["cls"][1]]), *parts, (step["sep"][0], [step["sep"][1]])]
        elif "single" in step:
            inner, parts = parts, []
            for piece in step["single"]:
                name = piece.get("SpecialToken", {}).get("id")
                parts += [(name, step["special_tokens"].get(name, {}).get("ids", []))] if name else inner
    return parts


def pair_layout(post_processor: Json | None) -> list[tuple[str, int]]:
    """What becomes of two texts, with type ids: [('[CLS]', 0), ('$A', 0), ('[SEP]', 0), ('$B', 1), ...]"""
    layout = [("$A", 0), ("$B", 1)]
    for step in steps(post_processor):
        if "cls" in step:
            cls, sep = step["cls"][0], step["sep"][0]
            second = [("$B", 1), (sep, 1)] if "Bert" in step["type"] else [(sep, 0), ("$B", 0), (sep, 0)]
            layout = [(cls, 0), ("$A", 0), (sep, 0), *second]
        elif "pair" in step:
            pieces = (next(iter(piece.items())) for piece in step["pair"])
            layout = [("$" * (kind == "Sequence") + part["id"], part["type_id"]) for kind, part in pieces]
    return layout


def before_model(pipeline: Json) -> list[Json]:
    return steps(pipeline.get("normalizer")) + steps(pipeline.get("pre_tokenizer"))


def is_byte_level(pipeline: Json) -> bool:
    return any(step["type"] == "ByteLevel" for step in before_model(pipeline))


def prefix_space(pipeline: Json) -> bool | None:
    """A byte-level pre-tokenizer's add_prefix_space; None if there is no such step."""
    splitters = steps(pipeline.get("pre_tokenizer"))
    return next((step["add_prefix_space"] for step in splitters if step["type"] == "ByteLevel"), None)


def portable_stage(stage: Any) -> Any:
    """A copy that tokenizers 0.13 reads too: it knows Metaspace's add_prefix_space only."""
    if isinstance(stage, list):
        return [portable_stage(member) for member in stage]
    if not isinstance(stage, dict):
        return stage
    copy = {key: portable_stage(value) for key, value in stage.items()}
    if copy.get("type") == "Metaspace" and "prepend_scheme" in copy:
        copy["add_prefix_space"] = copy["prepend_scheme"] != "never"
    return copy


def portable(pipeline: Json) -> Json:
    """The same pipeline in the spelling that every release reads."""
    model = dict(pipeline["model"])
    pairs = merge_pairs(model)
    if pairs and not any(" " in left or " " in right for left, right in pairs):
        model["merges"] = [f"{left} {right}" for left, right in pairs]
    return pipeline | {name: portable_stage(pipeline.get(name)) for name in STAGES} | {"model": model}
