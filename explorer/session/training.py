"""The Train tab's form, turned into calls and into the Python that repeats them."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import explorer
from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.core.wording import call
from explorer.features.train.view import preview_html
from explorer.render.markup import banner, error_html, view
from explorer.session.stories import SAMPLE
from explorer.session.visits import Visit
from explorer.sources.corpora import Corpus, hub, text
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.tokenizer.snippets import explorer_lines
from explorer.tokenizer.value import Tokenizer, files_of

BUILT_IN, FILES, PASTED, HUB, PATH = SOURCES = ("Sample", "Upload", "Paste", "Hub data set", "Path")
LIKE, EXTEND = "like", "extend"
_PREVIEWED = 5


@dataclass(frozen=True)
class Source:
    kind: str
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

    def corpus(self) -> Any:
        if not self.is_given:
            raise ExplorerError("There is no text to train on yet. Give some above, or choose the sample.")
        if self.kind == FILES:
            return [Path(upload) for upload in self.uploads or []]
        if self.kind == PASTED:
            return text.read(io.StringIO(self.pasted), self.document)
        if self.kind == HUB:
            return hub.rows(self.dataset, subset=self.subset.strip(), split=self.split.strip() or "train")
        if self.kind == PATH and hosting.is_hosted():
            raise ExplorerError("A shared server does not read paths. Upload the files instead.")
        return Path(self.path.strip().strip('"')) if self.kind == PATH else SAMPLE

    @property
    def reading(self) -> dict[str, str]:
        """The reading options that are not at their defaults."""
        chosen = {"column": self.column or "", "encoding": self.encoding.strip(), "document": self.document}
        return {name: value for name, value in chosen.items() if value not in ("", "utf-8", "line")}

    def code(self) -> list[str]:
        if self.kind == HUB:
            where = filter(None, [self.dataset.strip(), self.subset.strip()])
            loading = call("datasets.load_dataset", *where, split=self.split.strip() or "train", streaming=True)
            return ["import datasets", f"corpus = {loading}"]
        if self.kind == PASTED:
            return ["corpus = 'pasted.txt'  # your text, saved as a file"]
        if self.kind == BUILT_IN:
            return ["from importlib.resources import files", "corpus = files('explorer') / 'samples' / 'corpus.txt'"]
        names = [Path(upload).name for upload in self.uploads or []] if self.kind == FILES else [str(self.corpus())]
        return [f"corpus = {names[0] if len(names) == 1 else names!r}"]


@dataclass(frozen=True)
class Settings:
    style: str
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


def preview(source: Source) -> tuple[str, list[str]]:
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


def train(visit: Visit, source: Source, settings: Settings) -> None:
    old = visit.tokenizer
    options: dict[str, Any] = settings.options() | source.reading
    if settings.style == EXTEND:
        options = {"new_tokens": settings.new_tokens, **options}
        new = explorer.extend(old, source.corpus(), **options)
        calling = "explorer.extend(tok, corpus, "
    else:
        options = {"vocab_size": settings.size, **options}
        new = explorer.train(source.corpus(), like=old if settings.style == LIKE else None, **options)
        calling = "explorer.train(corpus, " + "like=tok, " * (settings.style == LIKE)
    visit.put(new)
    visit.memo["training code"] = files_of(new).digest, _script(old, source, settings, calling, options)


def sweep(visit: Visit, source: Source, settings: Settings) -> tuple[Any, str]:
    """The sweep, and the Python for it."""
    options = {"sizes": _numbers(settings.sizes, "Each size"), **settings.options(), **source.reading}
    like = visit.tokenizer if settings.style in (LIKE, EXTEND) else None
    result = visit.memo["sweep"] = explorer.sweep(source.corpus(), like=like, **options)
    calling = "explorer.sweep(corpus, " + "like=tok, " * (like is not None)
    return result, _script(visit.tokenizer, source, settings, calling, options)


def code_for_bench(visit: Visit) -> str | None:
    digest, code = visit.memo.get("training code", (None, None))
    return code if digest == files_of(visit.tokenizer).digest else None


def _script(old: Tokenizer, source: Source, settings: Settings, calling: str, options: dict[str, Any]) -> str:
    loading = explorer_lines(old) if settings.style in (LIKE, EXTEND) else []
    last = f"result = {calling}{call('', **options)[1:]}"
    *imports, corpus = source.code()
    return "\n".join([*imports, "import explorer", "", corpus, *loading, last, "print(result)"])


def _numbers(typed: str, subject: str) -> list[int]:
    """'1,000 2000, 4k' -> [1000, 2000, 4000]"""
    plain = re.sub(r"(?<![\d,])(\d{1,3}),(000)\b", r"\1\2", typed.lower()).replace("k", "000")
    words = re.findall(r"[^\s,;]+", plain)
    if wrong := [word for word in words if not (word.isdecimal() and len(word) < 12)]:
        raise ExplorerError(f"{subject} must be a whole number, not {wrong[0]!r}.")
    return list(map(int, words))


def _special_tokens(typed: str) -> list[str]:
    """'<A>, <B> <C>' -> ['<A>', '<B>', '<C>']"""
    return [word.removesuffix(",") or word for word in typed.split()]
