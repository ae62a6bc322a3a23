"""A GGUF's tokenizer as a tokenizer.json, for the engines that read no GGUF."""

from dataclasses import replace

import msgspec

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.formats.definition import GENERATION_CONFIG, Definition
from explorer.formats.folder import json_bytes
from explorer.formats.gguf_header import BYTE, CONTROL, NORMAL, TEMPLATE, UNKNOWN, UNUSED, USER_DEFINED, Header
from explorer.formats.pipeline import added_token, template
from explorer.formats.presets import STARTS_WITH_BOS, TAKES_WHOLE_WORDS, pre_tokenizer_of
from explorer.formats.styles import STYLES, byte_level

# By the name of the model: the ids that llama.cpp takes for a field that is missing.
_DEFAULT_IDS = {
    "llama": {"bos": 1, "eos": 2, "unk": 0},
    "bert": {"bos": 101, "unk": 100, "sep": 102, "pad": 0, "mask": 103},
    "gpt2": {"bos": 11, "eos": 11},
    "t5": {"eos": 1, "unk": 2, "pad": 0},
}
# llama.cpp stops at these whatever the fields say. Newer builds know a few more.
_ENDS_GENERATION = {
    *("<|eot_id|>", "<|im_end|>", "<|end|>", "<|return|>", "<|call|>", "<end_of_turn>", "<|endoftext|>", "</s>"),
    *("<|eom_id|>", "<EOT>", "[EOT]", "[EOS]", "<|end_of_text|>", "<end_of_utterance>", "<eos>", "<turn|>"),
    "<｜end▁of▁sentence｜>",
}
_ROLE_FIELDS = {"bos": "bos", "eos": "eos", "unk": "unknown", "sep": "seperator", "pad": "padding", "mask": "mask"}


class _Fields(msgspec.Struct):
    model: str
    tokens: list[str]
    token_type: list[int] = []
    scores: list[float] = []
    merges: list[str] = []
    pre: str = "default"
    precompiled_charsmap: list[int] = []


def rebuild_definition(header: Header, name: str) -> tuple[Definition, str]:
    """Returns the tokenizer, and why it only lists the tokens if it cannot encode as the GGUF does."""
    fields = _check_fields(header, name)
    ids = {token: number for number, token in enumerate(fields.tokens)}
    try:
        definition, reason = _BUILDERS.get(fields.model, _refuse)(fields, header), ""
    except NotApplicable as refusal:
        definition, reason = _list_tokens(fields, ids), str(refusal)
    added = [
        added_token(token, number, special=kind != USER_DEFINED, normalized=False)
        for number, (token, kind) in enumerate(zip(fields.tokens, fields.token_type, strict=True))
        if kind in (CONTROL, UNKNOWN, USER_DEFINED) and token and ids[token] == number and _is_matched(fields, kind)
    ]
    roles = {f"{role}_token": fields.tokens[number] for role, number in find_role_ids(header).items()}
    start, end = ([fields.tokens[at] for at in find_automatic_ids(header, role)] for role in ("bos", "eos"))
    single = [*start, "$A", *end]
    post_processor = template(single, single + [part.replace("$A", "$B") for part in single], ids)
    named = {
        key.removeprefix(f"{TEMPLATE}."): text for key, text in header.values.items() if key.startswith(f"{TEMPLATE}.")
    }
    default = header.values.get(TEMPLATE)
    settings = {"chat_template": {"default": default, **named} if named else default} if default else {}
    stops = {GENERATION_CONFIG: json_bytes({"eos_token_id": list_stop_ids(header)})}
    pipeline = definition.pipeline | {"added_tokens": added, "post_processor": post_processor}
    # A role on an ordinary token would have transformers match it in a text, which llama.cpp does not.
    roles = {role: token for role, token in roles.items() if any(each["content"] == token for each in added)}
    return replace(definition, pipeline=pipeline, roles=roles, settings=settings, kept_files=stops), reason


def _is_matched(fields: _Fields, kind: int) -> bool:
    return fields.model != "bert" or kind != USER_DEFINED  # the converter has put a mark before such a token


def _check_fields(header: Header, name: str) -> _Fields:
    if not header.get("tokens"):
        raise ExplorerError(f"{name} has no vocabulary, like an adapter or a projector. Load the model's own GGUF.")
    try:
        given = {each: header.get(each) for each in _Fields.__struct_fields__ if header.get(each) is not None}
        fields = msgspec.convert(given, _Fields)
        msgspec.convert(
            [text for key, text in header.values.items() if key.partition("_template.")[2] or key == TEMPLATE],
            list[str],
        )
    except msgspec.ValidationError as error:
        raise ExplorerError(f"The tokenizer in {name} is damaged ({error}). Convert the model again.") from None
    size = len(fields.tokens)
    fields.token_type, fields.scores = fields.token_type or [NORMAL] * size, fields.scores or [0.0] * size
    if not len(fields.token_type) == len(fields.scores) == size:
        raise ExplorerError(f"{name} has not a type and a score for each token. Convert the model again.")
    return fields


