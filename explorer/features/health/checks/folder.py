"""Whether the files say one thing, to every release that reads them."""

from collections.abc import Iterator
from dataclasses import replace

from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.core.wording import listed, quoted
from explorer.engines.engine import Engine, Releases
from explorer.engines.parallel import on_each
from explorer.engines.table import CURRENT, ENGINES, FILE
from explorer.features.compare.probes import build_probes
from explorer.features.compare.shrink import shrink
from explorer.features.health.checks.subject import Fault, Repair, Subject, drop_sentencepiece_model, some
from explorer.formats.definition import GENERIC_CLASSES, ROLES, Definition
from explorer.formats.pipeline import merge_pairs, prefix_space, step_types, steps
from explorer.tokenizer.rebuild import definition_of, rebuild
from explorer.tokenizer.value import Tokenizer, client, files_of, reference_engine

_FAST_4 = Releases("transformers", "<5", "fast")
_LAST_4 = Releases("transformers", "==4.57.*", "fast")


def _unchanged(draft: Definition) -> None:
    """For a fault that writing the files anew mends."""


def _under_generic_class(subject: Subject) -> Tokenizer:
    draft = definition_of(subject.tokenizer)
    # A slow class is right only with its own SentencePiece model; the others split as 5's class does.
    if not draft.sentencepiece_models:
        draft = replace(draft, class_name=None)
    return rebuild(subject.tokenizer, draft.under_generic_class())


def _load_failures(tokenizer: Tokenizer, engines: list[Engine]) -> dict[Engine, str]:
    _, failures = on_each(engines, lambda engine: client(tokenizer, engine).describe())
    return {engine: str(error) for engine, error in failures.items() if not isinstance(error, NotApplicable)}


def fails_in_5(subject: Subject) -> Fault | None:
    if reference_engine(subject.tokenizer) == CURRENT:
        return None

    def keep_the_basics(draft: Definition) -> None:
        for name in draft.settings.keys() - {"chat_template", "model_max_length"}:
            del draft.settings[name]

    return Fault(
        "transformers 5 cannot load this folder, though its tokenizer.json is readable.",
        _load_failures(subject.tokenizer, [CURRENT]).get(CURRENT, ""),
        subject.rewrite(
            "Write every file anew from tokenizer.json, keeping the roles, chat template and length limit.",
            keep_the_basics,
        ),
    )


def fails_in_4(subject: Subject) -> Fault | None:
    installed = [engine for engine in ENGINES.values() if engine in _FAST_4 and engine.installed]
    failures = _load_failures(subject.tokenizer, installed)
    signs = list(_signs_of_5(subject.config))
    if not failures and (not signs or any(engine in _LAST_4 for engine in installed)):
        return None
    is_recent = any(engine in _LAST_4 for engine in failures) or bool(signs)

    def make() -> Tokenizer:
        rebuilt = rebuild(subject.tokenizer)
        return _under_generic_class(subject) if _load_failures(rebuilt, installed) else rebuilt

    releases = listed(engine.version for engine in failures) or "4"
    return Fault(
        f"transformers {releases} cannot load this folder" + (f": {listed(signs)}." if signs else "."),
        next(iter(failures.values()), "Seen in tokenizer_config.json; no 4.x engine is installed to try it."),
        Repair("Write the files in the form that every release reads.", make, optional=not is_recent),
        None if is_recent else "note",
    )


def _signs_of_5(config: Json) -> Iterator[str]:
    if config.get("tokenizer_class") == "TokenizersBackend":
        yield "it names the class `TokenizersBackend`, which is new in 5"
    if isinstance(config.get("extra_special_tokens"), list) and config["extra_special_tokens"]:
        yield "its `extra_special_tokens` is a list, where 4.57 takes a dict"


