"""The general experiments, which need no rule: swap one stage, load option, file or the class, and run again.

A swap takes back something that was set, or gives one side what the other runs. A guess tries another value.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from explorer.core.aspects import DECODED
from explorer.core.encodings import STAGES, Encoding, Json
from explorer.core.errors import ExplorerError
from explorer.core.wording import listed, quoted, stage_name
from explorer.engines.engine import Engine
from explorer.engines.protocol import Capability, ListOptions
from explorer.features.compare.causes.catalogue import RUN_THE_FILE, SLOW
from explorer.features.compare.causes.changes import (
    STATED_FORMS,
    Change,
    leave_out_file,
    set_in_file,
    set_option,
    set_stage,
    together,
    undo_stage,
    use_generic_class,
)
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.formats.pipeline import how_stage_differs, model_type, stage_of, steps
from explorer.tokenizer.rebuild import carried_settings
from explorer.tokenizer.value import Tokenizer, client, files_of, profile_of, running_pipeline, setup_of, unedited

OPTION, STAGE, FILE, CLASS = "option-read-differently", "stages-differ", "files-read-differently", "class-differs"
GENERAL_KINDS = (OPTION, STAGE, FILE, CLASS)
_CONFIG = "tokenizer_config.json"
_DROPPED = {
    "normalizer": "file-normalizer-dropped",
    "pre_tokenizer": "file-pre-tokenizer-dropped",
    "decoder": "decode-file-decoder-dropped",
}
_DEFAULTS_THAT_VARY = ("add_prefix_space", "legacy", "do_lower_case", "add_bos_token")
_NO_PART_OF_ENCODING = ("chat_template", "model_max_length", "padding_side", "processor_class", "explorer_slow_class")


@dataclass(frozen=True)
class Swap:
    kind: str
    subject: str  # what it swaps, such as "the load option `legacy=False`"
    experiment: Change
    fixes: Sequence[Change] = ()  # none: the experiment itself
    explanation: str = ""  # where more is known than which engine acts on the subject


def list_swaps(case: Disagreement) -> Iterator[Swap]:
    """Yields the swaps of all that was set by hand, and of each stage in which the two engines are seen to differ."""
    yield from take_back_options(case.trial.tokenizer)
    if any(engine in SLOW for engine in case.engines):
        for name in [name for name in setup_of(case.original).stages if name in setup_of(case.trial.tokenizer).stages]:
            yield Swap("slow-has-no-stages", f"the {stage_name(name)} that was set after loading", undo_stage(name))
    for name in ("padding", "truncation"):
        if case.stored.get(name) and any(engine.library == "tokenizers" for engine in case.engines):
            change = set_in_file(f"no {name} in tokenizer.json", (name,), None)
            yield Swap(f"file-stores-{name}", f"the {name} that tokenizer.json stores", change)
    names = [name for name in STAGES if (name == "decoder") == (case.aspect is DECODED)]
    yield from _restore_dropped_stages(case, names)
    yield from _exchange_stages(case, names)


def list_guesses(case: Disagreement) -> Iterator[Swap]:
    """Yields the smallest first. Most make each engine load the tokenizer anew, so they are tried last."""
    tokenizer = case.trial.tokenizer
    yield from guess_options(tokenizer, case.engines)
    for encoding in case.pair:
        yield from guess_step_settings(case.stages_of(encoding))
    yield from _swap_model_settings(case)
    yield _swap_class(case)
    for name in files_of(tokenizer):
        yield Swap(FILE, f"what {name} says", leave_out_file(name), [leave_out_file(name), *STATED_FORMS])
    yield from (Swap(FILE, "the way in which the files are written", change) for change in STATED_FORMS)


def take_back_options(tokenizer: Tokenizer) -> Iterator[Swap]:
    for name, value in setup_of(tokenizer).options.items():
        yield Swap(OPTION, f"the load option {_quote_setting(name, value)}", set_option(name, None))


def guess_options(tokenizer: Tokenizer, engines: Sequence[Engine]) -> Iterator[Swap]:
    """Yields each setting of the config left out or turned round, and both values of defaults that classes vary."""
    given = setup_of(tokenizer).options
    config = carried_settings(files_of(tokenizer).json(_CONFIG))
    for name, value in config.items():
        if value is None or name in given or name in _NO_PART_OF_ENCODING:
            continue
        subject = f"{_quote_setting(name, value)} in {_CONFIG}"
        if isinstance(value, bool):  # some releases heed a setting only when it is passed
            yield from (Swap(OPTION, subject, set_option(name, each)) for each in (value, not value))
        else:
            yield Swap(OPTION, subject, set_in_file(f"no `{name}` in {_CONFIG}", (name,), None, _CONFIG))
    for name in _DEFAULTS_THAT_VARY:
        if config.get(name) is None and name not in given and any(_reads(tokenizer, each, name) for each in engines):
            for value in (True, False):
                yield Swap(OPTION, f"the option `{name}`, which is not set", set_option(name, value))


def guess_step_settings(stages: Json) -> Iterator[Swap]:
    """Yields each switch of each step of these stages, turned round."""
    for name, stage in stages.items():
        own = steps(stage)
        for at, step in enumerate(own):
            for key in [key for key, value in step.items() if isinstance(value, bool)]:
                place = f"the {step['type']} step of the {stage_name(name)}"
                changed = stage_of(name, [*own[:at], step | {key: not step[key]}, *own[at + 1 :]])
                change = set_stage(f"`{key}={not step[key]}` on {place}", name, changed)
                yield Swap(STAGE, f"`{key}={step[key]}` on {place}", change)


def _reads(tokenizer: Tokenizer, engine: Engine, option: str) -> bool:
    try:
        return engine.can(Capability.LOAD_OPTIONS) and option in client(tokenizer, engine).ask(ListOptions())
    except ExplorerError:
        return False


def _quote_setting(name: str, value: object) -> str:
    return quoted(f"{name}={value!r}".replace(", ", ","), 60)


def _swap_model_settings(case: Disagreement) -> Iterator[Swap]:
    """Yields each setting of the file's model, put to the value that the class has in its place."""
    stored = files_of(case.trial.tokenizer).json("tokenizer.json").get("model")
    if not stored or model_type(stored) != case.profile.model:
        return
    for key, built in running_pipeline(case.trial.tokenizer)["model"].items():
        if not isinstance(built, list | dict) and stored.get(key, built) != built:
            change = set_in_file(f"{_quote_setting(key, built)} in tokenizer.json", ("model", key), built)
            subject = f"{_quote_setting(key, stored[key])} in the model of tokenizer.json"
            yield Swap(CLASS, subject, change, [use_generic_class(), change])


