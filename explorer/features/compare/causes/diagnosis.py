"""Why two engines differ: try what each suspicion blames, and keep what makes the difference go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rapidfuzz.distance import Levenshtein

from explorer.core import progress
from explorer.core.encodings import Encoding
from explorer.core.wording import listed, quoted
from explorer.engines.pool import on_each
from explorer.features.compare.causes.catalogue import CATALOGUE
from explorer.features.compare.causes.scene import Affects, Scene, Suspicion
from explorer.features.compare.causes.trials import Change, Lab, Trial, applied
from explorer.features.compare.shrink import shrink
from explorer.tokenizer.value import Tokenizer

_MOST_STEPS = 12


@dataclass(frozen=True)
class Finding:
    kind: str
    affects: Affects
    explanation: str
    remedies: Sequence[Change] = ()
    confirmed_by: str = ""
    minimal_text: str | None = None
    ruled_out: tuple[str, ...] = ()
    latent: bool = False  # not at work in the user's text, but a fix for another cause would bring it out


@dataclass(frozen=True)
class _Step:
    change: Change
    confirmed: list[tuple[str, Suspicion]]


def distance(first: Encoding, second: Encoding, affects: Affects, by_pieces: bool = False) -> int:
    if affects == "decoded":
        return Levenshtein.distance(first.decoded, second.decoded, score_hint=8)
    sequences = (first.tokens, second.tokens) if by_pieces else (first.ids, second.ids)
    return Levenshtein.distance(*sequences, score_hint=8)


class Diagnosis:
    """Of one pair of engines."""

    def __init__(self, lab: Lab, engines: tuple[str, str], original: Tokenizer) -> None:
        self._lab, self._engines, self._original = lab, engines, original

    def findings(self, trial: Trial) -> list[Finding]:
        found, mended = self._peel(trial, "ids")
        # With other ids the decoded texts differ anyway, so those are looked at once the ids are equal.
        comparable = self._gap(mended, "ids") == 0 and not mended.by_pieces
        if comparable and self._gap(trial, "decoded"):
            of_decoding = self._peel(mended, "decoded")[0]
            if not found:
                return of_decoding
            later = (finding for finding in of_decoding if finding.kind != "unexplained")
            found += [replace(f, explanation=f"{f.explanation} That is once the ids agree.") for f in later]
        return found

    def _gap(self, trial: Trial, affects: Affects) -> float:
        pair = self._lab.run(trial, self._engines)
        if not pair or (affects == "decoded" and pair[0].ids != pair[1].ids and trial.tokenizer != self._original):
            return float("inf")
        return distance(pair[0], pair[1], affects, trial.by_pieces)

    def _peel(self, trial: Trial, affects: Affects) -> tuple[list[Finding], Trial]:
        """Remove one cause after another, until the engines agree or nothing helps."""
        taken: list[_Step] = []
        suspected: dict[str, None] = {}
        current = trial
        with progress.phase("Running experiments") as advance:
            while self._gap(current, affects) and len(taken) < _MOST_STEPS:
                advance(0)
                suspicions = self._suspicions(current, affects)
                suspected |= dict.fromkeys(kind for kind, _ in suspicions)
                step = self._best_step(current, affects, suspicions) or self._unmasking(current, affects, suspicions)
                if not step:
                    break
                taken.append(step)
                current = step.change.apply(current)
        taken = self._necessary(trial, affects, taken)
        current = applied(trial, (step.change for step in taken))
        latent = self._latent(trial, affects, taken)
        found = [
            Finding(kind, affects, s.explanation, s.remedies, step.change.label, latent=kind in latent)
            for step in taken
            for kind, s in step.confirmed
        ]
        if self._gap(current, affects):
            ruled_out = tuple(kind for kind in suspected if all(kind != finding.kind for finding in found))
            found.append(self._unexplained(current, affects, ruled_out))
        return found, current

    def _suspicions(self, trial: Trial, affects: Affects) -> list[tuple[str, Suspicion]]:
        pair = self._lab.run(trial, self._engines)
        assert pair, "only a trial that ran is examined"
        scene = Scene(trial, (pair[0], pair[1]), self._original, self._lab)
        mechanisms = (mechanism for mechanism in CATALOGUE if mechanism.affects == affects)
        return [(mechanism.kind, suspicion) for mechanism in mechanisms for suspicion in mechanism.suspect(scene)]

    def _best_step(self, trial: Trial, affects: Affects, suspicions: list[tuple[str, Suspicion]]) -> _Step | None:
        """A blunt experiment may remove several causes at once, so it is tried only if no sharp one helps."""
        for rank in (slice(1), slice(1, None)):
            best, smallest = None, self._gap(trial, affects)
            for change in dict.fromkeys(c for _, suspicion in suspicions for c in suspicion.experiments[rank]):
                if smallest and (gap := self._gap(change.apply(trial), affects)) < smallest:
                    best, smallest = change, gap
            if best:
                return _Step(best, [entry for entry in suspicions if best in entry[1].experiments[rank]])
        return None

    def _unmasking(self, trial: Trial, affects: Affects, suspicions: list[tuple[str, Suspicion]]) -> _Step | None:
        """Two causes can offset each other, so that removing one helps only once the other goes too."""
        for change in dict.fromkeys(suspicion.experiments[0] for _, suspicion in suspicions):
            tried = change.apply(trial)
            as_before = tried != trial and self._gap(tried, affects) == self._gap(trial, affects)
            if as_before and self._best_step(tried, affects, self._suspicions(tried, affects)):
                return _Step(change, [entry for entry in suspicions if entry[1].experiments[0] == change])
        return None

    def _necessary(self, trial: Trial, affects: Affects, taken: list[_Step]) -> list[_Step]:
        """Drop the steps that only narrowed the gap by chance: the others do as well without them."""

        def gap(steps: list[_Step]) -> float:
            return self._gap(applied(trial, (step.change for step in steps)), affects)

        for step in list(taken):
            others = [other for other in taken if other is not step]
            if gap(others) <= gap(taken):
                taken = others
        return taken

    def _latent(self, trial: Trial, affects: Affects, taken: list[_Step]) -> set[str]:
        """The kinds that only an experiment brought in, where the first cause alone accounts for the text."""
        if len(taken) < 2:
            return set()
        experiments = (change for _, suspicion in taken[0].confirmed for change in suspicion.experiments)
        if all(self._gap(change.apply(trial), affects) for change in experiments):
            return set()
        at_first = {kind for kind, _ in self._suspicions(trial, affects)}
        return {kind for step in taken[1:] for kind, _ in step.confirmed} - at_first

    def _unexplained(self, trial: Trial, affects: Affects, ruled_out: tuple[str, ...]) -> Finding:
        def outcomes(engine: str, texts: list[str]) -> list[object]:
            once = trial.tokenizer != self._original
            if affects == "ids" and not trial.by_pieces:
                return list(trial.tokenizer.ids(texts, engine, trial.add_special_tokens, once=once))
            encodings = trial.tokenizer.encodings(texts, engine, trial.add_special_tokens, once=once)
            return [encoding.tokens if trial.by_pieces else encoding.decoded for encoding in encodings]

        def still_differ(texts: list[str]) -> list[bool]:
            answers, failures = on_each(self._engines, lambda engine: outcomes(engine, texts))
            return [False] * len(texts) if failures else [a != b for a, b in zip(*answers.values(), strict=True)]

        (smallest,) = shrink([trial.text], still_differ)
        what = "give different ids" if affects == "ids" else "decode the same ids differently"
        tried = f"Ruled out by experiment: {listed(ruled_out)}. No other" if ruled_out else "No"
        explanation = (
            f"{listed(self._engines)} {what} for a reason that is not in the catalogue. The smallest text that "
            f"shows it is {quoted(smallest)}. {tried} known cause has its conditions met here."
        )
        return Finding("unexplained", affects, explanation, minimal_text=smallest, ruled_out=ruled_out)
