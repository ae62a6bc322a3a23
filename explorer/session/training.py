"""The Train tab's form, turned into calls and into the Python that repeats them."""

from dataclasses import dataclass
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, keywords
from explorer.features.prune import prune
from explorer.features.train import extend, train
from explorer.features.train.sweep import sweep
from explorer.session.documents import Documents
from explorer.session.fields import read_number, read_numbers
from explorer.session.jobs import Job
from explorer.session.session import Result, Session
from explorer.session.shelf import Item
from explorer.sources.types import CorpusSource
from explorer.tokenizer.snippets import explorer_lines, script
from explorer.tokenizer.value import Tokenizer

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
            "digits": read_number(self.digits, argument("digits")),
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
        """Returns the options for learning that were set, apart from the size."""
        is_new = self.makes_a_new_vocabulary
        chosen = {
            "special_tokens": _read_special_tokens(self.special_tokens) if is_new else None,
            "min_frequency": None if self.min_frequency == 1 else self.min_frequency,
            "max_token_length": read_number(self.max_token_length, argument("max_token_length")),
            "max_memory": self.max_memory.strip(),
            "weights": read_numbers(self.weights, argument("weights"), float),
            "old_text": None if is_new else self.old_text.strip().splitlines(),
        }
        return (super().options() if is_new else {}) | {name: value for name, value in chosen.items() if value}


def start_training(session: Session, shown: str, source: Documents, settings: SettingsFields) -> Job:
    """Starts a training, whose tokenizer goes onto the bench with the Python for it."""
    old = _starting_point(session, shown, settings)

    def work() -> None:
        options: dict[str, Any]
        if old and settings.style == PRUNE:
            options = {"vocab_size": read_number(settings.kept_tokens, argument("vocab_size"))}
            new = prune(old, _open_corpus(source), **options)
            code = _write_script("prune", "tok, corpus", options, source, old)
        elif old and settings.style == EXTEND:
            options = {"new_tokens": settings.new_tokens, **settings.options()}
            new = extend(old, _open_corpus(source), **options)
            code = _write_script("extend", "tok, corpus", options, source, old)
        else:
            options = {"vocab_size": settings.size, **settings.options()}
            new = train(_open_corpus(source), like=old, **options)
            code = _write_script("train", "corpus, like=tok" if old else "corpus", options, source, old)
        session.put(Item.of(new, code))

    return session.start("train", "Pruning" if settings.style == PRUNE else "Training", work, is_training=True)


def start_sweep(session: Session, shown: str, source: Documents, settings: SettingsFields) -> Job:
    like = _starting_point(session, shown, settings)

    def work() -> Result:
        sizes = read_numbers(settings.sizes, argument("sizes"), int)
        options: dict[str, Any] = {"sizes": sizes, **settings.options()}
        swept = sweep(_open_corpus(source), like=like, **options)
        code = _write_script("sweep", "corpus, like=tok" if like else "corpus", options, source, like)
        return session.keep("sweep", swept, None, code)

    return session.start("sweep", "Comparing sizes", work, is_training=True)


def _open_corpus(source: Documents) -> CorpusSource:
    if (corpus := source.corpus()) is None:
        raise ExplorerError("There is no text to train on yet. Give some above, or choose the sample.")
    return corpus


def _starting_point(session: Session, shown: str, settings: SettingsFields) -> Tokenizer | None:
    return session.require_shown(shown).current.tokenizer if settings.style in FROM_THE_BENCH else None


def _write_script(function: str, given: str, options: dict[str, Any], source: Documents, tok: Tokenizer | None) -> str:
    loading = explorer_lines(tok) if tok else []
    calling = f"result = explorer.{function}({given}, {keywords(options)})"
    return script(f"corpus = {source.code}", *loading, calling, "print(result)", imports=source.imports)


def _read_special_tokens(typed: str) -> list[str]:
    """Returns the tokens that were typed, with spaces and perhaps commas between them.

    >>> _read_special_tokens("<A>, <B> <C>")
    ['<A>', '<B>', '<C>']
    """
    return [word.removesuffix(",") or word for word in typed.split()]