def _swap_class(case: Disagreement) -> Swap:
    subject = f"the class that the files name, {case.profile.class_name}"
    stored = files_of(case.original).json("tokenizer.json").get("model")
    if stored and model_type(stored) != case.profile.model:
        subject += f", which makes a {case.profile.model} model of the {model_type(stored)} in tokenizer.json"
    return Swap(CLASS, subject, use_generic_class(), [use_generic_class(), *STATED_FORMS])


def _restore_dropped_stages(case: Disagreement, names: list[str]) -> Iterator[Swap]:
    """Yields a swap for each stage of tokenizer.json that one engine runs, and the other's class replaces."""
    for name in [name for name in names if name in _DROPPED and case.stored]:
        stored, built = case.stored_stages[name], profile_of(unedited(case.original)).stages[name]

        def runs_file(encoding: Encoding, name: str = name, stored: Json | None = stored) -> bool:
            return case.is_from(encoding, *RUN_THE_FILE) or case.stages_of(encoding).get(name, ()) == stored

        other, reader = sorted(case.pair, key=runs_file)
        are_alike = case.stages_of(reader).get(name, stored) == case.stages_of(other).get(name, built)
        if stored == built or are_alike or runs_file(other) or not runs_file(reader):
            continue
        stage, effect = stage_name(name), how_stage_differs(built, stored, "the file's")
        experiment = set_stage(f"the class's {stage} in every engine", name, case.profile.stages[name])
        cost = "transformers 5 then does what the file says, as when the model was trained."
        restoring = set_stage(f"putting the file's {stage} back after loading", name, stored, cost)
        yield Swap(
            _DROPPED[name],
            f"the {stage} in tokenizer.json",
            experiment,
            # With the class's stage the engines would agree too, but on ids that the model was not trained with.
            [restoring, experiment] if name == "decoder" else [restoring],
            f"{reader.engine} runs the {stage} in tokenizer.json. {other.engine} uses the one built into "
            f"{other.implementation}, which {effect}, and that changes {case.first_difference}.",
        )


def _exchange_stages(case: Disagreement, names: list[str]) -> Iterator[Swap]:
    first, second = case.pair
    ours, theirs = case.stages_of(first), case.stages_of(second)
    names = [name for name in names if ours and theirs and ours[name] != theirs[name]]
    # The normalizer and the pre-tokenizer can do each other's work, so they may have to change as one.
    for group in [[name] for name in names] + ([names[:2]] if names[:2] == ["normalizer", "pre_tokenizer"] else []):
        # What the file says comes first, and otherwise what the engine that was named first does.
        is_second_stored = all(theirs[name] == case.stored_stages.get(name) for name in group)
        model, other = (second, first) if is_second_stored else (first, second)
        wanted, present = case.stages_of(model), case.stages_of(other)
        nouns = listed(stage_name(name) for name in group)
        changes = [set_stage("", name, wanted[name]) for name in group]
        effects = (f"Its {stage_name(name)} {how_stage_differs(present[name], wanted[name], 'the')}." for name in group)
        swap = Swap(STAGE, f"the {nouns}", together(f"the {nouns} of {model.engine} in every engine", changes))
        yield replace(
            swap,
            explanation=f"{other.engine} does not run the {nouns} that {model.engine} runs. {' '.join(effects)} "
            f"That changes {case.first_difference}.",
        )
