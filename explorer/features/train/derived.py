"""A tokenizer whose vocabulary was learned, and all else taken from a source."""

from dataclasses import replace

from explorer.core.wording import listed, stage_name
from explorer.formats.definition import Definition
from explorer.formats.families import FAMILIES, family_of
from explorer.formats.folder import folder_files
from explorer.tokenizer.rebuild import rebuild, replaced_stages
from explorer.tokenizer.value import Tokenizer


def derived(source: Tokenizer, definition: Definition) -> Tokenizer:
    """It keeps the source's class, unless a note says why that class does not suit the new tokenizer."""
    objection = _objection_to_class(source, definition)
    definition = _without_old_vocabulary(definition)
    if objection is None:
        return rebuild(source, definition)
    built = rebuild(source, replace(definition, class_name=None))
    return replace(built, notes=(*built.notes, f"{definition.class_name} is not kept, since {objection}."))


def _without_old_vocabulary(definition: Definition) -> Definition:
    """The slow class goes too, since it may need those files. Writing the folder names it again where it fits."""
    settings = {name: value for name, value in definition.settings.items() if name != "explorer_slow_class"}
    return replace(definition, settings=settings).without_files(*definition.vocabulary_files)


def _objection_to_class(source: Tokenizer, definition: Definition) -> str | None:
    if definition.class_name is None:
        return None
    if stages := replaced_stages(source, definition):
        names = listed(stage_name(name) for name in stages)
        return f"in transformers 5 it would replace the {names} that the vocabulary was learned with"
    if _reads_sentencepiece(definition) and not _gets_its_sentencepiece_model(definition):
        return "its slow version reads a SentencePiece model, and none that suits it was written for the new vocabulary"
    return None


def _reads_sentencepiece(definition: Definition) -> bool:
    known_readers = [family.slow_class for family in FAMILIES if family.sentencepiece_file]
    return bool(definition.sentencepiece_models) or definition.class_name in known_readers


def _gets_its_sentencepiece_model(definition: Definition) -> bool:
    """Each class numbers a model's pieces in its own way, so one is written for a family's own class alone."""
    family = family_of(definition)
    if family is None or family.slow_class != definition.class_name:
        return False
    return family.sentencepiece_file in folder_files(_without_old_vocabulary(definition))
