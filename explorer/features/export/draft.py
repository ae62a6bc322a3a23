"""The files of an export with their proof and notes, before anything is written or sent."""

from collections.abc import Iterator
from dataclasses import dataclass

from explorer.core.files import Files
from explorer.core.wording import keywords
from explorer.engines.engine import Engine
from explorer.features.embeddings import exported_map
from explorer.features.export.ownership import ExistingFiles
from explorer.features.export.proof.result import Proof
from explorer.features.export.proof.view import change_notes
from explorer.features.export.proof.work import chosen_engines, prove
from explorer.features.export.refusals import load_beside, refuse_failed, refuse_harm
from explorer.features.export.side_files import SideFiles, side_files
from explorer.formats.definition import EMBEDDING_MAP, MODEL_CONFIG
from explorer.probing.gate import effect_of, source_to_write
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.rebuild import carried_settings, rebuild
from explorer.tokenizer.value import Tokenizer, files_of, setup_of


@dataclass(frozen=True)
class Draft:
    tokenizer: Tokenizer
    files: Files  # all but the card
    proof: Proof
    side_files: list[SideFiles]
    notes: tuple[str, ...]


def draft_and_prove(
    tokenizer: Tokenizer,
    engines: list[Engine],
    corpus: CorpusSource | None,
    column: Columns,
    existing: ExistingFiles,
    *,
    with_map: bool = True,
) -> Draft:
    """Make the files and prove them beside those that are at the destination. Raise if they would do harm there."""
    source = source_to_write(tokenizer)
    written = rebuild(source, model_config=False)
    files = Files({**files_of(written), **exported_map(tokenizer)})
    if not with_map:
        files = Files({name: data for name, data in files.items() if name != EMBEDDING_MAP})
    refuse_harm(tokenizer, files, existing)
    as_loaded = load_beside(files, existing, tokenizer.name)
    proof = prove(tokenizer, as_loaded, engines, corpus, column)
    others = side_files(tokenizer, as_loaded, proof)
    warnings = [each.sentence for each in others if each.gives_other_ids]
    if "tokenizer.model" in files:
        warnings.append(
            "Saving it again in transformers 5 drops tokenizer.model, without which llama.cpp's converter loses the "
            "order of the merges. Copy that file along."
        )
    # Without a proof, the gate alone says what the files restore.
    changes = change_notes(proof) or filter(None, [effect_of(tokenizer, as_loaded).cost])
    on_the_way = [note for note in source.notes if note not in tokenizer.notes]
    notes = [*on_the_way, *written.notes, *_added_settings(tokenizer, files), *changes, *warnings]
    return Draft(tokenizer, files, proof, others, tuple(dict.fromkeys(notes)))


def draft_for_fitted_model(tokenizer: Tokenizer, config: bytes) -> Draft:
    """Makes the files and proves them beside the config of a model that fits them, and so needs no map."""
    existing = ExistingFiles([MODEL_CONFIG], lambda _: config)
    draft = draft_and_prove(tokenizer, chosen_engines(None), None, None, existing, with_map=False)
    refuse_failed(draft.proof, replaces=False)
    return draft


def _added_settings(source: Tokenizer, written: Files) -> Iterator[str]:
    setup = setup_of(source)
    had = {*files_of(source).json("tokenizer_config.json"), *setup.options, *setup.decoding}
    had |= {"chat_template", "explorer_slow_class"}  # the first may have had a file, and no library reads the second
    settings = carried_settings(written.json("tokenizer_config.json"))
    if added := {name: value for name, value in settings.items() if name not in had and value is not None}:
        yield (
            f"Added `{keywords(added)}` to tokenizer_config.json. "
            "A class's own default would otherwise change the tokenizer in some releases."
        )
