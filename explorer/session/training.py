"""The Train tab's form, turned into calls and into the Python that repeats them."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, keywords
from explorer.features.embeddings.map_file import rebuilding_snippet
from explorer.features.embeddings.view import rebuilding_html
from explorer.features.prune.work import prune
from explorer.features.train.extend import extend
from explorer.features.train.sweep.view import sweep_html
from explorer.features.train.sweep.work import sweep
from explorer.features.train.train import preview_split, train
from explorer.features.train.view import split_html, trained_html
from explorer.render.markup import tag, view
from explorer.session.documents import Documents
from explorer.session.jobs import Job
from explorer.session.numbers import weights, whole_number, whole_numbers
from explorer.session.session import Session
from explorer.session.shelf import Item
from explorer.session.views.parts import drawn, python_html
from explorer.sources.types import CorpusSource
from explorer.tokenizer.snippets import explorer_lines
from explorer.tokenizer.value import Tokenizer, files_of

LIKE, EXTEND, PRUNE = FROM_THE_BENCH = "like", "extend", "prune"
LETTER_CASES = {"lower": True, "keep": False}


@dataclass(frozen=True)
class SplittingFields:
    """What the form says about how text is split. An empty field leaves that to the style."""

    style: str  # or one of FROM_THE_BENCH
    digits: str
    letter_case: str
    normalizer: str
    split_regex: str

    @property
    def makes_a_new_vocabulary(self) -> bool:
        return self.style not in (EXTEND, PRUNE)

    def options(self) -> dict[str, Any]:
        chosen = {
            "style": None if self.style in FROM_THE_BENCH else self.style,
            "digits": whole_number(self.digits, argument("digits")),
            "lowercase": LETTER_CASES.get(self.letter_case),
            "normalizer": self.normalizer or None,
            "split_regex": self.split_regex or None,
        }
        return {name: value for name, value in chosen.items() if value is not None}


@dataclass(frozen=True)
class SettingsFields(SplittingFields):
    """All that the form says about the tokenizer to make."""

    size: float | None
    new_tokens: float | None
    kept_tokens: str
    special_tokens: str
    min_frequency: float | None
    max_token_length: str
    max_memory: str
    weights: str
    old_text: str
    sizes: str

    def options(self) -> dict[str, Any]:
        """Those for learning that were set, apart from the size."""
        is_new = self.makes_a_new_vocabulary
        chosen = {
            "special_tokens": _special_tokens(self.special_tokens) if is_new else None,
            "min_frequency": None if self.min_frequency == 1 else self.min_frequency,
            "max_token_length": whole_number(self.max_token_length, argument("max_token_length")),
            "max_memory": self.max_memory.strip(),
            "weights": weights(self.weights, argument("weights")),
            "old_text": None if is_new else self.old_text.strip().splitlines(),
        }
        return (super().options() if is_new else {}) | {name: value for name, value in chosen.items() if value}


def start_training(session: Session, shown: str, source: Documents, settings: SettingsFields) -> Job:
    """The new tokenizer goes onto the bench, with the Python for it."""
    old = _starting_point(session, shown, settings)

    def work() -> None:
        options: dict[str, Any]
        if old and settings.style == PRUNE:
            options = {"vocab_size": whole_number(settings.kept_tokens, argument("vocab_size"))}
            new = prune(old, _corpus(source), **options)
            script = _script("prune", "tok, corpus", options, source, old)
        elif old and settings.style == EXTEND:
            options = {"new_tokens": settings.new_tokens, **settings.options()}
            new = extend(old, _corpus(source), **options)
            script = _script("extend", "tok, corpus", options, source, old)
        else:
            options = {"vocab_size": settings.size, **settings.options()}
            new = train(_corpus(source), like=old, **options)
            script = _script("train", "corpus, like=tok" if old else "corpus", options, source, old)
        session.put(Item.of(new, script))

    return session.start("train", "Pruning" if settings.style == PRUNE else "Training", work, is_training=True)


def start_sweep(session: Session, shown: str, source: Documents, settings: SettingsFields) -> Job:
    like = _starting_point(session, shown, settings)

    def work() -> Markup:
        sizes = whole_numbers(settings.sizes, argument("sizes"))
        options: dict[str, Any] = {"sizes": sizes, **settings.options()}
        swept = sweep(_corpus(source), like=like, **options)
        script = _script("sweep", "corpus, like=tok" if like else "corpus", options, source, like)
        return drawn(session.keep("sweep", swept, None), sweep_html(swept, buttons=True), python_html(script))

    return session.start("sweep", "Comparing sizes", work, is_training=True)


def split_preview_html(session: Session, line: str, fields: SplittingFields) -> Markup:
    if not fields.makes_a_new_vocabulary:
        return Markup()
    like = session.state.current.tokenizer if fields.style == LIKE else None
    return split_html(preview_split(line, like=like, **fields.options()))


def _corpus(source: Documents) -> CorpusSource:
    if (corpus := source.corpus()) is None:
        raise ExplorerError("There is no text to train on yet. Give some above, or choose the sample.")
    return corpus


def _starting_point(session: Session, shown: str, settings: SettingsFields) -> Tokenizer | None:
    return session.showing(shown).current.tokenizer if settings.style in FROM_THE_BENCH else None


def report_html(session: Session) -> Markup:
    """Of the tokenizer on the bench, if it was trained or pruned."""
    state = session.state
    item = state.current
    if not item.tokenizer.report:
        return Markup()
    code = python_html(item.code) if item.code else ""
    fitting = view(rebuilding_html(rebuilding_snippet(files_of(item.tokenizer), "path/to/the/export")))
    return tag("div", trained_html(state.current_name, item.tokenizer.report), fitting, code, data_for=item.revision)


def _script(function: str, arguments: str, options: dict[str, Any], source: Documents, tok: Tokenizer | None) -> str:
    loading = explorer_lines(tok) if tok else []
    calling = f"result = explorer.{function}({arguments}, {keywords(options)})"
    return "\n".join(
        [*source.imports, "import explorer", "", f"corpus = {source.code}", *loading, calling, "print(result)"]
    )


def _special_tokens(typed: str) -> list[str]:
    """
    >>> _special_tokens("<A>, <B> <C>")
    ['<A>', '<B>', '<C>']
    """
    return [word.removesuffix(",") or word for word in typed.split()]
