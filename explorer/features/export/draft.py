"""The files of an export with their proof and notes, before anything is written or sent."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from explorer.core.files import Files
from explorer.core.wording import keywords
from explorer.engines.engine import Engine
from explorer.features.embeddings.map_file import exported_map
from explorer.features.export.proof.result import Proof
from explorer.features.export.proof.view import change_notes
from explorer.features.export.proof.work import prove
from explorer.features.export.side_files import SideFiles, side_files
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.rebuild import carried_settings, rebuild
from explorer.tokenizer.value import Tokenizer, files_of, origin_of, setup_of


@dataclass(frozen=True)
class Draft:
    tokenizer: Tokenizer
    files: Files  # all but the card
    proof: Proof
    side_files: list[SideFiles]
    notes: tuple[str, ...]


def prepared(
    tokenizer: Tokenizer,
    engines: list[Engine],
    corpus: CorpusSource | None,
    column: Columns,
    beside: Mapping[str, bytes] | None = None,
) -> Draft:
    """`beside` are the files that stay at the destination and have a say in what loads, such as config.json."""
    written = rebuild(tokenizer, model_config=False)
    files = Files({**files_of(written), **exported_map(tokenizer)})
    as_loaded = Tokenizer(Files({**files, **(beside or {})}), origin_of(written))
    proof = prove(tokenizer, as_loaded, engines, corpus, column)
    others = side_files(tokenizer, as_loaded, proof)
    warnings = [each.sentence for each in others if each.gives_other_ids]
    notes = (*written.notes, *_added_settings(tokenizer, files), *change_notes(proof), *warnings)
    return Draft(tokenizer, files, proof, others, notes)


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
