"""Whether the files say one thing, to every release that reads them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted
from explorer.engines.engine import Engine, Releases
from explorer.engines.parallel import on_each
from explorer.engines.table import CURRENT, ENGINES
from explorer.features.compare.probes import build_probes
from explorer.features.compare.shrink import shrink
from explorer.features.health.checks.catalogue import CHECKS, Fault
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import some
from explorer.features.health.checks.repairs import (
    ProposedRepair,
    drop_sentencepiece_model,
    no_change,
)
from explorer.formats.definition import GENERIC_CLASSES, ROLES, Definition
from explorer.formats.pipeline import merge_pairs, prefix_space, step_types, steps
from explorer.tokenizer.rebuild import definition_of, rebuild
from explorer.tokenizer.value import Tokenizer, client, files_of, reference_engine

_FAST_4 = Releases("transformers", "<5", "fast")
_LAST_4 = Releases("transformers", "==4.57.*", "fast")
_TRUNCATION = {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0}
_PADDING = {"strategy": {"Fixed": 64}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}


def _under_generic_class(checked: CheckedTokenizer) -> Tokenizer:
    draft = definition_of(checked.tokenizer)
    # A slow class is right only with its own SentencePiece model; the others split as 5's class does.
    if not draft.sentencepiece_models:
        draft = replace(draft, class_name=None)
    return rebuild(checked.tokenizer, draft.under_generic_class())


def _load_failures(tokenizer: Tokenizer, engines: list[Engine]) -> dict[Engine, str]:
    _, failures = on_each(engines, lambda engine: client(tokenizer, engine).describe())
    return {engine: str(error) for engine, error in failures.items() if not isinstance(error, NotApplicable)}


@CHECKS.register(
    "fails-in-5",
    order=110,
    severity="error",
    example=Example("llama3", patches={"tokenizer_config.json": {"padding_side": "up"}}),
)
def fails_in_5(checked: CheckedTokenizer) -> Fault | None:
    """transformers 5 cannot load the folder."""
    if reference_engine(checked.tokenizer) == CURRENT:
        return None

    def keep_the_basics(draft: Definition) -> None:
        for name in draft.settings.keys() - {"chat_template", "model_max_length"}:
            del draft.settings[name]

    return Fault(
        "transformers 5 cannot load this folder, though its tokenizer.json is readable.",
        _load_failures(checked.tokenizer, [CURRENT]).get(CURRENT, ""),
        checked.rewrite(
            "Write every file anew from tokenizer.json, keeping the roles, chat template and length limit.",
            keep_the_basics,
        ),
    )


@CHECKS.register(
    "fails-in-4",
    order=350,
    severity="warning",
    example=Example("llama3", patches={"tokenizer_config.json": {"tokenizer_class": "TokenizersBackend"}}),
    needs_pipeline=False,
)
def fails_in_4(checked: CheckedTokenizer) -> Fault | None:
    """transformers 4 cannot load the folder."""
    installed = [engine for engine in ENGINES.values() if engine in _FAST_4 and engine.installed]
    failures = _load_failures(checked.tokenizer, installed)
    signs = list(_signs_of_5(checked.config))
    was_tried = any(engine in _LAST_4 for engine in installed)
    if not failures and (was_tried or not signs):
        return None
    is_recent = bool(signs) or any(engine in _LAST_4 for engine in failures)

    def make() -> Tokenizer:
        rebuilt = rebuild(checked.tokenizer)
        return _under_generic_class(checked) if _load_failures(rebuilt, installed) else rebuilt

    releases = listed(engine.version for engine in failures) or "4"
    reasons = f": {listed(signs)}" if signs else ""
    return Fault(
        f"transformers {releases} cannot load this folder{reasons}.",
        next(iter(failures.values()), "Seen in tokenizer_config.json; no 4.x engine is installed to try it."),
        ProposedRepair("Write the files in the form that every release reads.", make, optional=not is_recent),
        severity=None if is_recent else "note",
    )


def _signs_of_5(config: Json) -> Iterator[str]:
    if config.get("tokenizer_class") == "TokenizersBackend":
        yield "it names the class `TokenizersBackend`, which is new in 5"
    if isinstance(config.get("extra_special_tokens"), list) and config["extra_special_tokens"]:
        yield "its `extra_special_tokens` is a list, where 4.57 takes a dict"


@CHECKS.register(
    "rebuilt-pipeline",
    order=340,
    severity="warning",
    example=Example("gpt2", patches={"tokenizer.json": {"normalizer": {"type": "Lowercase"}}}),
    hides=["ids-change-in-5", "offsets-change-in-5"],
)
def rebuilt_pipeline(checked: CheckedTokenizer) -> Fault | None:
    """The class in transformers 5 ignores the file's pipeline and gives other ids."""
    tokenizer, class_name = checked.tokenizer, checked.profile.class_name
    if not checked.stored or class_name in (*GENERIC_CLASSES, "Tokenizer"):
        return None

    def still_differ(texts: list[str]) -> list[bool]:
        pairs = zip(checked.encode_ids(texts), checked.encode_ids_as_file(texts), strict=True)
        return [in_5 != in_file and None not in (in_5, in_file) for in_5, in_file in pairs]

    rebuilt = _rebuilt_stages(checked)
    if not rebuilt:
        return None
    probes = build_probes(tokenizer)
    differing = [text for text, differs in zip(probes, still_differ(probes), strict=True) if differs]
    if not differing:
        return None
    [text] = shrink([min(differing, key=len)], still_differ)
    in_5, in_file = checked.encode(text), checked.encode_as_file(text)
    ignored = listed(name.replace("_", "-") for name in rebuilt)
    return Fault(
        f"In transformers 5, {class_name} ignores the {ignored} in "
        "tokenizer.json and builds its own, so 5 gives other ids than 4.x and tokenizers do.",
        f"{quoted(text)} gives {some(p.text for p in in_5.pieces)} in transformers 5, and "
        f"{some(p.text for p in in_file.pieces)} from tokenizer.json.",
        ProposedRepair(
            "Set `tokenizer_class` to `PreTrainedTokenizerFast`, so that transformers 5 runs tokenizer.json unchanged. "
            "AutoTokenizer then finds no slow class.",
            lambda: _under_generic_class(checked),
        ),
    )


