"""The data that is chosen once for all views, as a corpus that knows the Python for it."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from explorer.core import hosting
from explorer.core.errors import Cancelled, ExplorerError
from explorer.core.files import SAMPLE_CORPUS, check_uploads, user_path
from explorer.core.wording import argument, call, first_few
from explorer.session.fields import read_number
from explorer.session.state import State
from explorer.sources.batches import is_prepared
from explorer.sources.conversations import Conversations, DataRows
from explorer.sources.corpora import corpus, hub
from explorer.sources.corpora.options import FileInMemory
from explorer.sources.types import CorpusSource

BUILT_IN, FILES, PASTED, HUB, PATH = SOURCES = ("Sample", "Upload", "Paste", "Hub data set", "Path")
DATA = "data"  # the group of choices that holds the fields
_PASTED_FILE = "pasted.txt"


@dataclass(frozen=True)
class Documents:
    uploads: list[str] | None = None
    kind: str = FILES
    pasted: str = ""
    dataset: str = ""
    subset: str = ""
    split: str = "train"
    path: str = ""
    column: list[str] | None = None
    document: str = ""
    encoding: str = "utf-8"
    errors: str = "strict"
    header: str = ""
    quotes: str = ""
    separator: str = ""
    sheet: str = ""

    @classmethod
    def chosen(cls, state: State) -> Self:
        """Returns the data that the page's fields hold."""
        given: dict[str, Any] = {each.name: state.choices.get(f"{DATA}.{each.name}") for each in fields(cls)}
        if given["kind"] in (None, BUILT_IN):  # the other fields wait, unseen, for their own source
            return cls(kind=BUILT_IN)
        return cls(**{name: value for name, value in given.items() if value})

    @property
    def own(self) -> "Documents":
        """Returns the user's own data, which is none if the built-in sample is chosen."""
        return self if self.is_given and self.kind != BUILT_IN else Documents()

    @property
    def name(self) -> str:
        return "the built-in sample" if self.kind == BUILT_IN else first_few(dict(self.each_file()), 3, ", ")

    @property
    def is_given(self) -> bool:
        given = {FILES: self.uploads, PASTED: self.pasted, HUB: self.dataset.strip(), PATH: self.path.strip()}
        return bool(given.get(self.kind, True))

    @property
    def identity(self) -> object:
        """Returns a value that is equal for as long as the corpus is the same, so that a result can be kept."""
        if self.kind != PATH or hosting.is_hosted() or not self.is_given:
            return self if self.is_given else None
        try:
            return self, user_path(self._path).stat().st_mtime_ns
        except (OSError, ValueError):
            return self

    @property
    def sources(self) -> list[str]:
        """Returns the names of what the options for reading apply to. The built-in sample has none."""
        if not self.is_given or self.kind == BUILT_IN:
            return []
        names = {FILES: self.uploads, HUB: [self.dataset.strip()], PATH: [self._path]}
        return [f"{self.kind} {name}" for name in names.get(self.kind) or [""]]

    def corpus(self) -> CorpusSource | None:
        """Returns a fresh corpus, since a stream can be read only once, or None if nothing was given."""
        if not self.is_given:
            return None
        imports = {HUB: ("import datasets",), BUILT_IN: ("import importlib.resources",)}.get(self.kind, ())
        return replace(corpus(self._open_source(), **self.reading), code=self._source_code, imports=imports)

    def holds_conversations(self) -> bool:
        """Tells whether the first rows are conversations or a trainer's rows, and not plain documents."""
        if not self.is_given:
            return False
        try:
            rows = DataRows(self.corpus())
            return is_prepared(rows.first) or any(row.conversations for row in Conversations(rows))
        except Cancelled:
            raise
        except ExplorerError:
            return False

    def each_file(self) -> list[tuple[str, "Documents"]]:
        """Returns each upload as a corpus of its own, with its name."""
        if self.kind != FILES:
            names = {PASTED: "pasted text", HUB: self.dataset.strip(), PATH: Path(self._path).name}
            return [(names.get(self.kind) or "corpus", self)] if self.is_given else []
        return [(Path(each).name, replace(self, uploads=[each])) for each in self.uploads or []]

    @property
    def _path(self) -> str:
        return self.path.strip().strip('"')

    @property
    def reading(self) -> dict[str, Any]:
        """Returns the options for reading that are not at their defaults."""
        columns = self.column or []
        chosen = {
            "column": columns[0] if len(columns) == 1 else columns or None,
            "document": self.document,
            "encoding": None if self.encoding.strip() == "utf-8" else self.encoding.strip(),
            "errors": None if self.errors == "strict" else self.errors,
            "header": read_number(self.header, argument("header")),
            "quotes": self.quotes,
            "separator": self.separator,
            "sheet": self.sheet.strip(),
        }
        return {name: value for name, value in chosen.items() if value not in (None, "")}

    def _open_source(self) -> Any:
        if self.kind == FILES:
            paths = check_uploads(self.uploads or [])
            return paths[0] if len(paths) == 1 else paths
        if self.kind == PASTED:  # with a byte order mark, which wins over the encoding that was meant for a file
            return FileInMemory(_PASTED_FILE, self.pasted.encode("utf-8-sig", "replace"))
        if self.kind == HUB:
            return hub.rows(self.dataset, subset=self.subset.strip(), split=self.split.strip() or "train")
        if self.kind != PATH:
            return SAMPLE_CORPUS
        if hosting.is_hosted():
            raise ExplorerError("A shared server does not read paths. Upload the files instead.")
        return Path(self._path)

    @property
    def _source_code(self) -> str:
        """Returns the Python for the source. It expects the files, or pasted.txt, in the working folder."""
        if self.kind == HUB:
            name, subset, split, options = hub.dataset_at(
                self.dataset, self.subset.strip(), self.split.strip() or "train"
            )
            return call("datasets.load_dataset", *filter(None, [name, subset]), split=split, streaming=True, **options)
        if self.kind == BUILT_IN:
            return "importlib.resources.files('explorer') / 'samples' / 'corpus.txt'"
        names = [Path(upload).name for upload in self.uploads or []]
        return repr({PASTED: _PASTED_FILE, PATH: self._path}.get(self.kind, names[0] if len(names) == 1 else names))
