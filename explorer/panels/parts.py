"""The frame of a result, progress, failures, and things to copy."""

import logging

from markupsafe import Markup

from explorer.core.errors import Cancelled, ExplorerError
from explorer.core.progress import Step
from explorer.render.layout import Look
from explorer.render.markup import action, code_block, error_html, folded, tag, view
from explorer.session.session import Result
from explorer.session.state import State

DOWNLOAD = "download"  # the value of such a button
_NARROWEST, _WIDEST = 30, 200


def width_of(state: State) -> int:
    """Returns how many characters fit in a line of the browser."""
    width = state.choices.get("width")
    return max(_NARROWEST, min(width, _WIDEST)) if isinstance(width, int) else Look.width


def look_of(state: State) -> Look:
    return Look(bool(state.choices.get("compare.raw")), bool(state.choices.get("compare.ids", True)), width_of(state))


def result_html(result: Result, *parts: object) -> Markup:
    """Returns the parts and the result's Python, in an element that ties their buttons to the result.

    The bench dims it while another tokenizer is there.
    """
    code = python_html(result.code) if result.code else ""
    return tag("div", *parts, code, data_result=result.id, data_for=result.revision)


def line(*parts: object) -> Markup:
    return tag("div", *parts, class_="line")


def waiting_html(label: str) -> Markup:
    return progress_html(Step(label))


def progress_html(step: Step, *buttons: Markup) -> Markup:
    amount = {"value": str(min(step.done / step.total, 1)), "max": "1"} if step.total else {}
    return view(line(tag("progress", aria_label=step.label, **amount), tag("span", str(step), role="status"), *buttons))


def failure_html(error: BaseException) -> Markup:
    if isinstance(error, Cancelled):
        return view(tag("div", str(error) or "Cancelled.", role="status"))
    if isinstance(error, ExplorerError):
        return error_html(str(error))
    logging.getLogger("explorer").error("A request failed", exc_info=error)
    return error_html(f"Something went wrong ({type(error).__name__}). Your work is safe, and the log has more.")


def download_button(label: str, *, primary: bool = False) -> Markup:
    """Returns a button that downloads the file of the result in which it is drawn."""
    return view(line(action(label, DOWNLOAD, primary=primary)))


def python_html(source: str) -> Markup:
    copy = tag("button", "Copy", type="button", class_="action", data_copy=source)
    return view(folded("The Python for this", code_block(source), copy))
