"""Following the keyboard: the chips at once, and the explanation only once typing pauses."""

import time

from explorer import progress
from explorer.analysis.causes import Cause
from explorer.analysis.compare import Comparison, compare
from explorer.engines.pool import lane
from explorer.errors import Cancelled, StillInstalling
from explorer.workbench.visits import Visit

_PAUSE_SECONDS = 0.35


def compare_now(visit: Visit, text: str, engines: list[str], add_special_tokens: bool) -> Comparison:
    """The latest comparison is kept, so a change of look runs nothing again."""
    last: Comparison | None = visit.memo.get("comparison")
    asked = (visit.tokenizer, text, engines, add_special_tokens)
    if not (last and not last.failures and (last.tokenizer, last.text, last.engines, last.add_special_tokens) == asked):
        visit.memo["comparison"] = None  # stops the explanation of the one before
        last = compare(*asked)
        visit.memo["comparison"] = last
    return last


def awaits_an_engine(result: Comparison) -> bool:
    return any(isinstance(error, StillInstalling) for error in result.failures.values())


def explained(visit: Visit) -> tuple[Comparison, list[Cause]] | None:
    """The latest comparison with its causes; None if another took its place meanwhile."""
    result: Comparison | None = visit.memo.get("comparison")

    def stop_if_superseded(_: object = None) -> None:
        if visit.memo.get("comparison") is not result:
            raise Cancelled

    time.sleep(_PAUSE_SECONDS)
    try:
        stop_if_superseded()
        if result is None:
            return None
        with progress.watched_by(stop_if_superseded), lane("background"):
            if awaits_an_engine(result):
                complete = compare(result.tokenizer, result.text, result.engines, result.add_special_tokens)
                stop_if_superseded()
                visit.memo["comparison"] = result = complete
            causes = result.causes
        stop_if_superseded()
    except Cancelled:
        return None
    return result, causes
