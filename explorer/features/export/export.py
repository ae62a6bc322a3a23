"""Write a tokenizer as a folder or a zip, and prove that it loads."""

from __future__ import annotations  # so that help() shows the types by their short names

import os
from pathlib import Path

from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.engines.table import EngineNames
from explorer.features.export.card import model_card
from explorer.features.export.proof.work import chosen_engines, prove
from explorer.features.export.result import Export
from explorer.features.export.writing import Destination
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import CorpusSource
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import Tokenizer, files_of, origin_of


def export(
    tokenizer: TokenizerSource,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    engines: EngineNames = None,
    corpus: CorpusSource | None = None,
    column: str | None = None,
) -> Export:
    """Write every file that the libraries read to a folder, or to a zip if `path` ends in .zip.

    The files are first reloaded in `engines`: those installed, or "all", or a list, which may be empty.
    They must give the tokenizer's ids on probes, and on the start of `corpus` if there is one.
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
    destination = Destination(Path(path).expanduser(), overwrite)
    chosen = chosen_engines(engines)
    loaded = load(tokenizer)
    destination.refuse_if_taken()  # before the slow part

    written = rebuild(loaded, model_config=False)
    # A model's config.json in that folder has a say in which class loads, so it takes part in the proof.
    as_loaded = Tokenizer(Files({**files_of(written), **destination.model_config()}), origin_of(written))
    proof = prove(loaded, as_loaded, chosen, corpus, column)
    files = {**files_of(written), destination.card_name(): model_card(loaded, written, proof)}
    destination.write(files)
    return Export(loaded, destination.path, Files(files), proof, written.notes)
