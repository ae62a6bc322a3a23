"""Comparing engines on the bench: as the person types, in a hunt, between releases, and for each spacing."""

import threading
from concurrent.futures import Future
from contextlib import nullcontext

from explorer.core import hosting, progress
from explorer.core.errors import Cancelled, ExplorerError
from explorer.core.inputs import Input, quoted_input
from explorer.engines.pool import workload
from explorer.features.compare import Comparison, compare_input
from explorer.features.compare.bisect import bisect_input, ends_to_bisect
from explorer.features.compare.hunt import hunt
from explorer.features.spacing import Spacing, spacing
from explorer.probing.differences import any_broke
from explorer.session.documents import Documents
from explorer.session.engines import check_offered
from explorer.session.fingerprints import Inputs
from explorer.session.session import Result, Session, Stale
from explorer.session.state import State
from explorer.tokenizer.value import setup_of

Question = tuple[str, Input, tuple[str, ...]]  # a revision, the input and the engines
BISECT = "bisect"  # the value of its button

# The comparison that a page opens on, made once for all visitors. It is None if it could not be made.
precomputed: dict[Question, Future[Comparison | None]] = {}
precomputing = threading.Lock()  # held while its causes are worked out, so that no visitor does that a second time


def question_of(state: State) -> Question:
    return state.current.revision, state.form.input(), state.form.engines


def is_asked(result: Result, state: State) -> bool:
    try:
        return result.question == question_of(state)
    except ExplorerError:  # what is typed now cannot be read
        return False


def compare_form(session: Session) -> Result[Comparison]:
    """Returns the comparison that the form asks for. It is kept, so a pause or a change of look runs nothing again."""
    state = session.state
    question = _, given, _ = question_of(state)
    kept = session.results.get("comparison")
    if kept and kept.question == question and not any_broke(kept.value.failures):
        return kept
    comparison = precomputed[question].result() if question in precomputed else None
    if comparison is None or any_broke(comparison.failures):
        comparison = compare_input(state.current.tokenizer, given, _list_engines(state))
    return session.keep("comparison", comparison, state, question=question)


def explain(session: Session) -> Result[Comparison] | None:
    """Returns the comparison with its causes worked out, or None if another was asked for meanwhile."""
    asked = session.state

    def stop_if_superseded(_: object = None) -> None:
        if (session.state.current, session.state.form) != (asked.current, asked.form):
            raise Cancelled

    try:
        with progress.watched_by(stop_if_superseded), workload("background"):
            result = compare_form(session)
            with precomputing if result.question in precomputed else nullcontext():
                result.value.explain()
        stop_if_superseded()
    except Cancelled:
        return None
    session.results["causes"] = result  # its buttons outlast a comparison that is made again after a failure
    return result


def start_bisect(session: Session, comparison: Comparison) -> None:
    state, ends = session.state, ends_to_bisect(comparison)
    if hosting.is_hosted() or not ends:
        raise Stale

    def search() -> Result:
        inputs = Inputs.of(state, f"on {quoted_input(comparison.input)}", "text", "engines")
        return session.keep("bisect", bisect_input(comparison.tokenizer, comparison.input, *ends), state, inputs=inputs)

    session.start("bisect", "Bisecting", search)


def start_hunt(session: Session, shown: str) -> None:
    state = session.require_shown(shown)
    engines, data = _list_engines(state), Documents.chosen(state).own
    inputs = Inputs.of_data(state, "with", "engines")

    def search() -> Result:
        return session.keep("hunt", hunt(state.current.tokenizer, engines, data.corpus()), state, inputs=inputs)

    session.start("hunt", "Hunting", search)


def try_spacing(session: Session, token: str) -> Result[Spacing]:
    """Returns what each setting of the token's flags does to the spaces, in the form's text too if that holds it."""
    state = session.state
    text = state.form.read(state.form.text)
    question = token, text if token.lower() in text.lower() else None, _list_engines(state)
    if (kept := session.results.get("spacing")) and any_broke(kept.value.failures):
        del session.results["spacing"]  # the engine may answer now
    return session.get_or_make("spacing", state, question, lambda: spacing(state.current.tokenizer, *question))


def _list_engines(state: State) -> list[str]:
    """Returns the form's engines. A stored visit may be older than the owner's list of those that are offered."""
    return check_offered(state.form.engines) if hosting.is_hosted() else list(state.form.engines)


def last_added(session: Session) -> str | None:
    return next(reversed(setup_of(session.tokenizer).tokens), None)


def follow_last_added(session: Session) -> str | None:
    """Returns the bench's last added token, if that is another than at the last call."""
    last = last_added(session)
    if last == session.state.choices.get("spacing.followed"):
        return None
    session.choose({"spacing.followed": last})
    return last
