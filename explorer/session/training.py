"""The Train tab's form, turned into calls and into the Python that repeats them."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.core.wording import call, keywords
from explorer.features.train.extend import extend
from explorer.features.train.sweep.result import Sweep
from explorer.features.train.sweep.work import sweep
from explorer.features.train.train import train
from explorer.features.train.view import preview_html
from explorer.render.markup import banner, error_html, view
from explorer.session.demos import SAMPLE
from explorer.session.visits import Visit
from explorer.sources.corpora import Corpus, hub, text
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.sources.types import CorpusSource
from explorer.tokenizer.snippets import explorer_lines
from explorer.tokenizer.value import Tokenizer, files_of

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
        longest = _numbers(self.max_token_length, "The longest token")
        chosen = {
            "style": None if self.style in (LIKE, EXTEND) else self.style,
            "special_tokens": None if self.style == EXTEND else _special_tokens(self.special_tokens),
            "min_frequency": None if self.min_frequency == 1 else self.min_frequency,
            "max_token_length": longest[0] if longest else None,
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


def run_training(visit: Visit, source: CorpusFields, settings: SettingsFields) -> None:
    """Put the new tokenizer on the bench, and keep the Python for it."""
    old = visit.tokenizer
    options: dict[str, Any] = settings.options() | source.reading
    if settings.style == EXTEND:
        options = {"new_tokens": settings.new_tokens, **options}
        new = extend(old, source.corpus(), **options)
        script = _script("extend", "tok, corpus", options, source, old)
    else:
        options = {"vocab_size": settings.size, **options}
        like = old if settings.style == LIKE else None
        new = train(source.corpus(), like=like, **options)
        script = _script("train", "corpus, like=tok" if like else "corpus", options, source, like)
    visit.put(new)
    visit.memo["training code"] = files_of(new).digest, script


def run_sweep(visit: Visit, source: CorpusFields, settings: SettingsFields) -> tuple[Sweep, str]:
    """The sweep, and the Python for it."""
    options: dict[str, Any] = {"sizes": _numbers(settings.sizes, "Each size"), **settings.options(), **source.reading}
    like = visit.tokenizer if settings.style in (LIKE, EXTEND) else None
    result = visit.memo["sweep"] = sweep(source.corpus(), like=like, **options)
    return result, _script("sweep", "corpus, like=tok" if like else "corpus", options, source, like)


def code_for_bench(visit: Visit) -> str | None:
    digest, code = visit.memo.get("training code", (None, None))
    return code if digest == files_of(visit.tokenizer).digest else None


def _script(function: str, arguments: str, options: dict[str, Any], source: CorpusFields, tok: Tokenizer | None) -> str:
    *imports, corpus = source.code()
    loading = explorer_lines(tok) if tok else []
    calling = f"result = explorer.{function}({arguments}, {keywords(options)})"
    return "\n".join([*imports, "import explorer", "", corpus, *loading, calling, "print(result)"])


def _numbers(typed: str, subject: str) -> list[int]:
    """
    >>> _numbers("1,000 2000, 4k", "Each size")
    [1000, 2000, 4000]
    """
    plain = re.sub(r"(?<![\d,])(\d{1,3}),(000)\b", r"\1\2", typed.lower()).replace("k", "000")
    words = re.findall(r"[^\s,;]+", plain)
    if wrong := [word for word in words if not (word.isdecimal() and len(word) < 12)]:
        raise ExplorerError(f"{subject} must be a whole number, not {wrong[0]!r}.")
    return list(map(int, words))


def _special_tokens(typed: str) -> list[str]:
    """
    >>> _special_tokens("<A>, <B> <C>")
    ['<A>', '<B>', '<C>']
    """
    return [word.removesuffix(",") or word for word in typed.split()]
