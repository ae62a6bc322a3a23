"""The Train tab's form, turned into calls and into the Python that repeats them."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from explorer.core import hosting
from explorer.core.arguments import argument
from explorer.core.errors import ExplorerError
from explorer.core.wording import call, keywords
from explorer.features.train.extend import extend
from explorer.features.train.sweep.view import sweep_html
from explorer.features.train.sweep.work import sweep
from explorer.features.train.train import train
from explorer.features.train.view import preview_html, trained_html
from explorer.render.markup import banner, error_html, tag, view
from explorer.session.demos import SAMPLE
from explorer.session.jobs import Job
from explorer.session.numbers import whole_number, whole_numbers
from explorer.session.session import Session
from explorer.session.state import Item
from explorer.session.views.parts import drawn, python_html
from explorer.sources.corpora import Corpus, hub, text
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.sources.types import CorpusSource
from explorer.tokenizer.snippets import explorer_lines
from explorer.tokenizer.value import Tokenizer

BUILT_IN, FILES, PASTED, HUB, PATH = SOURCES = ("Sample", "Upload", "Paste", "Hub data set", "Path")
LIKE, EXTEND = "like", "extend"
_PREVIEWED = 5


@dataclass(frozen=True)
class CorpusFields:
    """What the form says about the text to train on."""

    kind: str  # one of SOURCES
    uploads: list[str] | None
    pasted: str
    dataset: str
    subset: str
    split: str
    path: str
    column: str | None
    encoding: str
    document: str

    @property
    def is_given(self) -> bool:
        given = {FILES: self.uploads, PASTED: self.pasted, HUB: self.dataset.strip(), PATH: self.path.strip()}
        return bool(given.get(self.kind, True))

    def corpus(self) -> CorpusSource:
        if not self.is_given:
            raise ExplorerError("There is no text to train on yet. Give some above, or choose the sample.")
        if self.kind == FILES:
            return [Path(upload) for upload in self.uploads or []]
        if self.kind == PASTED:
            return text.read(io.StringIO(self.pasted), self.document)
        if self.kind == HUB:
            return hub.rows(self.dataset, subset=self.subset.strip(), split=self.split.strip() or "train")
        if self.kind != PATH:
            return SAMPLE
        if hosting.is_hosted():
            raise ExplorerError("A shared server does not read paths. Upload the files instead.")
        return Path(self.path.strip().strip('"'))

    @property
    def reading(self) -> dict[str, str]:
        """The reading options that are not at their defaults."""
        chosen = {"column": self.column or "", "encoding": self.encoding.strip(), "document": self.document}
        return {name: value for name, value in chosen.items() if value not in ("", "utf-8", "line")}

    def code(self) -> list[str]:
        """Any imports, and then the line that sets `corpus`."""
        if self.kind == HUB:
            where = filter(None, [self.dataset.strip(), self.subset.strip()])
            loading = call("datasets.load_dataset", *where, split=self.split.strip() or "train", streaming=True)
            return ["import datasets", f"corpus = {loading}"]
        if self.kind == PASTED:
            return ["corpus = 'pasted.txt'  # your text, saved as a file"]
        if self.kind == BUILT_IN:
            return ["from importlib.resources import files", "corpus = files('explorer') / 'samples' / 'corpus.txt'"]
        if self.kind != FILES:
            return [f"corpus = {str(self.corpus())!r}"]
        names = [Path(upload).name for upload in self.uploads or []]
        return [f"corpus = {names[0]!r}" if len(names) == 1 else f"corpus = {names!r}"]


@dataclass(frozen=True)
class SettingsFields:
    """What the form says about the tokenizer to make."""

    style: str  # or LIKE, or EXTEND
    size: float | None
    new_tokens: float | None
    special_tokens: str
    min_frequency: float | None
    max_token_length: str
    max_memory: str
    sizes: str

    def options(self) -> dict[str, Any]:
        """The options that were set, apart from the size."""
        chosen = {
            "style": None if self.style in (LIKE, EXTEND) else self.style,
            "special_tokens": None if self.style == EXTEND else _special_tokens(self.special_tokens),
            "min_frequency": None if self.min_frequency == 1 else self.min_frequency,
            "max_token_length": whole_number(self.max_token_length, argument("max_token_length")),
            "max_memory": self.max_memory.strip(),
        }
        return {name: value for name, value in chosen.items() if value}


def preview(source: CorpusFields) -> tuple[str, list[str]]:
    """The first documents or what is in the way, and the columns to choose from."""
    if not source.is_given:
        return "", []
    corpus = None
    try:
        corpus = Corpus(source.corpus(), **source.reading)
        return preview_html(corpus.first(_PREVIEWED), corpus.context.notes), corpus.context.columns
    except ColumnNeeded as error:
        return view(banner("warning", f"{error.problem} Choose the text column.")), error.columns
    except ExplorerError as error:
        return error_html(str(error)), corpus.context.columns if corpus else []


def start_training(session: Session, shown: str, source: CorpusFields, settings: SettingsFields) -> Job:
    """The new tokenizer goes onto the bench, with the Python for it."""
    old = _starting_point(session, shown, settings)

    def work() -> None:
        options: dict[str, Any] = settings.options() | source.reading
        if old and settings.style == EXTEND:
            options = {"new_tokens": settings.new_tokens, **options}
            new = extend(old, source.corpus(), **options)
            script = _script("extend", "tok, corpus", options, source, old)
        else:
            options = {"vocab_size": settings.size, **options}
            new = train(source.corpus(), like=old, **options)
            script = _script("train", "corpus, like=tok" if old else "corpus", options, source, old)
        session.put(Item.of(new, script))

    return session.start("train", "Training", work, is_training=True)


def start_sweep(session: Session, shown: str, source: CorpusFields, settings: SettingsFields) -> Job:
    like = _starting_point(session, shown, settings)

    def work() -> Markup:
        sizes = whole_numbers(settings.sizes, argument("sizes"))
        options: dict[str, Any] = {"sizes": sizes, **settings.options(), **source.reading}
        swept = sweep(source.corpus(), like=like, **options)
        script = _script("sweep", "corpus, like=tok" if like else "corpus", options, source, like)
        return drawn(session.keep("sweep", swept, None), sweep_html(swept, buttons=True), python_html(script))

    return session.start("sweep", "Comparing sizes", work, is_training=True)


def _starting_point(session: Session, shown: str, settings: SettingsFields) -> Tokenizer | None:
    return session.showing(shown).current.tokenizer if settings.style in (LIKE, EXTEND) else None


def report_html(session: Session) -> Markup:
    """Of the tokenizer on the bench, if it was trained."""
    state = session.state
    item = state.current
    if not item.tokenizer.report:
        return Markup()
    code = python_html(item.code) if item.code else ""
    return tag("div", trained_html(state.current_name, item.tokenizer.report), code, data_for=item.revision)


def _script(function: str, arguments: str, options: dict[str, Any], source: CorpusFields, tok: Tokenizer | None) -> str:
    *imports, corpus = source.code()
    loading = explorer_lines(tok) if tok else []
    calling = f"result = explorer.{function}({arguments}, {keywords(options)})"
    return "\n".join([*imports, "import explorer", "", corpus, *loading, calling, "print(result)"])


def _special_tokens(typed: str) -> list[str]:
    """
    >>> _special_tokens("<A>, <B> <C>")
    ['<A>', '<B>', '<C>']
    """
    return [word.removesuffix(",") or word for word in typed.split()]
