"""Whether every release loads the folder, and runs what its tokenizer.json says."""

from collections.abc import Iterator

from explorer.core.aspects import IDS
from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.core.inputs import Input
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted, stage_name
from explorer.engines.engine import Engine, Releases
from explorer.engines.parallel import on_each
from explorer.engines.table import CURRENT, ENGINES, FILE
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import pieces_of
from explorer.formats.definition import GENERIC_CLASSES, Definition
from explorer.formats.pipeline import model_type, steps
from explorer.probing.differences import find_other_ids
from explorer.probing.findings import Finding, Remedy, list_inputs, weigh
from explorer.probing.probes import build_probes
from explorer.probing.survey import survey
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.stated import as_stated
from explorer.tokenizer.value import Tokenizer, client, reference_engine

_FAST_4 = Releases("transformers", "<5", "fast")
_LAST_4 = Releases("transformers", "==4.57.*", "fast")
_TRUNCATION = {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0}
_PADDING = {"strategy": {"Fixed": 64}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}


def _load_failures(tokenizer: Tokenizer, engines: list[Engine]) -> dict[Engine, str]:
    _, failures = on_each(engines, lambda engine: client(tokenizer, engine).describe())
    return {engine: str(error) for engine, error in failures.items() if not isinstance(error, NotApplicable)}


@CHECKS.register(
    "fails-in-5",
    order=110,
    severity="error",
    example=Example("llama3", patches={"tokenizer_config.json": {"padding_side": "up"}}),
)
def fails_in_5(checked: CheckedTokenizer) -> Finding | None:
    """transformers 5 cannot load the folder."""
    if reference_engine(checked.tokenizer) == CURRENT:
        return None

    def keep_the_basics(draft: Definition) -> None:
        for name in draft.settings.keys() - {"chat_template", "model_max_length"}:
            del draft.settings[name]

    return Finding(
        "transformers 5 cannot load this folder, though its tokenizer.json is readable.",
        _load_failures(checked.tokenizer, [CURRENT]).get(CURRENT, ""),
        [
            checked.rewrite(
                "Write every file anew from tokenizer.json, keeping the roles, chat template and length limit.",
                keep_the_basics,
            )
        ],
    )


@CHECKS.register(
    "fails-in-4",
    order=350,
    severity="warning",
    example=Example("llama3", patches={"tokenizer_config.json": {"tokenizer_class": "TokenizersBackend"}}),
    needs_pipeline=False,
)
def fails_in_4(checked: CheckedTokenizer) -> Finding | None:
    """transformers 4 cannot load the folder."""
    installed = [engine for engine in ENGINES.values() if engine in _FAST_4 and engine.installed]
    failures = _load_failures(checked.tokenizer, installed)
    signs = list(_signs_of_5(checked.config))
    was_tried = any(engine in _LAST_4 for engine in installed)
    if not failures and (was_tried or not signs):
        return None
    is_recent = bool(signs) or any(engine in _LAST_4 for engine in failures)

    def make() -> Tokenizer:
        rebuilt = rebuild(checked.source)
        return as_stated(checked.tokenizer) if _load_failures(rebuilt, installed) else rebuilt

    releases = listed(engine.version for engine in failures) or "4"
    reasons = f": {listed(signs)}" if signs else ""
    return Finding(
        f"transformers {releases} cannot load this folder{reasons}.",
        next(iter(failures.values()), "Seen in tokenizer_config.json; no 4.x engine is installed to try it."),
        [Remedy("Write the files in the form that every release reads.", make, optional=not is_recent)],
        severity="error" if is_recent else "note",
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
    at_worst="error",
    example=Example("gpt2", patches={"tokenizer.json": {"normalizer": {"type": "Lowercase"}}}),
    hides=["ids-change-in-5", "offsets-change-in-5"],
)
def rebuilt_pipeline(checked: CheckedTokenizer) -> Finding | None:
    """The class in transformers 5 ignores the file's pipeline and gives other ids."""
    tokenizer, class_name = checked.tokenizer, checked.profile.class_name
    if not checked.stored or class_name in (*GENERIC_CLASSES, "Tokenizer") or not (rebuilt := _find_rebuilt(checked)):
        return None
    clients = (client(tokenizer), client(checked.as_file, FILE))
    ordinary = [given.text for given in list_inputs(checked.samples) if given.is_plain]
    texts = find_other_ids(*clients, ordinary, False) or find_other_ids(*clients, build_probes(tokenizer), False)
    found = survey(clients, [Input(text, add_special_tokens=False) for text in texts], [IDS])
    if not found.suspects[IDS]:
        return None
    given, in_5, in_file = found.find_example(IDS)
    return Finding(
        f"In transformers 5, {class_name} ignores the {listed(rebuilt)} in tokenizer.json and builds its own, "
        "so 5 gives other ids than 4.x and tokenizers do.",
        f"{quoted(given.text)} gives {pieces_of(in_5)} in 5, and {pieces_of(in_file)} from tokenizer.json.",
        [
            Remedy(
                "Set `tokenizer_class` to `PreTrainedTokenizerFast`, so that transformers 5 runs tokenizer.json "
                "unchanged. AutoTokenizer then finds no slow class.",
                lambda: as_stated(tokenizer),
            )
        ],
        severity="note",
        weight=weigh(checked.samples, {given for given in list_inputs(checked.samples) if given.text in texts}),
    )