def _rebuilt_stages(checked: CheckedTokenizer) -> list[str]:
    """The stages before the model in which the class runs other steps than the file has."""
    ignored = {"trim_offsets"}
    # A value that tokenizer_config.json sets is for `files_disagree` to report.
    if "add_prefix_space" in checked.config:
        ignored.add("add_prefix_space")
    if "do_lower_case" in checked.config:
        ignored.add("lowercase")

    def compared(stage: Json | None) -> list[Json]:
        return [{key: step[key] for key in step.keys() - ignored} for step in steps(stage)]

    stages = ("normalizer", "pre_tokenizer")
    return [name for name in stages if compared(checked.pipeline[name]) != compared(checked.profile.stages[name])]


@CHECKS.register(
    "stored-truncation",
    order=310,
    severity="warning",
    example=Example("gpt2", patches={"tokenizer.json": {"truncation": _TRUNCATION}}),
)
def stored_truncation(checked: CheckedTokenizer) -> Fault | None:
    """tokenizer.json stores a truncation."""
    if not (truncation := checked.stored.get("truncation")):
        return None
    return Fault(
        "tokenizer.json stores a truncation, as it does after one truncating call before saving. "
        "transformers resets it, and every other reader of the file cuts long texts silently.",
        f"It cuts each text to {truncation.get('max_length')} tokens.",
        checked.rewrite("Remove the stored truncation.", no_change),
    )


@CHECKS.register(
    "stored-padding",
    order=320,
    severity="warning",
    example=Example("bert", patches={"tokenizer.json": {"padding": _PADDING}}),
)
def stored_padding(checked: CheckedTokenizer) -> Fault | None:
    """tokenizer.json stores a padding."""
    if not (padding := checked.stored.get("padding")):
        return None
    strategy = padding.get("strategy")
    length = f"{strategy.get('Fixed')} tokens" if isinstance(strategy, dict) else "the longest in its batch"
    return Fault(
        "tokenizer.json stores a padding. transformers resets it, and every other reader of the file pads unasked.",
        f"It pads each text to {length} with {quoted(str(padding.get('pad_token')))}.",
        checked.rewrite("Remove the stored padding.", no_change),
    )


@CHECKS.register(
    "files-disagree",
    order=130,
    severity="error",
    example=Example("gpt2", patches={"added_tokens.json": {"<NEW>": 600}}),
)
def files_disagree(checked: CheckedTokenizer) -> Fault | None:
    """Files in the folder contradict each other."""
    if not checked.stored:
        return None
    stale_models = list(_sentencepiece_conflicts(checked))
    about_ids = [
        *_vocabulary_conflicts(checked),
        *_merge_conflicts(checked),
        *stale_models,
        *_added_token_conflicts(checked),
    ]
    if not (conflicts := [*about_ids, *_setting_conflicts(checked)]):
        return None

    def agree(draft: Definition) -> None:
        if stale_models:
            drop_sentencepiece_model(draft)
        for name in ("normalizer", "pre_tokenizer"):
            if step_types(draft.pipeline[name]) == step_types(checked.profile.stages[name]):
                draft.pipeline[name] = checked.profile.stages[name]

    return Fault(
        "The files contradict each other, so the result depends on which of them a library reads.",
        " ".join(conflicts[:4]),
        checked.rewrite("Write every file anew, to agree with what transformers 5 loads now.", agree),
        severity=None if about_ids else "warning",
    )