def rebuilt_pipeline(subject: Subject) -> Fault | None:
    tokenizer, class_name = subject.tokenizer, subject.profile.class_name
    if not subject.stored or class_name in (*GENERIC_CLASSES, "Tokenizer"):
        return None

    def still_differ(texts: list[str]) -> list[bool]:
        pairs = zip(client(tokenizer).ids(texts, False), client(subject.as_file, FILE).ids(texts, False), strict=True)
        return [rebuilt != stored and None not in (rebuilt, stored) for rebuilt, stored in pairs]

    # What the config sets is no rebuilding: `files_disagree` reports it.
    set_by = {"add_prefix_space": "add_prefix_space", "lowercase": "do_lower_case"}
    aside = {"trim_offsets", *(key for key, setting in set_by.items() if setting in subject.config)}

    def working(stage: Json | None) -> list[Json]:
        return [{key: value for key, value in step.items() if key not in aside} for step in steps(stage)]

    stages = ("normalizer", "pre_tokenizer")
    rebuilt = [name for name in stages if working(subject.pipeline[name]) != working(subject.profile.stages[name])]
    probes = build_probes(tokenizer) if rebuilt else []
    differing = [text for text, differs in zip(probes, still_differ(probes), strict=True) if differs]
    if not differing:
        return None
    [text] = shrink([min(differing, key=len)], still_differ)
    in_5, in_file = subject.encode(text), subject.encode_as_file(text)
    ignored = listed(name.replace("_", "-") for name in rebuilt)
    return Fault(
        f"In transformers 5, {class_name} ignores the {ignored} in "
        "tokenizer.json and builds its own, so 5 gives other ids than 4.x and tokenizers do.",
        f"{quoted(text)} gives {some(p.text for p in in_5.pieces)} in 5, and "
        f"{some(p.text for p in in_file.pieces)} by the file.",
        Repair(
            "Name the generic class, so that 5 runs the file as it stands and its ids become the file's. "
            "AutoTokenizer then finds no slow class.",
            lambda: _under_generic_class(subject),
        ),
    )


def stored_truncation(subject: Subject) -> Fault | None:
    if not (truncation := subject.stored.get("truncation")):
        return None
    return Fault(
        "tokenizer.json stores a truncation, as it does after one truncating call before saving. "
        "transformers resets it, and every other reader of the file cuts long texts silently.",
        f"It cuts each text to {truncation.get('max_length')} tokens.",
        subject.rewrite("Remove the stored truncation.", _unchanged),
    )


def stored_padding(subject: Subject) -> Fault | None:
    if not (padding := subject.stored.get("padding")):
        return None
    strategy = padding.get("strategy")
    length = f"{strategy.get('Fixed')} tokens" if isinstance(strategy, dict) else "the longest in its batch"
    return Fault(
        "tokenizer.json stores a padding. transformers resets it, and every other reader of the file pads unasked.",
        f"It pads each text to {length} with {quoted(str(padding.get('pad_token')))}.",
        subject.rewrite("Remove the stored padding.", _unchanged),
    )


def files_disagree(subject: Subject) -> Fault | None:
    if not subject.stored:
        return None
    stale_models = list(_sentencepiece_conflicts(subject))
    about_ids = [*_vocabulary_conflicts(subject), *stale_models, *_added_token_conflicts(subject)]
    if not (conflicts := [*about_ids, *_setting_conflicts(subject)]):
        return None

    def agree(draft: Definition) -> None:
        if stale_models:
            drop_sentencepiece_model(draft)
        for name in ("normalizer", "pre_tokenizer"):
            if step_types(draft.pipeline[name]) == step_types(subject.profile.stages[name]):
                draft.pipeline[name] = subject.profile.stages[name]

    return Fault(
        "The files contradict each other, so the result depends on which of them a library reads.",
        " ".join(conflicts[:4]),
        subject.rewrite("Write every file anew, to agree with what transformers 5 loads now.", agree),
        None if about_ids else "warning",
    )