def _find_rebuilt(checked: CheckedTokenizer) -> list[str]:
    """Names the stages up to the model in which the class runs something other than the file has."""
    ignored = {"trim_offsets"}
    # A value that tokenizer_config.json sets is for `files_disagree` to report.
    if "add_prefix_space" in checked.config:
        ignored.add("add_prefix_space")
    if "do_lower_case" in checked.config:
        ignored.add("lowercase")

    def compared(stage: Json | None) -> list[Json]:
        return [{key: step[key] for key in step.keys() - ignored} for step in steps(stage)]

    stages = ("normalizer", "pre_tokenizer")
    names = [name for name in stages if compared(checked.pipeline[name]) != compared(checked.profile.stages[name])]
    stored_model = model_type(checked.stored["model"])
    return [*map(stage_name, names), *([f"{stored_model} model"] if stored_model != checked.profile.model else [])]


@CHECKS.register(
    "stored-truncation",
    order=310,
    severity="warning",
    example=Example("gpt2", patches={"tokenizer.json": {"truncation": _TRUNCATION}}),
)
def stored_truncation(checked: CheckedTokenizer) -> Finding | None:
    """tokenizer.json stores a truncation."""
    if not (truncation := checked.stored.get("truncation")):
        return None
    return Finding(
        "tokenizer.json stores a truncation, as it does after one truncating call before saving. "
        "transformers resets it, and every other reader of the file cuts long texts silently.",
        f"It cuts each text to {truncation.get('max_length')} tokens.",
        [checked.rewrite("Remove the stored truncation.", lambda draft: draft.lengths.pop("truncation"))],
        weight=checked.weigh(lambda encoding: len(encoding.ids) > truncation["max_length"]),
    )


@CHECKS.register(
    "stored-padding",
    order=320,
    severity="warning",
    example=Example("bert", patches={"tokenizer.json": {"padding": _PADDING}}),
)
def stored_padding(checked: CheckedTokenizer) -> Finding | None:
    """tokenizer.json stores a padding."""
    if not (padding := checked.stored.get("padding")):
        return None
    strategy = padding.get("strategy")
    length = f"{strategy.get('Fixed')} tokens" if isinstance(strategy, dict) else "the longest in its batch"
    return Finding(
        "tokenizer.json stores a padding. transformers resets it, and every other reader of the file pads unasked.",
        f"It pads each text to {length} with {quoted(str(padding.get('pad_token')))}.",
        [checked.rewrite("Remove the stored padding.", lambda draft: draft.lengths.pop("padding"))],
    )
