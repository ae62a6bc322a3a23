"""What a tokenizer's own files state. That decides where releases of transformers read the same files differently."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

from explorer.core.aspects import TYPE_IDS
from explorer.core.edits import AddedToken, DecodeOption
from explorer.core.encodings import Json
from explorer.core.errors import LoadFailed, NotApplicable
from explorer.core.inputs import Input
from explorer.engines.engine import Engine, Releases
from explorer.engines.protocol import GetStages
from explorer.engines.table import ENGINES, FILE
from explorer.formats.definition import Definition
from explorer.formats.families import WITH_TYPE_IDS
from explorer.formats.pipeline import pair_layout, separates_pairs, single_template, vocabulary
from explorer.formats.renumbering import renumbered_post_processor
from explorer.tokenizer.rebuild import definition_of, is_stage_edited, rebuild, stages_alike, with_configured_ends
from explorer.tokenizer.value import (
    Tokenizer,
    client,
    edits_of,
    files_of,
    origin_of,
    profile_of,
    running_pipeline,
    unedited,
    with_edits,
    with_origin,
    without_added_tokens,
)

# In the order in which AutoTokenizer tries their classes.
FAST_4, SLOW_4 = (
    next(engine for engine in ENGINES.values() if engine in Releases("transformers", "==4.57.*", flavour))
    for flavour in ("fast", "slow")
)


def release_4(tokenizer: Tokenizer) -> Engine | None:
    """Returns the engine that AutoTokenizer of 4.57 amounts to, or None if it is not installed or cannot load it.

    It is installed for a lone SentencePiece model, since transformers 5 converts some of those wrongly.
    """
    files = files_of(tokenizer)
    is_needed = "tokenizer.json" not in files and any(name.endswith(".model") for name in files)
    if not (FAST_4.installed or is_needed):
        return None
    for engine in (FAST_4, SLOW_4):
        try:
            client(tokenizer, engine).describe()
        except NotApplicable:
            continue
        except LoadFailed:
            break
        return engine
    return None


def as_stated(tokenizer: Tokenizer, *, keeps_class: bool = False) -> Tokenizer:
    """Returns a tokenizer that does in every release what the files and edits of this one state.

    It has the generic class, which runs tokenizer.json as it stands. Its own class may go on replacing stages.
    """
    if not profile_of(tokenizer).has_pipeline:
        return tokenizer
    # Tokens are added again afterwards, so that trying their flags does not write the files anew each time.
    later = [edit for edit in edits_of(tokenizer) if isinstance(edit, AddedToken | DecodeOption)]
    built = _rebuild_as_stated(without_added_tokens(tokenizer), keeps_class)
    named = with_origin(built, name=tokenizer.name, made=origin_of(tokenizer).made)
    return replace(with_edits(named, later), report=tokenizer.report)


# The remedies for releases that read the same files differently. The first keeps more of the source.
FORMS: dict[str, Callable[[Tokenizer], Tokenizer]] = {
    "what the files state in a form that every release follows": partial(as_stated, keeps_class=True),
    "what the files state in a form that every release follows, under the generic class": as_stated,
}


@lru_cache(maxsize=4)
def _rebuild_as_stated(tokenizer: Tokenizer, keeps_class: bool) -> Tokenizer:
    definition = _stated_definition(tokenizer)
    if keeps_class:
        return rebuild(tokenizer, definition)
    # A slow class is right only with its own SentencePiece model; the others split as 5's class does.
    if not definition.sentencepiece_models:
        definition = replace(definition, class_name=None)
    return rebuild(tokenizer, definition.under_generic_class())


def _stated_definition(tokenizer: Tokenizer) -> Definition:
    """Returns the definition with each stage as both releases run it or, where they differ, as the files have it."""
    definition = definition_of(tokenizer)
    has_4 = release_4(tokenizer) == FAST_4
    pipeline = _stated_pipeline(tokenizer, definition.pipeline) if has_4 else definition.pipeline
    ends = renumbered_post_processor(pipeline["post_processor"], vocabulary(pipeline))
    settings = definition.settings
    if has_4 and separates_pairs(ends) and _gives_type_ids(tokenizer, FAST_4):
        settings = {"model_input_names": list(WITH_TYPE_IDS)} | settings
    return replace(definition, pipeline=pipeline | {"post_processor": ends}, settings=settings)


def _gives_type_ids(tokenizer: Tokenizer, engine: Engine) -> bool:
    [encoding] = client(tokenizer, engine).encode([Input("")], [TYPE_IDS])
    return encoding.type_ids is not None


def _stated_pipeline(tokenizer: Tokenizer, pipeline: Json) -> Json:
    """Returns the stated pipeline, from one that has the stages of tokenizer.json but the post-processor of 5."""
    in_4, in_5 = client(tokenizer, FAST_4).ask(GetStages()), profile_of(tokenizer).stages
    keeps_ends = is_stage_edited(tokenizer, "post_processor") or _same_ends(in_4, pipeline)
    if "tokenizer.json" not in files_of(tokenizer):
        converted = running_pipeline(tokenizer, FAST_4)  # it follows the slow class, which the files were made for
        for token in converted["added_tokens"]:
            token["normalized"] &= not token["special"]  # the slow class finds those as they are written
        return converted | {"post_processor": pipeline["post_processor"]} if keeps_ends else converted
    agreed = {name: in_5[name] for name in ("normalizer", "pre_tokenizer") if stages_alike(name, in_4, in_5)}
    if keeps_ends:
        return pipeline | agreed
    stored = client(unedited(tokenizer), FILE).ask(GetStages())["post_processor"]
    return with_configured_ends(tokenizer, pipeline | agreed | {"post_processor": stored})


def _same_ends(first: Json, second: Json) -> bool:
    """Tells whether two pipelines put the same tokens around a text and a pair, however they spell that."""
    ours, theirs = first["post_processor"], second["post_processor"]
    return (single_template(ours), pair_layout(ours)) == (single_template(theirs), pair_layout(theirs))
