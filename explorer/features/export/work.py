"""Write a tokenizer as a folder or a zip, and prove that it loads."""

from __future__ import annotations  # so that help() shows the types by their short names

import os

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.files import Files, user_path
from explorer.engines.table import EngineNames
from explorer.features.export.card import model_card
from explorer.features.export.draft import draft_and_prove
from explorer.features.export.proof.work import chosen_engines
from explorer.features.export.refusals import refuse_failed
from explorer.features.export.result import Export
from explorer.features.export.writing import Destination
from explorer.sources.calls import recorded
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource


@recorded()
def export(
    tokenizer: TokenizerSource,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    engines: EngineNames = None,
    corpus: CorpusSource | None = None,
    column: Columns = None,
) -> Export:
    """Write every file that the libraries read to a folder, or to a zip if `path` ends in .zip.

    The files are first reloaded in `engines`: those installed, or "all", or a list, which may be empty.
    They must give the tokenizer's ids on probes, and on the start of `corpus` if there is one.
    Nothing is written if they do not, or if they do not fit a model that is in that folder.
    The `notes` name each release that misread the source, and gets from the export what the source's files state.
    The result has the `path`, the `files`, the `proof`, and the `snippet` that loads them.

    >>> import explorer, tempfile
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260).with_token("<T>")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result = explorer.export(tok, folder, engines=["fast", "file"])
    ...     explorer.load(result.path).encode("<T>").ids
    [260]
    >>> result.proof.ok, result.proof.rows["file"].status, "merges.txt" in result.files
    (True, 'identical', True)
    """
    if not isinstance(path, str | os.PathLike) or not os.fspath(path).strip():
        raise ExplorerError("Give the path of a folder or a .zip to write, such as 'my-tokenizer'.")
    destination = Destination(user_path(path), overwrite)
    chosen = chosen_engines(engines)
    loaded = load(tokenizer)
    destination.refuse_if_taken()  # before the slow part

    existing = destination.existing()
    draft = draft_and_prove(loaded, chosen, corpus, column, existing)
    refuse_failed(draft.proof, replaces=destination.is_taken(draft.files))
    files = existing.writable(draft.files) | {existing.card_name: model_card(draft)}
    progress.raise_if_interrupted()
    destination.write(files)
    notes = (*draft.notes, *draft.proof.corpus_notes, *existing.notes(draft.files))
    return Export(loaded, destination.path, Files(files), draft.proof, notes)
