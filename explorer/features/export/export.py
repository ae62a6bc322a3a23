"""Write a tokenizer as a folder or a zip, and prove that it loads."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.features.export.card import model_card
from explorer.features.export.proof import Engines, Proof, chosen_engines, probe_texts, prove
from explorer.features.export.snippets import loading_snippets
from explorer.features.export.view import export_html, export_text
from explorer.features.export.writing import Destination, is_zip
from explorer.sources.tokenizers import load
from explorer.sources.tokenizers.disk import read_paths
from explorer.sources.tokenizers.validation import validated
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import Origin, Tokenizer, files_of, origin_of


@dataclass(frozen=True, repr=False)
class Export:
    """What was written, and the proof."""

    tokenizer: Tokenizer
    path: Path
    contents: Files
    proof: Proof
    notes: tuple[str, ...]  # what changed on the way, or could not be carried

    @property
    def files(self) -> dict[str, int]:
        """Each one's size in bytes."""
        return {name: len(data) for name, data in self.contents.items()}

    @property
    def snippets(self) -> dict[str, str]:
        """The Python that loads it, by library."""
        if is_zip(self.path):
            return loading_snippets(self.contents, str(self.path.with_suffix("")), str(self.path))
        return loading_snippets(self.contents, str(self.path))

    @property
    def snippet(self) -> str:
        return self.snippets["transformers"]

    def prove(self, *, engines: Engines = None, corpus: Any = None, column: str | None = None) -> Proof:
        """Prove the files again, as they are on disk now."""
        files, _ = validated(read_paths([self.path]), self.path.name)
        written = Tokenizer(Files(files), Origin(self.tokenizer.name))
        return prove(self.tokenizer, written, chosen_engines(engines), probe_texts(self.tokenizer, corpus, column))

    def to_dict(self) -> Json:
        return {"path": str(self.path), "files": self.files, "notes": list(self.notes), **self.proof.to_dict()}

    def __repr__(self) -> str:
        return export_text(self)

    def _repr_html_(self) -> str:
        return export_html(self)


def export(
    tokenizer: Any,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    engines: Engines = None,
    corpus: Any = None,
    column: str | None = None,
) -> Export:
    """Write every file that the libraries read to a folder, or to a zip if `path` ends in .zip.

    The files are first reloaded in `engines`: those installed, or "all", or a list, which may be empty.
    They must give the tokenizer's ids on probes, and on the start of `corpus` if there is one.
    """
    if not isinstance(path, str | os.PathLike) or not os.fspath(path).strip():
        raise ExplorerError("Give the path of a folder or a .zip to write, such as 'my-tokenizer'.")
    destination = Destination(Path(path).expanduser(), overwrite)
    names, loaded = chosen_engines(engines), load(tokenizer)
    destination.refuse_if_taken()  # before the slow part

    written = rebuild(loaded, model_config=False)
    # A model's config.json in that folder has a say in which class loads, so it takes part in the proof.
    as_loaded = Tokenizer(Files({**files_of(written), **destination.model_config()}), origin_of(written))
    proof = prove(loaded, as_loaded, names, probe_texts(loaded, corpus, column) if names else [])
    files = {**files_of(written), destination.card_name(): model_card(loaded, written, proof)}
    destination.write(files)
    return Export(loaded, destination.path, Files(files), proof, written.notes)
