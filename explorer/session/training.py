"""The Train tab's form, turned into calls and into the Python that repeats them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.features.prune import prune
from explorer.features.train import Report, extend, train
from explorer.features.train.sweep import sweep
from explorer.session.documents import FILES, Documents
from explorer.session.fields import read_number, read_numbers
from explorer.session.fingerprints import Inputs
from explorer.session.jobs import Job
from explorer.session.session import Result, Session
from explorer.session.shelf import Item
from explorer.sources.calls import python_for
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer

NEW = "new"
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
    join_marks: bool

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
            "join_marks": self.join_marks or None,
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
    baselines: str
    held_out: list[str] | None  # uploads

    def options(self) -> dict[str, Any]:
        """Returns the options for learning that were set, apart from the size."""
        is_new = self.makes_a_new_vocabulary
        chosen = {
            "special_tokens": _read_words(self.special_tokens) if is_new else None,
            "min_frequency": None if self.min_frequency == 1 else self.min_frequency,
            "max_token_length": read_number(self.max_token_length, argument("max_token_length")),
            "max_memory": self.max_memory.strip(),
            "weights": read_numbers(self.weights, argument("weights"), float),
            "join_marks": self.join_marks,
            "old_text": None if is_new else self.old_text.strip().splitlines(),
        }
        return (super().options() if is_new else {}) | {name: value for name, value in chosen.items() if value}


@dataclass(frozen=True)
class JoiningMarks:
    """The offer to make the same tokenizer again with `join_marks`, which would save these shares of the tokens."""

    savings: dict[str, float]
    start: Callable[[], Job]


def start_training(session: Session, shown: str, source: Documents, settings: SettingsFields) -> Job:
    """Starts a training, whose tokenizer goes onto the bench with the Python for it."""
    return _start_from(_starting_point(session, shown, settings), session, source, settings)


def _start_from(old: Tokenizer | None, session: Session, source: Documents, settings: SettingsFields) -> Job:
    def work() -> Result | None:
        corpus, held_out = _open_corpus(source), _find_held_out(source, settings).corpus()
        if old and settings.style == PRUNE:
            new = prune(
                old, corpus, held_out=held_out, vocab_size=read_number(settings.kept_tokens, argument("vocab_size"))
            )
        elif old and settings.style == EXTEND:
            options: dict[str, Any] = {"new_tokens": settings.new_tokens, **settings.options()}
            new = extend(old, corpus, held_out=held_out, **options)
        else:
            options = {"vocab_size": settings.size, **settings.options()}
            new = train(corpus, like=old, held_out=held_out, **options)
        session.put(Item.of(new, python_for(new)))
        session.dismiss("sweep")  # the tab shows one answer at a time
        if isinstance(new.report, Report) and new.report.join_marks_saves:
            again = partial(_start_from, old, session, source, replace(settings, join_marks=True))
            return session.keep("train", JoiningMarks(new.report.join_marks_saves, again), None, "")
        return None

    return session.start("train", "Pruning" if settings.style == PRUNE else "Training", work, is_training=True)


def start_sweep(session: Session, shown: str, source: Documents, settings: SettingsFields) -> Job:
    like = _starting_point(session, shown, settings)
    session.dismiss("train")
    kind = f"Sizes of {like.name}" if like else f"Sizes in the style {settings.style}"
    inputs = Inputs.of(session.state, f"{kind}, on {source.name}", "data", "training")

    def work() -> Result:
        sizes, held_out = read_numbers(settings.sizes, argument("sizes"), int), _find_held_out(source, settings)
        options: dict[str, Any] = {"sizes": sizes, **settings.options()}
        if baselines := _read_words(settings.baselines):
            options["baselines"] = baselines
        swept = sweep(_open_corpus(source), like=like, held_out=held_out.corpus(), **options)
        return session.keep("sweep", swept, None, inputs=inputs)

    return session.start("sweep", "Comparing sizes", work, is_training=True)


def _find_held_out(source: Documents, settings: SettingsFields) -> Documents:
    """Returns the held-out files, which are read with the options of the text to train on."""
    return replace(source, kind=FILES, uploads=settings.held_out)


def _open_corpus(source: Documents) -> CorpusSource:
    if (corpus := source.corpus()) is None:
        raise ExplorerError("There is no text to train on yet. Give some under “Data”, or choose the sample.")
    return corpus


def _starting_point(session: Session, shown: str, settings: SettingsFields) -> Tokenizer | None:
    return session.require_shown(shown).current.tokenizer if settings.style in FROM_THE_BENCH else None


def _read_words(typed: str) -> list[str]:
    """Returns the tokens or names that were typed, with spaces and perhaps commas between them.

    >>> _read_words("<A>, <B> <C>")
    ['<A>', '<B>', '<C>']
    """
    return [word.removesuffix(",") or word for word in typed.split()]