def _vocabulary_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    files = files_of(checked.tokenizer)
    listings = {"vocab.json": files.json("vocab.json")} if "vocab.json" in files else {}
    if "vocab.txt" in files:
        lines = files["vocab.txt"].decode().rstrip("\n").split("\n")
        listings["vocab.txt"] = {token: token_id for token_id, token in enumerate(lines)}
    added = {token["content"] for token in checked.profile.added}
    for name, ids in listings.items():
        for token in (*checked.entries, *ids):
            may_be_missing = token in added and token not in ids
            if not may_be_missing and ids.get(token) != checked.ids.get(token):
                yield _two_ids(token, name, ids.get(token), checked.ids.get(token))
                break


def _merge_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    files, model = files_of(checked.tokenizer), checked.pipeline["model"]
    if "merges.txt" not in files or "merges" not in model:
        return
    lines = files["merges.txt"].decode().split("\n")
    written = [tuple(line.split()) for line in lines if line.strip() and not line.startswith("#version")]
    pairs = merge_pairs(model)
    for number, (in_text, in_json) in enumerate(zip_longest(written, pairs), 1):
        if in_text != in_json:
            yield (
                f"merges.txt has {len(written):,} merges and tokenizer.json {len(pairs):,}; "
                f"they first differ at number {number:,}."
            )
            return


def _two_ids(token: str, name: str, there: object, here: object) -> str:
    there, here = ("missing" if token_id is None else token_id for token_id in (there, here))
    return f"{quoted(token)} is {there} in {name} and {here} in tokenizer.json."


def _sentencepiece_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    for name, data in files_of(checked.tokenizer).items():
        if name.endswith(".model"):
            from explorer.formats.sentencepiece_model import model_pieces  # protobuf is slow to import

            # Classes shift the ids and rename placeholders, so only the other pieces' order must agree.
            ids = [checked.ids.get(piece, -1) for piece in model_pieces(data) if piece[:1] not in "<["]
            if -1 in ids or ids != sorted(ids):
                yield f"{name} has other pieces than tokenizer.json, or has them in another order."


def _added_token_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    stored = checked.entries | {t["content"]: t["id"] for t in checked.stored.get("added_tokens", [])}
    in_config = checked.config.get("added_tokens_decoder", {})
    listings = {
        "added_tokens.json": files_of(checked.tokenizer).json("added_tokens.json"),
        "tokenizer_config.json": {token.get("content"): key for key, token in in_config.items()},
    }
    for name, ids in listings.items():
        for token, said in ids.items():
            # An id that loading changes is another check's fault.
            if token not in stored or str(said) not in (str(stored[token]), str(checked.ids.get(token))):
                yield _two_ids(token, name, said, stored.get(token))
                break


def _setting_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    files, config = files_of(checked.tokenizer), checked.config
    mapped = files.json("special_tokens_map.json")
    for role in ROLES:
        in_config, in_map = _content(config.get(role)), _content(mapped.get(role))
        if in_config and in_map and in_config != in_map:
            yield (
                f"`{role}` is {quoted(str(in_config))} in tokenizer_config.json "
                f"and {quoted(str(in_map))} in special_tokens_map.json."
            )
    normalizers = steps(checked.stored.get("normalizer"))
    in_pipeline = {
        "add_prefix_space": prefix_space(checked.stored),
        "do_lower_case": normalizers[0].get("lowercase") if len(normalizers) == 1 else None,
    }
    for name, value in in_pipeline.items():
        if None not in (value, config.get(name)) and value != config[name]:
            yield f"`{name}` is {config[name]} in tokenizer_config.json and {value} in tokenizer.json."
    inline, in_file = config.get("chat_template"), files.get("chat_template.jinja")
    if isinstance(inline, str) and in_file is not None and in_file.decode().strip() != inline.strip():
        yield "chat_template.jinja and tokenizer_config.json hold different chat templates."


def _content(token: object) -> object:
    """The files give a role's token as its text, or as a dict with its flags."""
    return token.get("content") if isinstance(token, dict) else token
