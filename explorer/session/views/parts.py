"""The frame of a result, progress, failures, and things to copy."""

import logging

from markupsafe import Markup

from explorer.core.errors import Cancelled, ExplorerError
from explorer.core.progress import Step
from explorer.render.markup import action, code_block, error_html, folded, muted, tag, view
from explorer.session.actions import Cancel
from explorer.session.jobs import Job
from explorer.session.results import Result

DOWNLOAD = "download"  # the value of such a button


def drawn(result: Result, *parts: object) -> Markup:
    """Ties a view and its buttons to its result and its tokenizer. The bench dims those of any other tokenizer."""
    return tag("div", *parts, data_result=result.id, data_for=result.revision)


def drawn_for(name: str, result: Result, *parts: object) -> Markup:
    """For a result that is not drawn anew when the bench changes. It names its tokenizer."""
    warning = tag("b", " The bench has changed since.", class_="if-stale")
    return drawn(result, view(tag("div", "For ", tag("b", name), ".", warning, class_="subject")), *parts)


def until_changed(revision: str, *parts: object) -> Markup:
    """For what means nothing once another tokenizer is on the bench."""
    return tag("div", tag("div", *parts, class_="unless-stale"), data_for=revision)


def line(*parts: object) -> Markup:
    return tag("div", *parts, class_="line")


def waiting_html(label: str) -> Markup:
    return view(line(*_progress(Step(label))))


def job_html(job: Job, revision: str = "") -> Markup:
    """Its progress while it runs, and then the view that it returned. A failure dims once `revision` is stale."""
    if not job.outcome.done():
        return view(line(*_progress(job.step), action("Cancel", Cancel("", job.id).to_json())))
    if error := job.outcome.exception():
        return tag("div", failure_html(error), class_="failure", data_for=revision)
    return job.outcome.result() or Markup()


def _progress(step: Step) -> list[Markup]:
    amount = {"value": str(min(step.done / step.total, 1)), "max": "1"} if step.total else {}
    return [tag("progress", aria_label=step.label, **amount), tag("span", str(step), role="status")]


def failure_html(error: BaseException) -> Markup:
    if isinstance(error, Cancelled):
        return view(tag("div", str(error) or "Cancelled.", role="status"))
    if isinstance(error, ExplorerError):
        return error_html(str(error))
    logging.getLogger("explorer").error("A request failed", exc_info=error)
    return error_html(f"Something went wrong ({type(error).__name__}). Your work is safe, and the log has more.")


def download_button(label: str, *, primary: bool = False) -> Markup:
    """A button for the file of the result in which it is drawn."""
    return view(line(action(label, DOWNLOAD, primary=primary)))


def python_html(source: str) -> Markup:
    copy = tag("button", "Copy", type="button", class_="action", data_copy=source)
    return view(folded("The Python for this", code_block(source), copy))


def share_html(link: str | None) -> Markup:
    if link is None:
        return muted("Only a Hub tokenizer with a short text can be shared by a link. To share this one, export it.")
    return tag("button", "Copy a link to this comparison", type="button", class_="action", data_link=link)
