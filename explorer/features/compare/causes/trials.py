"""A trial is a tokenizer and an input. An experiment changes one of them and runs the engines again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from explorer.core.aspects import COMPARED, Aspect
from explorer.core.encodings import Encoding
from explorer.core.errors import WorkerDied
from explorer.core.inputs import Input
from explorer.engines.client import Client
from explorer.engines.engine import Engine
from explorer.engines.parallel import on_each
from explorer.tokenizer.value import Tokenizer, client


@dataclass(frozen=True)
class Trial:
    tokenizer: Tokenizer
    input: Input
    by_pieces: bool = False  # judge by the tokens' spelling, not by their ids


class TrialRunner:
    """Runs each trial at most once on each engine."""

    def __init__(self, original: Trial, encodings: dict[Engine, Encoding]) -> None:
        self.original = original  # the user's, before any experiment
        self._results: dict[tuple[Trial, Engine, tuple[Aspect, ...]], Encoding | None] = {
            (original, engine, COMPARED): encoding for engine, encoding in encodings.items()
        }

    def client(self, trial: Trial, engine: Engine) -> Client:
        return client(trial.tokenizer, engine, is_trial=trial.tokenizer != self.original.tokenizer)

    def run(
        self, trial: Trial, engines: Iterable[Engine], aspects: tuple[Aspect, ...] = COMPARED
    ) -> list[Encoding] | None:
        """Returns each engine's encoding, or None if one fails on the trial."""
        wanted = list(engines)
        missing = [engine for engine in wanted if (trial, engine, aspects) not in self._results]
        answers, failures = on_each(missing, lambda engine: self.client(trial, engine).encode([trial.input], aspects))
        for error in failures.values():
            if isinstance(error, WorkerDied):  # which says nothing about the trial
                raise error
        for engine in missing:
            self._results[trial, engine, aspects] = answers[engine][0] if engine in answers else None
        results = [encoding for engine in wanted if (encoding := self._results[trial, engine, aspects])]
        return results if len(results) == len(wanted) else None


@dataclass(frozen=True)
class ExperimentOutcome:
    """What an experiment showed. `before` and `after` have the two engines in the same order."""

    aspect: Aspect
    before: Sequence[Encoding]
    after: Sequence[Encoding]

    @property
    def moved(self) -> list[Encoding]:
        """Returns what those engines gave before, which give something else now."""
        both = zip(self.before, self.after, strict=True)
        return [old for old, new in both if self.aspect.of(old) != self.aspect.of(new)]

    @property
    def unmoved(self) -> list[Encoding]:
        moved = self.moved
        return [old for old in self.before if not any(old is each for each in moved)]

    def __str__(self) -> str:
        is_closed = not self.aspect.differs(self.after)
        if len(self.moved) != 1:
            return "the two then agree" if is_closed else "the two then differ less"
        mover, other = self.moved[0].engine, self.unmoved[0].engine
        if is_closed:
            return f"{mover} then gives what {other} gave all along"
        return f"{mover} then comes closer to {other}, which does not change"
