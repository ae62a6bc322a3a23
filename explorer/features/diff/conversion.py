"""What a GGUF has otherwise than a right conversion of its source, and the flags of llama.cpp that make up for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from explorer.core.files import Files
from explorer.core.wording import counted, first_few, quoted
from explorer.engines.protocol import GetPreset
from explorer.engines.table import LLAMA_CPP
from explorer.formats.definition import GENERATION_CONFIG, MODEL_CONFIG
from explorer.formats.gguf_header import CONTROL, GGUF_FILE, NORMAL, TEMPLATE, UNKNOWN, UNUSED, Header, parse_header
from explorer.formats.gguf_reading import find_automatic_ids, find_role_ids, list_stop_ids
from explorer.formats.presets import pre_tokenizer_of
from explorer.probing.gate import source_to_write
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import Tokenizer, client, files_of, with_files

_TYPES = dict(enumerate(("normal", "unknown", "control", "user-defined", "unused", "byte"), 1))
_MOST_TEXTS = 100
_IN_BRACKETS = re.compile(r"^▁(\[.+\])$")


@dataclass(frozen=True)
class Fault:
    sentence: str
    texts: tuple[str, ...] = ()  # on which it is likely to show
    overrides: tuple[tuple[str, object], ...] = ()  # fields that a flag can set, each with its right value


def is_gguf(tokenizer: Tokenizer) -> bool:
    return GGUF_FILE in files_of(tokenizer)


def convert(tokenizer: Tokenizer, like: Header) -> Tokenizer:
    """Returns a GGUF itself, and for any other tokenizer its export with the fields of a right conversion."""
    if is_gguf(tokenizer):
        return tokenizer
    from explorer.formats.gguf_file import predict_header  # the gguf package is slow to import

    exported = rebuild(source_to_write(tokenizer))
    files = files_of(exported)
    header = predict_header(files.json("tokenizer.json"), files.folder(), {})
    # llama.cpp goes by the model's name for some tokens' flags.
    header = header.with_fields_of(like, ["general.name", "tokenizer.ggml.pre"])
    if LLAMA_CPP.installed and (preset := client(exported, LLAMA_CPP).ask(GetPreset())) and preset.is_exact:
        header = header.with_values({"tokenizer.ggml.pre": preset.name})
    # A right conversion puts round a text what the source does, whatever the defaults of llama.cpp.
    before, after = exported.encode("a").automatic
    ends = {"tokenizer.ggml.add_bos_token": bool(before), "tokenizer.ggml.add_eos_token": bool(after)}
    header = header if header.get("model") == "bert" else header.with_values(ends)
    return with_header(exported, header)


def header_of(tokenizer: Tokenizer) -> Header:
    return parse_header(files_of(tokenizer)[GGUF_FILE])


def with_header(tokenizer: Tokenizer, header: Header) -> Tokenizer:
    return with_files(tokenizer, Files({**files_of(tokenizer), GGUF_FILE: header.to_bytes()}))


def find_faults(source: Tokenizer, right: Header, found: Header) -> Iterator[Fault]:
    if right.get("model") != found.get("model"):
        yield Fault(f"Its kind of tokenizer is `{found.get('model')}`, and should be `{right.get('model')}`.")
    yield from _compare_tokens(right, found)
    yield from _compare_merges_and_scores(right, found)
    presets = [each.get("pre", "default") for each in (right, found)]
    if right.get("model") == "gpt2" and presets[0] != presets[1] and not _split_alike(*presets):
        sentence = f"Its preset is `{presets[1]}`, and `{presets[0]}` is the one that splits text as the source does."
        yield Fault(sentence, overrides=(("tokenizer.ggml.pre", presets[0]),))
    spaces = [each.get("add_space_prefix", each.get("model") == "llama") for each in (right, found)]
    if spaces[0] != spaces[1] and right.get("model") in ("llama", "t5"):
        sentence = f"It puts {'a' if spaces[1] else 'no'} space before a text, unlike the source."
        yield Fault(sentence, overrides=(("tokenizer.ggml.add_space_prefix", spaces[0]),))
    yield from _compare_ends(source, right, found)
    templates = [each.values.get(TEMPLATE) for each in (right, found)]
    if templates[0] and templates[0].strip() != (templates[1] or "").strip():
        lines = zip_longest(templates[0].splitlines(), (templates[1] or "").splitlines())
        number = next((at for at, (own, other) in enumerate(lines, 1) if own != other), 1)
        sentence = f"Its chat template differs from line {number} on." if templates[1] else "It has no chat template."
        yield Fault(sentence, overrides=((TEMPLATE, templates[0]),))


def _split_alike(first: str, second: str) -> bool:
    return pre_tokenizer_of(first) is not None and pre_tokenizer_of(first) == pre_tokenizer_of(second)


def _list_entries(header: Header) -> list[tuple[str, int]]:
    tokens = header.get("tokens")
    if header.get("model") == "bert":  # older converters mark no word in brackets, and no text reaches one either way
        tokens = [_IN_BRACKETS.sub(r"\1", token) for token in tokens]
    return list(zip(tokens, header.get("token_type") or [NORMAL] * len(tokens), strict=True))


def _compare_tokens(right: Header, found: Header) -> Iterator[Fault]:
    """Spare ids at the end are no fault, and llama.cpp treats the unknown token and a control token alike."""
    texts, types = [], []
    for at, (own, other) in enumerate(zip_longest(_list_entries(right), _list_entries(found), fillvalue=("", UNUSED))):
        if own[1] == UNUSED and (other[1] == UNUSED or other[0].startswith("[PAD")):
            continue
        if own[0] != other[0]:
            texts.append(
                (
                    own[0],
                    f"{at} is {quoted(other[0]) if other[0] else 'missing'} for {quoted(own[0]) if own[0] else 'none'}",
                )
            )
        elif own[1] != other[1] and {own[1], other[1]} != {CONTROL, UNKNOWN}:
            types.append(
                (own[0], f"{quoted(own[0])} is {_TYPES.get(other[1], other[1])} for {_TYPES.get(own[1], own[1])}")
            )
    for what, differing in (("text", texts), ("type", types)):
        if differing:
            examples = first_few((example for _, example in differing), 3, ", ")
            sentence = f"It has another {what} for {counted(len(differing), 'token')}: {examples}."
            yield Fault(sentence, tuple(token for token, _ in differing[:_MOST_TEXTS]))


def _compare_merges_and_scores(right: Header, found: Header) -> Iterator[Fault]:
    merges = [each.get("merges") or [] for each in (right, found)]
    if right.get("model") == "gpt2" and merges[0] != merges[1]:
        lost, gained = set(merges[0]) - set(merges[1]), set(merges[1]) - set(merges[0])
        how = f"It lacks {counted(len(lost), 'merge')}" + (f", and has {len(gained):,} others." if gained else ".")
        moved = [own for own, other in zip_longest(*merges) if own and own != other]
        texts = tuple(merge.replace(" ", "") for merge in [*sorted(lost), *moved][:_MOST_TEXTS])
        yield Fault(how if lost or gained else "Its merges are in another order.", texts)
    if right.get("model") in ("llama", "t5"):
        rows = zip(
            _list_entries(right),
            right.get("scores") or (),
            found.get("scores") or [0.0] * len(found.get("tokens")),
            strict=False,
        )
        scored = [(token, own, other) for (token, kind), own, other in rows if kind == NORMAL]
        if differing := _find_misscored(scored, by_order=right.get("model") == "llama"):
            sentence = f"It has another score for {counted(len(differing), 'token')}."
            if len({other for *_, other in scored}) == 1:
                sentence = "All its tokens have one score, as when the converter finds no tokenizer.model."
            yield Fault(sentence, tuple(differing[:_MOST_TEXTS]))


def _find_misscored(scored: list[tuple[str, float, float]], *, by_order: bool) -> list[str]:
    """Returns the tokens whose second score is wrong. Those of a BPE only put its merges in order."""
    if not by_order or len({other for *_, other in scored}) == 1:
        return [token for token, own, other in scored if abs(own - other) > 1e-4]
    ranked = sorted((each for each in scored if len(each[0]) > 1), key=lambda each: each[1:])
    return [later[0] for earlier, later in pairwise(ranked) if later[2] < earlier[2]]


def _compare_ends(source: Tokenizer, right: Header, found: Header) -> Iterator[Fault]:
    def name(header: Header, ids: list[int]) -> str:
        return ", ".join(f"{quoted(header.get('tokens')[at])} ({at})" for at in ids) or "nothing"

    for role, side in (("bos", "starts"), ("eos", "ends")):
        wanted, given = (find_automatic_ids(each, role) for each in (right, found))
        if wanted != given:
            overrides: list[tuple[str, object]] = [(f"tokenizer.ggml.add_{role}_token", bool(wanted))]
            overrides += [
                (f"tokenizer.ggml.{role}_token_id", at) for at in wanted if at != find_role_ids(found).get(role)
            ]
            sentence = f"It {side} a text with {name(found, given)}, and the source with {name(right, wanted)}."
            yield Fault(sentence, overrides=tuple(overrides))
    if right.get("model") == "bert":  # it generates nothing
        return
    named = [right.get("eos_token_id")]
    for config in map(files_of(source).json, (GENERATION_CONFIG, MODEL_CONFIG)):
        named += ids if isinstance(ids := config.get("eos_token_id"), list) else [ids]
    stops = [at for at in dict.fromkeys(named) if isinstance(at, int) and 0 <= at < len(right.get("tokens"))]
    if missed := [at for at in stops if at not in list_stop_ids(found)]:
        free = [key for key in ("eot_token_id", "eom_token_id") if found.get(key) is None]
        fields = free if found.get("eos_token_id") in stops else ["eos_token_id", *free]
        overrides = [(f"tokenizer.ggml.{key}", at) for key, at in zip(fields, missed, strict=False)]
        yield Fault(f"Generation does not stop at {name(right, missed)}, as the source's does.", (), tuple(overrides))


def write_flags(overrides: dict[str, object]) -> str:
    """Returns the flags of llama-server that set these fields.

    >>> write_flags({"tokenizer.ggml.pre": "qwen2", "tokenizer.ggml.add_bos_token": False})
    '--override-kv tokenizer.ggml.pre=str:qwen2,tokenizer.ggml.add_bos_token=bool:false'
    """
    fields = [f"{key}={type(value).__name__}:{value}".lower() for key, value in overrides.items() if key != TEMPLATE]
    flags = [f"--override-kv {','.join(fields)}"] if fields else []
    return " ".join([*flags, *(["--chat-template-file chat_template.jinja"] if TEMPLATE in overrides else [])])
