"""A tokenizer whose vocabulary was learned, and all else taken from a source."""

from dataclasses import replace

from explorer.core.wording import listed
from explorer.formats.definition import Definition
from explorer.formats.families import family_of
from explorer.tokenizer.rebuild import rebuild, replaced_stages
from explorer.tokenizer.value import Tokenizer


def derived(source: Tokenizer, definition: Definition) -> Tokenizer:
    """It keeps the source's class, unless a note says why that class does not suit the new vocabulary."""
    objection = _objection_to_class(source, definition)
    definition = definition.without_files(*definition.sentencepiece_models)  # they hold the old vocabulary
    if objection is None:
        return rebuild(source, definition)
    built = rebuild(source, replace(definition, class_name=None))
    return replace(built, notes=(*built.notes, f"{definition.class_name} is not kept, since {objection}."))


def _objection_to_class(source: Tokenizer, definition: Definition) -> str | None:
    if definition.class_name is None:
        return None
    if stages := replaced_stages(source, definition):
        names = listed(name.replace("_", "-") for name in stages)
        return f"in transformers 5 it would replace the {names} that the vocabulary was learned with"
    family = family_of(definition)
    if definition.sentencepiece_models and not (family and family.slow_class == definition.class_name):
        return "it works only with the SentencePiece model of the old vocabulary"
    return None
