"""What an export wrote and what a push sent, each with its proof."""

from dataclasses import dataclass
from pathlib import Path

from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.files import Files
from explorer.engines.table import EngineNames
from explorer.features.export.proof.result import Proof
from explorer.features.export.proof.work import chosen_engines, prove
from explorer.features.export.snippets import loading_snippets, transformers_snippet
from explorer.features.export.writing import is_zip
from explorer.sources.tokenizers.disk import read_paths
from explorer.sources.tokenizers.validation import validated
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.value import Origin, Tokenizer


@dataclass(frozen=True, repr=False)
class Export(Displayed):
    tokenizer: Tokenizer
    path: Path
    contents: Files
    proof: Proof
    notes: tuple[str, ...]  # what changed on the way, or could not be carried

    @property
    def ok(self) -> bool:
        return self.proof.ok

    @property
    def files(self) -> dict[str, int]:
        """Returns each one's size in bytes."""
        return {name: len(data) for name, data in self.contents.items()}

    @property
    def snippets(self) -> dict[str, str]:
        """Returns the Python that loads it, by library."""
        if is_zip(self.path):
            return loading_snippets(self.contents, str(self.path.with_suffix("")), str(self.path))
        return loading_snippets(self.contents, str(self.path))

    @property
    def snippet(self) -> str:
        return self.snippets["transformers"]

    def prove(
        self, *, engines: EngineNames = None, corpus: CorpusSource | None = None, column: Columns = None
    ) -> Proof:
        """Prove the files again, as they are on disk now. The arguments are those of `export`.

        >>> import explorer, tempfile
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     result = explorer.export(tok, folder, engines=[])
        ...     result.proof.ok, result.prove(engines=["file"]).ok
        (False, True)
        """
        files, _ = validated(read_paths([self.path]).files)
        written = Tokenizer(Files(files), Origin(self.tokenizer.name))
        return prove(self.tokenizer, written, chosen_engines(engines), corpus, column)

    def to_dict(self) -> Json:
        return {"path": str(self.path), "files": self.files, "notes": list(self.notes), **self.proof.to_dict()}


@dataclass(frozen=True, repr=False)
class Pushed(Displayed):
    repo: str
    url: str
    private: bool
    files: dict[str, int]  # each one's size in bytes
    proof: Proof
    notes: tuple[str, ...]
    branch: str | None = None  # None is main
    subfolder: str | None = None

    @property
    def ok(self) -> bool:
        return self.proof.ok

    @property
    def snippet(self) -> str:
        return transformers_snippet(self.repo, self.branch, self.subfolder)

    def to_dict(self) -> Json:
        return vars(self) | {"ok": self.ok, "notes": list(self.notes), "proof": self.proof.to_dict()}
