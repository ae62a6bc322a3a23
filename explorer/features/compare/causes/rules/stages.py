"""Stages of the pipeline that only one of two engines runs."""

from collections.abc import Iterator

from rapidfuzz.distance import Prefix

from explorer.core.aspects import COMPARED, DECODED, IDS, OFFSETS, TYPE_IDS, WORD_IDS
from explorer.core.edits import StageEdit
from explorer.core.encodings import STAGES, Encoding
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted, stage_name
from explorer.engines.engine import Releases
from explorer.features.compare.causes.catalogue import (
    CAUSES,
    RUN_THE_FILE,
    SLOW,
    Hypothesis,
)
from explorer.features.compare.causes.changes import (
    set_stage,
    together,
    undo_stage,
)
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.formats.pipeline import how_stage_differs
from explorer.tokenizer.value import profile_of, setup_of, unedited


@CAUSES.register(
    "slow-has-no-stages",
    order=310,
    applies_to=[SLOW],
    affects=[IDS, DECODED, TYPE_IDS],
    example=Example("gpt2", [StageEdit("normalizer", {"type": "Lowercase"})], "The"),
)
def slow_has_no_stages(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """A stage that is replaced after loading reaches fast engines only."""
    for name in setup_of(case.original).stages:
        if name in setup_of(case.trial.tokenizer).stages:
            yield Hypothesis(
                f"The {stage_name(name)} was replaced after loading, which only {fast.engine} acts on: "
                f"{slow.engine} has its steps written in Python.",
                experiments=[undo_stage(name)],
                fixes=[undo_stage(name)],
            )


@CAUSES.register(
    "file-pre-tokenizer-dropped",
    order=320,
    changed_in=["5.3.0-fast"],
    applies_to=[*RUN_THE_FILE, Releases("transformers", ">=5,<5.3")],  # those chose the generic class more often
    even_if_both=True,
    affects=[IDS, OFFSETS, WORD_IDS],
    example=Example("HuggingFaceTB/SmolLM2-135M-Instruct", text="a  1", engines=["file", "fast"]),
)
def file_pre_tokenizer_dropped(case: Disagreement, reader: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Slow classes and transformers 5 use their own pre-tokenizer, not the one in tokenizer.json."""
    if case.is_from(other, *RUN_THE_FILE):
        reader, other = other, reader
    if not case.is_from(other, *RUN_THE_FILE):
        yield from _stage_dropped(case, "pre_tokenizer", reader, other)


@CAUSES.register(
    "file-normalizer-dropped",
    order=330,
    changed_in=["5.0.0-fast"],
    applies_to=RUN_THE_FILE,
    affects=[IDS, OFFSETS, WORD_IDS],
    example=Example(
        "gpt2", text="The", engines=["file", "fast"], patches={"tokenizer.json": {"normalizer": {"type": "Lowercase"}}}
    ),
)
def file_normalizer_dropped(case: Disagreement, reader: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Slow classes and transformers 5 use their own normalizer, not the one in tokenizer.json."""
    return _stage_dropped(case, "normalizer", reader, other)


def _stage_dropped(case: Disagreement, name: str, reader: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    stored, built = case.stored_stages.get(name), profile_of(unedited(case.original)).stages[name]
    if not case.stored_stages or stored == built:
        return
    if case.stages_of(reader).get(name, stored) == case.stages_of(other).get(name, built):
        return
    stage = stage_name(name)
    effect = how_stage_differs(built, stored, "the file's")
    cost = "transformers 5 then does what the file says, as when the model was trained."
    yield Hypothesis(
        f"{reader.engine} runs the {stage} in tokenizer.json. {other.engine} uses the one built into "
        f"{other.implementation}, which {effect}, and that changes {_effect(case)}.",
        # This is no fix: the engines would agree, but on ids that the model was not trained with.
        experiments=[set_stage(f"the class's {stage} in every engine", name, case.profile.stages[name])],
        fixes=[set_stage(f"putting the file's {stage} back after loading", name, stored, cost)],
    )


@CAUSES.register(
    "stages-differ",
    order=900,
    affects=COMPARED,
    example=Example(
        "roberta",
        text="a b",
        engines=["file", "4.57-fast"],
        patches={"tokenizer.json": {"post_processor": {"trim_offsets": False}}},
    ),
)
def stages_differ(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """A class rebuilds a stage when it loads, so two engines run different steps or settings."""
    ours, theirs = case.stages_of(first), case.stages_of(second)
    if not ours or not theirs:
        return
    names = [name for name in STAGES if ours[name] != theirs[name] and (name == "decoder") == (case.aspect is DECODED)]
    # The normalizer and the pre-tokenizer can do each other's work, so they may have to change as one.
    groups = [[name] for name in names] + ([names[:2]] if names[:2] == ["normalizer", "pre_tokenizer"] else [])
    for group in groups:
        # What the file says comes first, and otherwise what the engine that was named first does.
        is_second_stored = all(theirs[name] == case.stored_stages.get(name) for name in group)
        model, other = (second, first) if is_second_stored else (first, second)
        wanted, present = case.stages_of(model), case.stages_of(other)
        nouns = listed(stage_name(name) for name in group)
        change = together(
            f"the {nouns} of {model.engine} in every engine", [set_stage("", name, wanted[name]) for name in group]
        )
        effects = (f"Its {stage_name(name)} {how_stage_differs(present[name], wanted[name], 'the')}." for name in group)
        yield Hypothesis(
            f"{other.engine} does not run the {nouns} that {model.engine} runs. {' '.join(effects)} "
            f"That changes {_effect(case)}.",
            experiments=[change],
            fixes=[change],
            is_last_resort=True,
        )


def _effect(case: Disagreement) -> str:
    return _first_difference(*case.pair) if case.aspect is IDS else f"the {case.aspect.noun}"


def _first_difference(first: Encoding, second: Encoding) -> str:
    """The text of the first few tokens that differ; of the last ones, if one encoding only goes on further."""
    start = Prefix.similarity(first.ids, second.ids)
    is_inside_both = start < min(len(first.ids), len(second.ids))
    pieces = first.pieces[start : start + 3] if is_inside_both else first.pieces[-2:]
    return quoted(b"".join(piece.data for piece in pieces).decode(errors="ignore"))
