"""A tokenizer whose vocabulary was learned, and all else taken from a source."""

import re
from dataclasses import replace

from explorer.core.encodings import Json
from explorer.core.wording import listed, stage_name
from explorer.formats.definition import Definition
from explorer.formats.families import SENTENCEPIECE_CLASSES, family_of
from explorer.formats.folder import folder_files
from explorer.formats.pipeline import affixes, stage_of, step_types, steps
from explorer.formats.styles import replace_step
from explorer.tokenizer.rebuild import rebuild, replaced_stages
from explorer.tokenizer.value import Tokenizer


def derived(source: Tokenizer, definition: Definition, *, keeps_stages: bool = False) -> Tokenizer:
    """Builds the new tokenizer under the source's class, unless a note says why that class does not suit it.

    One that `keeps_stages` is for the source's model, so the class may go on replacing stages as it did there.
    """
    objection = (None if keeps_stages else _other_stages(source, definition)) or _no_model_file(definition)
    definition = _without_old_vocabulary(definition)
    if objection is None:
        return rebuild(source, definition)
    built = rebuild(source, replace(definition, class_name=None, pipeline=_decoding_word_ends(definition.pipeline)))
    return replace(built, notes=(*built.notes, f"{definition.class_name} is not kept, since {objection}."))


def _decoding_word_ends(pipeline: Json) -> Json:
    """Has the decoder turn the mark at the end of a word into a space, which CLIP leaves to its class."""
    _, suffix = affixes(pipeline["model"])
    if not suffix or step_types(pipeline["decoder"]) != ["ByteLevel"]:
        return pipeline
    at_the_end = {"type": "Replace", "pattern": {"Regex": rf"{re.escape(suffix)}(?![\s\S])"}, "content": ""}
    decoders = [*steps(pipeline["decoder"]), at_the_end, replace_step(suffix, " ")]
    return pipeline | {"decoder": stage_of("decoder", decoders)}


def _without_old_vocabulary(definition: Definition) -> Definition:
    """Drops the old vocabulary's files and the slow class. Writing the folder names that again where it fits."""
    settings = {name: value for name, value in definition.settings.items() if name != "explorer_slow_class"}
    return replace(definition, settings=settings).without_files(*definition.vocabulary_files)


def _other_stages(source: Tokenizer, definition: Definition) -> str | None:
    if definition.class_name and (stages := replaced_stages(source, definition)):
        names = listed(map(stage_name, stages))
        return f"in transformers 5 it would replace the {names} that the vocabulary was learned with"
    return None


def _no_model_file(definition: Definition) -> str | None:
    if definition.class_name and _reads_sentencepiece(definition) and not _gets_its_sentencepiece_model(definition):
        return "its slow version reads a SentencePiece model, and the new vocabulary has none that suits it"
    return None


def _reads_sentencepiece(definition: Definition) -> bool:
    return bool(definition.sentencepiece_models) or definition.class_name in SENTENCEPIECE_CLASSES


def _gets_its_sentencepiece_model(definition: Definition) -> bool:
    """Tells whether a model file is written. Each class numbers its pieces its own way, so only a family's gets one."""
    family = family_of(definition)
    if family is None or family.slow_class != definition.class_name:
        return False
    return family.sentencepiece_file in folder_files(_without_old_vocabulary(definition))
