"""The Train tab's form, turned into calls and into the Python that repeats them."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from explorer.core.arguments import argument
from explorer.core.errors import ExplorerError
from explorer.core.wording import keywords
from explorer.features.train.extend import extend
from explorer.features.train.sweep.view import sweep_html
from explorer.features.train.sweep.work import sweep
from explorer.features.train.train import train
from explorer.features.train.view import trained_html
from explorer.render.markup import tag
from explorer.session.documents import Documents
from explorer.session.jobs import Job
from explorer.session.numbers import whole_number, whole_numbers
from explorer.session.session import Session
from explorer.session.state import Item
from explorer.session.views.parts import drawn, python_html
from explorer.sources.types import CorpusSource
from explorer.tokenizer.snippets import explorer_lines
from explorer.tokenizer.value import Tokenizer

LIKE, EXTEND = "like", "extend"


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


def start_training(session: Session, shown: str, source: Documents, settings: SettingsFields) -> Job:
    """The new tokenizer goes onto the bench, with the Python for it."""
    old = _starting_point(session, shown, settings)

    def work() -> None:
        options: dict[str, Any] = settings.options()
        if old and settings.style == EXTEND:
            options = {"new_tokens": settings.new_tokens, **options}
            new = extend(old, _corpus(source), **options)
            script = _script("extend", "tok, corpus", options, source, old)
        else:
            options = {"vocab_size": settings.size, **options}
            new = train(_corpus(source), like=old, **options)
            script = _script("train", "corpus, like=tok" if old else "corpus", options, source, old)
        session.put(Item.of(new, script))

    return session.start("train", "Training", work, is_training=True)


def start_sweep(session: Session, shown: str, source: Documents, settings: SettingsFields) -> Job:
    like = _starting_point(session, shown, settings)

    def work() -> Markup:
        sizes = whole_numbers(settings.sizes, argument("sizes"))
        options: dict[str, Any] = {"sizes": sizes, **settings.options()}
        swept = sweep(_corpus(source), like=like, **options)
        script = _script("sweep", "corpus, like=tok" if like else "corpus", options, source, like)
        return drawn(session.keep("sweep", swept, None), sweep_html(swept, buttons=True), python_html(script))

    return session.start("sweep", "Comparing sizes", work, is_training=True)


def _corpus(source: Documents) -> CorpusSource:
    if (corpus := source.corpus()) is None:
        raise ExplorerError("There is no text to train on yet. Give some above, or choose the sample.")
    return corpus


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
