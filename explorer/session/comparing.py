"""Comparing as the visitor types: the chips at once, and the explanation only once typing pauses."""

from dataclasses import dataclass

from explorer.core import progress
from explorer.core.errors import Cancelled, ExplorerError, StillInstalling
from explorer.core.escapes import unescape
from explorer.engines.pool import workload
from explorer.features.compare.causes.explanation import Cause
from explorer.features.compare.result import Comparison
from explorer.features.compare.view import chips_part
from explorer.features.compare.work import compare
from explorer.render.chips import unstyled
from explorer.render.encodings import Look
from explorer.session.visits import Visit


@dataclass(frozen=True)
class Choices:
    """The Compare tab's controls but for the text, kept in `visit.memo["choices"]`."""

    escapes: bool
    engines: list[str]
    add_special_tokens: bool
    look: Look


def chips_for(visit: Visit, typed: str) -> str:
    if "choices" not in visit.memo:  # they are set when the typing next pauses
        return ""
    return chips_html(visit, compare_now(visit, typed))


def chips_html(visit: Visit, result: Comparison) -> str:
    return unstyled(str(chips_part(result, visit.memo["choices"].look)))


def compare_now(visit: Visit, typed: str) -> Comparison:
    """The latest comparison is kept, so a pause or a change of look runs nothing again."""
    choices: Choices = visit.memo["choices"]
    last: Comparison | None = visit.memo.get("comparison")
    try:
        text = unescape(typed) if choices.escapes else typed
    except ExplorerError:
        visit.memo["comparison"] = None
        raise
    asked = (visit.tokenizer, text, choices.engines, choices.add_special_tokens)
    if last and not last.failures and (last.tokenizer, last.text, last.engines, last.add_special_tokens) == asked:
        return last
    visit.memo["comparison"] = None  # stops the explanation of the one before
    result = visit.memo["comparison"] = compare(*asked)
    return result


def _awaits_an_engine(result: Comparison) -> bool:
    return any(isinstance(error, StillInstalling) for error in result.failures.values())


def pending_step(result: Comparison) -> str | None:
    """What `explained` still has to do, as a label for a progress bar."""
    if _awaits_an_engine(result):
        return "Installing the engine"
    return "Looking for the cause" if result.ids_differ or result.decoded_differ else None


def explained(visit: Visit) -> tuple[Comparison, list[Cause]] | None:
    """The latest comparison with its causes; None if another took its place meanwhile."""
    result: Comparison | None = visit.memo.get("comparison")

    def stop_if_superseded(_: object = None) -> None:
        if visit.memo.get("comparison") is not result:
            raise Cancelled

    if result is None:
        return None
    try:
        with progress.watched_by(stop_if_superseded), workload("background"):
            if _awaits_an_engine(result):
                complete = compare(result.tokenizer, result.text, result.engines, result.add_special_tokens)
                stop_if_superseded()
                visit.memo["comparison"] = result = complete
            causes = result.causes
        stop_if_superseded()
    except Cancelled:
        return None
    visit.memo["explained"] = result, causes
    return result, causes


def apply_fix(visit: Visit, index: int) -> tuple[str, list[str], bool] | None:
    """Put its tokenizer on the bench. Returns the new text, engines and add_special_tokens, if it changes those."""
    result, causes = visit.memo.get("explained", (None, []))
    is_current = result is not None and result is visit.memo.get("comparison")
    if not is_current or index >= len(causes) or causes[index].fix is None:
        raise ExplorerError("The comparison has changed since that fix was found. Use the one that is shown now.")
    fix = causes[index].fix
    visit.put(fix.tokenizer)
    if (fix.text, fix.add_special_tokens) == (result.text, result.add_special_tokens):
        return None
    return fix.text, result.engines, fix.add_special_tokens
