"""The panels of a comparison: its chips, its causes and its details. The spacing grid is here too."""

from dataclasses import replace

from markupsafe import Markup

from explorer.core import hosting
from explorer.core.errors import StillInstalling
from explorer.core.wording import quoted
from explorer.features.compare import DETAILS, Comparison, causes_part, chips_part, details_part
from explorer.features.compare.bisect import ends_to_bisect
from explorer.features.compare.hunt import PRESETS
from explorer.features.spacing import YOUR_TEXT, spacing_html
from explorer.panels.parts import answer_html, line, look_of, result_html, session_button, waiting_html
from explorer.render.chips import unstyled
from explorer.render.markup import action, empty_html, folded, muted, prose, tag, view
from explorer.session.actions import OpenView, SetEngines, StartHunt
from explorer.session.comparing import BISECT, try_spacing
from explorer.session.links import link_to
from explorer.session.session import Result, Session


def chips_html(session: Session, result: Result[Comparison]) -> str:
    return unstyled(str(result_html(result, chips_part(result.value, look_of(session.state)))))


def pending_html(result: Result[Comparison]) -> Markup | None:
    """Returns a progress bar for what `explain` still has to do, or None if there is nothing."""
    if any(isinstance(error, StillInstalling) for error in result.value.failures.values()):
        return waiting_html("Installing the engine")
    return waiting_html("Looking for the cause") if result.value.needs_explaining else None


def causes_html(result: Result[Comparison], *, with_bisect: bool = False) -> Markup:
    if not result.value.all_causes:
        return Markup()
    parts = [causes_part(result.value.all_causes, buttons=True)]
    if with_bisect and not hosting.is_hosted() and (ends := ends_to_bisect(result.value)):
        about = muted(f"It installs and tries a few of the releases between {ends[0].name} and {ends[1].name}.")
        parts.append(view(line(action("Which release changed this?", BISECT), about)))
    return result_html(result, *parts)


def next_steps_html(session: Session, result: Result[Comparison]) -> Markup:
    """Returns the hunt's button and, once the engines agree on the user's own work, the way to the export."""
    is_ready = result.value.ok and session.state.current.is_work
    buttons = [session_button("Next: export it", OpenView("", "Export"), primary=True)] if is_ready else []
    if len(result.value.engines) > 1:
        about = muted("It tries thousands of awkward texts, and your own data.")
        buttons += [session_button("Hunt for disagreements", StartHunt(result.revision)), about]
    return tag("div", view(line(*buttons)), data_for=result.revision)


def details_html(session: Session, result: Result[Comparison], *, with_link: bool) -> Markup:
    details = folded(DETAILS, details_part(result.value, look_of(session.state)))
    return answer_html(result, view(details), buttons=[_share_html(link_to(result.value))] if with_link else [])


def _share_html(link: str | None) -> Markup:
    """Returns the button for a link, which only a Hub tokenizer with a short text has."""
    return tag("button", "Copy a link", type="button", class_="action", data_link=link) if link else Markup()


def presets_html() -> Markup:
    return view(line(*(session_button(name, SetEngines("", name)) for name in PRESETS)))


def grid_html(session: Session, token: str) -> Markup:
    if not token:
        return empty_html("Name a token, such as <mask>, to see what each of its flags does to the spaces.")
    result, look = try_spacing(session, token), look_of(session.state)
    picture = spacing_html(result.value, replace(look, ids=False, width=look.width - 4), buttons=True)
    lacks = YOUR_TEXT not in result.value.texts
    remark = (
        view(muted(prose(f"Your text does not hold {quoted(token)}, so only our own were tried."))) if lacks else ""
    )
    return answer_html(result, picture, remark)