def find_role_ids(header: Header) -> dict[str, int]:
    """Returns the ids that llama.cpp takes for the roles."""
    ids = _DEFAULT_IDS.get(header.get("model"), {}).copy()
    for role, field in _ROLE_FIELDS.items():
        if isinstance(number := header.get(f"{field}_token_id"), int) and 0 <= number < len(header.get("tokens")):
            ids[role] = number
    return {role: number for role, number in ids.items() if number < len(header.get("tokens"))}


def list_stop_ids(header: Header) -> list[int]:
    """Returns the ids at which llama.cpp ends a generation."""
    ids = (find_role_ids(header).get("eos"), header.get("eot_token_id"), header.get("eom_token_id"))
    stated = [each for each in ids if isinstance(each, int) and 0 <= each < len(header.get("tokens"))]
    by_text = {token: number for number, token in enumerate(header.get("tokens")) if token in _ENDS_GENERATION}
    if by_text.keys() >= {"<|return|>", "<|call|>"}:  # there <|end|> only ends a part of an answer
        by_text.pop("<|end|>", None)
    return list(dict.fromkeys([*stated, *by_text.values()]))


def find_automatic_ids(header: Header, role: str) -> list[int]:
    """Returns the id that llama.cpp puts at that end of a text, if any."""
    model, roles = header.get("model"), find_role_ids(header)
    if model == "bert":
        is_added, role = True, role.replace("eos", "sep")
    else:
        usually = model == "t5" if role == "eos" else model == "llama" or header.get("pre") in STARTS_WITH_BOS
        is_added = header.get(f"add_{role}_token", usually)
    return [roles[role]] if is_added and role in roles else []


def _refuse(fields: _Fields, header: Header) -> Definition:
    raise NotApplicable(f"its kind of tokenizer, `{fields.model[:40]}`, is llama.cpp's own")


def _list_tokens(fields: _Fields, ids: dict[str, int]) -> Definition:
    style = STYLES["gpt2" if fields.model == "gpt2" else "llama2"]
    return replace(style, special_tokens=(), post_processor=lambda _: {}).definition(
        {"vocab": ids, "merges": [], "unk_token": None}
    )


def _byte_level(fields: _Fields, header: Header) -> Definition:
    if not (pre_tokenizer := pre_tokenizer_of(fields.pre)):
        raise NotApplicable(f"its preset `{fields.pre[:40]}` splits text in a way that only llama.cpp has")
    ids = {token: number for number, token in enumerate(fields.tokens)}
    merges = [merge.split(" ") for merge in fields.merges]
    if not all(len(pair) == 2 and pair[0] in ids and pair[1] in ids and "".join(pair) in ids for pair in merges):
        raise NotApplicable("some of its merges are not of its tokens")
    model = STYLES["gpt2"].model | {"ignore_merges": fields.pre in TAKES_WHOLE_WORDS, "vocab": ids, "merges": merges}
    return Definition(
        {"version": "1.0", "normalizer": None, "pre_tokenizer": pre_tokenizer, "decoder": byte_level(), "model": model}
    )


def _word_piece(fields: _Fields, header: Header) -> Definition:
    tokens = [
        token if kind in (CONTROL, UNKNOWN, UNUSED) else token[1:] if token.startswith("▁") else f"##{token}"
        for token, kind in zip(fields.tokens, fields.token_type, strict=True)
    ]
    if "unk" not in (roles := find_role_ids(header)):
        raise NotApplicable("it has no unknown token")
    model: Json = {"vocab": {token: number for number, token in enumerate(tokens)}, "unk_token": tokens[roles["unk"]]}
    return replace(STYLES["bert"], special_tokens=(), post_processor=lambda _: {}).definition(model)


def _sentencepiece(fields: _Fields, header: Header) -> Definition:
    from explorer.formats.sentencepiece_model import proto, read_model  # protobuf is slow to import

    is_bpe = fields.model == "llama"
    if len({score for score, kind in zip(fields.scores, fields.token_type, strict=True) if kind == NORMAL}) <= 1:
        raise NotApplicable("all its tokens have one score, so the order of its merges is lost")
    source, unknown = proto.ModelProto(), find_role_ids(header).get("unk")
    for number, (token, score, kind) in enumerate(zip(fields.tokens, fields.scores, fields.token_type, strict=True)):
        own = UNKNOWN if number == unknown else kind if kind in (NORMAL, BYTE) else CONTROL
        source.pieces.add(piece=token, score=score, type=own)
    source.trainer_spec.model_type = proto.TrainerSpec.BPE if is_bpe else proto.TrainerSpec.UNIGRAM
    source.trainer_spec.byte_fallback = is_bpe and BYTE in fields.token_type
    spec = source.normalizer_spec
    spec.add_dummy_prefix = bool(header.get("add_space_prefix", is_bpe))
    spec.remove_extra_whitespaces = not is_bpe and bool(header.get("remove_extra_whitespaces"))
    spec.precompiled_charsmap = bytes(each % 256 for each in fields.precompiled_charsmap)
    try:
        return read_model(source.SerializeToString(), "It")
    except ExplorerError:
        raise NotApplicable("its tokens make no SentencePiece model that a tokenizer.json can follow") from None


_BUILDERS = {"gpt2": _byte_level, "bert": _word_piece, "llama": _sentencepiece, "t5": _sentencepiece}
