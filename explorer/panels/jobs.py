"""The panel of a job: its progress while it runs, and then what it returned."""

from markupsafe import Markup

from explorer.core.wording import listed
from explorer.features.compare.bisect import Bisection, bisection_html
from explorer.features.compare.hunt import Hunt, hunt_html
from explorer.features.export import (
    Export,
    Pushed,
    confirm_html,
    download_html,
    export_html,
    loading_snippets,
    pushed_html,
)
from explorer.features.fit import Fitted, fitted_html
from explorer.features.train.sweep import Sweep, sweep_html
from explorer.panels.parts import (
    answer_html,
    failure_html,
    footer_html,
    line,
    look_of,
    progress_html,
    result_html,
    width_of,
)
from explorer.render.layout import Look
from explorer.render.markup import action, banner, join, prose, tag, view
from explorer.session.actions import Cancel
from explorer.session.demos import Demo
from explorer.session.exports import DOWNLOAD, Download, PendingPush
from explorer.session.fingerprints import fingerprint
from explorer.session.jobs import Job
from explorer.session.loading import PendingInstall, PendingUpload
from explorer.session.session import Result
from explorer.session.state import State
from explorer.session.training import JoiningMarks


def running_html(job: Job) -> Markup:
    return progress_html(job.step, action("Cancel", Cancel("", job.id).to_json()), job=job.id)


def job_html(job: Job, state: State) -> Markup:
    """Returns the job's progress, its result or its failure. A failure dims when the bench or the data changes."""
    if not job.outcome.done():
        return running_html(job)
    try:
        result = job.outcome.result()
        return _outcome_html(result, state) if result else Markup()
    except BaseException as error:  # the job's own, whatever its kind
        revision, data = state.current.revision, fingerprint(state)["data"]
        return tag("div", failure_html(error), class_="failure", data_for=revision, data_data=data)


def _outcome_html(result: Result, state: State) -> Markup:
    match result.value:
        case PendingUpload(missing=missing):
            return view(banner("neutral", f"That file is kept. Now upload the {missing} that goes with it."))
        case PendingInstall(missing=missing):
            question = f"This link also compares {listed(missing)}, which would have to be installed on this machine. "
            asking = banner("warning", question, action("Install and compare", "install", primary=True))
            return result_html(result, _unless_stale(view(asking)))
        case Demo(explanation=explanation):
            return result_html(result, _unless_stale(view(banner("neutral", prose(explanation)))))
        case Bisection() as found:
            return _named_html(result, bisection_html(found, look_of(state)))
        case Hunt() as found:
            return _named_html(result, hunt_html(found, Look(width=width_of(state) - 4), buttons=True))
        case JoiningMarks(savings=savings):
            offer = (
                f"Words are cut at their combining marks. Joining them saves up to {max(savings.values()):.0%} more. "
            )
            return result_html(result, view(banner("warning", offer, action("Join marks", "join", primary=True))))
        case Sweep() as sweep:
            return _named_html(result, sweep_html(sweep, buttons=True))
        case Download(export=Export(path=path) as written):
            # The snippets are for the person's own disk, where the zip lies in the working folder.
            snippets = loading_snippets(written.contents, f"./{path.stem}", path.name)
            button = line(action(f"Download the zip ({path.name})", DOWNLOAD, primary=True))
            return _named_html(result, _unless_stale(download_html(written, snippets, button)))
        case Fitted() as fitted:
            return result_html(result, _unless_stale(_subject_html(result), fitted_html(fitted), footer_html(result)))
        case Export() as written:
            return _named_html(result, export_html(written))
        case PendingPush(refusal=refusal):
            question = confirm_html(refusal.repo, refusal.files, "replace", refusal.changes)
            return result_html(result, _subject_html(result), question)
        case Pushed() as pushed:
            return _named_html(result, tag("div", pushed_html(pushed), class_="pushed"))
    raise TypeError(f"No panel draws a {type(result.value).__name__}.")


def _named_html(result: Result, *parts: object) -> Markup:
    """Returns the result under the names of its tokenizer and inputs, since it is not drawn anew when they change."""
    return answer_html(result, _subject_html(result), *parts)


def _subject_html(result: Result) -> Markup:
    names = [join(["For ", tag("b", result.name)]) if result.name else "", prose(result.inputs.description)]
    warning = tag("b", " The tokenizer or an input has changed since.", class_="if-stale")
    return view(tag("div", join(filter(None, names), ", "), ".", warning, class_="subject"))


def _unless_stale(*parts: object) -> Markup:
    """Returns the parts in an element that is hidden once another tokenizer is on the bench."""
    return tag("div", *parts, class_="unless-stale")