def _vocabulary_conflicts(subject: Subject) -> Iterator[str]:
    files, model = files_of(subject.tokenizer), subject.pipeline["model"]
    listings = {"vocab.json": files.json("vocab.json")} if "vocab.json" in files else {}
    if "vocab.txt" in files:
        lines = files["vocab.txt"].decode().rstrip("\n").split("\n")
        listings["vocab.txt"] = {token: token_id for token_id, token in enumerate(lines)}
    added = {token["content"] for token in subject.profile.added}
    for name, ids in listings.items():
        expected = (token for token in (*subject.entries, *ids) if token in ids or token not in added)
        if token := next((token for token in expected if ids.get(token) != subject.ids.get(token)), None):
            yield _two_ids(token, name, ids.get(token), subject.ids.get(token))
    if "merges.txt" in files and "merges" in model:
        lines = files["merges.txt"].decode().split("\n")
        written = [tuple(line.split()) for line in lines if line.strip() and not line.startswith("#version")]
        if written != (pairs := merge_pairs(model)):
            at = next(at for at, (a, b) in enumerate(zip([*written, ()], [*pairs, None], strict=False)) if a != b)
            yield (
                f"merges.txt has {len(written):,} merges and tokenizer.json {len(pairs):,}; "
                f"they part at number {at + 1:,}."
            )


def _two_ids(token: str, name: str, there: object, here: object) -> str:
    said = ["missing" if token_id is None else token_id for token_id in (there, here)]
    return f"{quoted(token)} is {said[0]} in {name} and {said[1]} in tokenizer.json."


def _sentencepiece_conflicts(subject: Subject) -> Iterator[str]:
    for name, data in files_of(subject.tokenizer).items():
        if name.endswith(".model"):
            from explorer.formats.sentencepiece_model import model_pieces  # protobuf is slow to import

            # Classes shift the ids and rename placeholders, so only the other pieces' order must agree.
            ids = [subject.ids.get(piece, -1) for piece in model_pieces(data) if piece[:1] not in "<["]
            if -1 in ids or ids != sorted(ids):
                yield f"{name} has other pieces than tokenizer.json, or has them in another order."


def _added_token_conflicts(subject: Subject) -> Iterator[str]:
    stored = subject.entries | {t["content"]: t["id"] for t in subject.stored.get("added_tokens", [])}
    in_config = subject.config.get("added_tokens_decoder", {})
    listings = {
        "added_tokens.json": files_of(subject.tokenizer).json("added_tokens.json"),
        "tokenizer_config.json": {token.get("content"): key for key, token in in_config.items()},
    }
    for name, ids in listings.items():
        for token, said in ids.items():
            # An id that loading changes is another check's fault.
            if token not in stored or str(said) not in (str(stored[token]), str(subject.ids.get(token))):
                yield _two_ids(token, name, said, stored.get(token))
                break


def _setting_conflicts(subject: Subject) -> Iterator[str]:
    files, config = files_of(subject.tokenizer), subject.config
    mapped = files.json("special_tokens_map.json")
    for role in ROLES:
        said = [t.get("content") if isinstance(t, dict) else t for t in (config.get(role), mapped.get(role))]
        if all(said) and said[0] != said[1]:
            yield (
                f"`{role}` is {quoted(str(said[0]))} in tokenizer_config.json "
                f"and {quoted(str(said[1]))} in special_tokens_map.json."
            )
    normalizers = steps(subject.stored.get("normalizer"))
    in_pipeline = {
        "add_prefix_space": prefix_space(subject.stored),
        "do_lower_case": normalizers[0].get("lowercase") if len(normalizers) == 1 else None,
    }
    for name, value in in_pipeline.items():
        if None not in (value, config.get(name)) and value != config[name]:
            yield f"`{name}` is {config[name]} in tokenizer_config.json and {value} in tokenizer.json."
    inline = config.get("chat_template")
    if isinstance(inline, str) and files.get("chat_template.jinja", inline.encode()).decode().strip() != inline.strip():
        yield "chat_template.jinja and tokenizer_config.json hold different chat templates."
