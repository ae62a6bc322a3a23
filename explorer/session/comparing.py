"""Comparing as the person types: the chips at once, and the explanation only once typing pauses."""

from concurrent.futures import Future

from markupsafe import Markup

from explorer.core import hosting, progress
from explorer.core.errors import Cancelled, ExplorerError, StillInstalling
from explorer.core.inputs import Input
from explorer.engines.pool import workload
from explorer.features.compare.bisect.view import bisection_html
from explorer.features.compare.bisect.work import bisect_input, ends_to_bisect
from explorer.features.compare.hunt.view import hunt_html
from explorer.features.compare.hunt.work import hunt
from explorer.features.compare.result import Comparison, any_broke
from explorer.features.compare.view import DETAILS, causes_part, chips_part, details_part
from explorer.features.compare.work import compare_input
from explorer.render.chips import unstyled
from explorer.render.layout import Look
from explorer.render.markup import action, folded, muted, view
from explorer.session.documents import Documents
from explorer.session.links import link_to
from explorer.session.results import Result
from explorer.session.session import Session, Stale
from explorer.session.state import State
from explorer.session.views.parts import drawn, drawn_for, line, python_html, share_html, waiting_html

Question = tuple[str, Input, tuple[str, ...]]  # a revision, the input and the engines
BISECT = "bisect"  # the value of its button
_NARROWEST, _WIDEST = 30, 200

# The comparison that a page opens on, made once for all visitors. It is None if it could not be made.
precomputed: dict[Question, Future[Comparison | None]] = {}


def question_of(state: State) -> Question:
    return state.current.revision, state.form.input(), state.form.engines


def is_asked(result: Result, state: State) -> bool:
    try:
        return result.question == question_of(state)
    except ExplorerError:  # what is typed now cannot be read
        return False


def width_of(state: State) -> int:
    """Of a line in the browser, in characters."""
    width = state.choices.get("width")
    return max(_NARROWEST, min(width, _WIDEST)) if isinstance(width, int) else Look.width


def look_of(state: State) -> Look:
    return Look(bool(state.choices.get("compare.raw")), bool(state.choices.get("compare.ids", True)), width_of(state))


def compared(session: Session) -> Result[Comparison]:
    """The latest comparison is kept, so a pause or a change of look runs nothing again."""
    state = session.state
    question = _, given, engines = question_of(state)
    kept = session.results.get("comparison")
    if kept and kept.question == question and not any_broke(kept.value.failures):
        return kept
    comparison = precomputed[question].result() if question in precomputed else None
    if comparison is None or any_broke(comparison.failures):
        comparison = compare_input(state.current.tokenizer, given, list(engines))
    return session.keep("comparison", comparison, state.current, question)


def explained(session: Session) -> Result[Comparison] | None:
    """The comparison with its causes worked out; None if another was asked for meanwhile."""
    asked = session.state

    def stop_if_superseded(_: object = None) -> None:
        if (session.state.current, session.state.form) != (asked.current, asked.form):
            raise Cancelled

    try:
        with progress.watched_by(stop_if_superseded), workload("background"):
            result = compared(session)
            _ = result.value.causes
        stop_if_superseded()
    except Cancelled:
        return None
    session.results["causes"] = result  # its buttons outlast a comparison that is made again after a failure
    return result


def chips_html(session: Session, result: Result[Comparison]) -> str:
    return unstyled(str(drawn(result, chips_part(result.value, look_of(session.state)))))


def pending_html(result: Result[Comparison]) -> Markup | None:
    """What `explained` still has to do, if anything."""
    comparison = result.value
    if any(isinstance(error, StillInstalling) for error in comparison.failures.values()):
        return waiting_html("Installing the engine")
    if comparison.differences and "causes" not in vars(comparison):
        return waiting_html("Looking for the cause")
    return None


def causes_html(result: Result[Comparison], *, with_bisect: bool = False) -> Markup:
    if not result.value.differences:
        return Markup()
    parts = [causes_part(result.value.causes, buttons=True)]
    if with_bisect and not hosting.is_hosted() and (ends := ends_to_bisect(result.value)):
        about = muted(f"It installs and tries a few of the releases between {ends[0].name} and {ends[1].name}.")
        parts.append(view(line(action("Which release changed this?", BISECT), about)))
    return drawn(result, *parts)


def start_bisect(session: Session, comparison: Comparison) -> None:
    state, ends = session.state, ends_to_bisect(comparison)
    if hosting.is_hosted() or not ends:
        raise Stale

    def search() -> Markup:
        found = bisect_input(comparison.tokenizer, comparison.input, *ends)
        result = session.keep("bisect", found, state.current)
        return drawn_for(state.current_name, result, bisection_html(found, look_of(state)), python_html(found.snippet))

    session.start("bisect", "Bisecting", search)


def details_html(session: Session, result: Result[Comparison], *, with_link: bool) -> Markup:
    comparison = result.value
    link = share_html(link_to(comparison)) if with_link else ""
    details = folded(DETAILS, details_part(comparison, look_of(session.state)))
    return drawn(result, view(details, python_html(comparison.snippet), link))


def start_hunt(session: Session, shown: str, engines: list[str], documents: Documents) -> None:
    state = session.showing(shown)

    def search() -> Markup:
        found = hunt(state.current.tokenizer, engines, documents.corpus())
        picture = hunt_html(found, Look(width=width_of(state) - 4), buttons=True)
        result = session.keep("hunt", found, state.current)
        return drawn_for(state.current_name, result, picture, python_html(found.snippet))

    session.start("hunt", "Hunting", search)
