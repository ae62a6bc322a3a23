"""The frame of a result, progress, failures, and things to copy."""

import logging
from collections.abc import Sequence

from markupsafe import Markup

from explorer.core.errors import Cancelled, ExplorerError
from explorer.core.progress import Step
from explorer.render.layout import Look
from explorer.render.markup import action, code_block, error_html, folded, tag, view
from explorer.session.actions import Action
from explorer.session.exports import REPORT
from explorer.session.session import Result
from explorer.session.state import State

_NARROWEST, _WIDEST = 30, 200


def width_of(state: State) -> int:
    """Returns how many characters fit in a line of the browser."""
    width = state.choices.get("width")
    return max(_NARROWEST, min(width, _WIDEST)) if isinstance(width, int) else Look.width


def look_of(state: State) -> Look:
    return Look(bool(state.choices.get("compare.raw")), bool(state.choices.get("compare.ids", True)), width_of(state))


def result_html(result: Result, *parts: object) -> Markup:
    """Returns the parts in an element that ties their buttons to the result, and is dimmed once that is out of date."""
    inputs = {f"data_{name}": digest for name, digest in result.inputs.digests.items()}
    return tag("div", *parts, data_result=result.id, data_for=result.revision, style="", **inputs)


def footer_html(result: Result, *buttons: Markup) -> Markup:
    """Returns the line under a result, with its report and its Python."""
    python = result.python
    copy = tag("button", "Copy", type="button", class_="action", data_copy=python)
    fold = folded("The Python for this", code_block(python), copy) if python else ""
    return view(tag("div", action("Save a report", REPORT), *buttons, fold, class_="line footer"))


def answer_html(result: Result, *parts: object, buttons: Sequence[Markup] = ()) -> Markup:
    """Returns a whole result: its parts, and its footer with any further buttons."""
    return result_html(result, *parts, footer_html(result, *buttons))


def session_button(label: object, meaning: Action, description: str = "", *, primary: bool = False) -> Markup:
    """Returns a button for an action that is about no result. It must stand outside any."""
    return action(label, meaning.to_json(), primary=primary, description=description)


def line(*parts: object) -> Markup:
    return tag("div", *parts, class_="line")


def waiting_html(label: str) -> Markup:
    return progress_html(Step(label))


def progress_html(step: Step, *buttons: Markup, job: str = "") -> Markup:
    amount = {"value": str(min(step.done / step.total, 1)), "max": "1"} if step.total else {}
    bar = tag("progress", aria_label=step.label, data_job=job, **amount)
    return view(line(bar, tag("span", str(step), role="status"), *buttons))


def failure_html(error: BaseException) -> Markup:
    if isinstance(error, Cancelled):
        return view(tag("div", str(error) or "Cancelled.", role="status"))
    if isinstance(error, ExplorerError):
        return error_html(str(error))
    logging.getLogger("explorer").error("A request failed", exc_info=error)
    return error_html(f"Something went wrong ({type(error).__name__}). Your work is safe, and the log has more.")
