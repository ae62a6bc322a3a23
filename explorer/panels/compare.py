"""The panels of a comparison: its chips, its causes and its details. The spacing grid is here too."""

from markupsafe import Markup

from explorer.core import hosting
from explorer.core.errors import StillInstalling
from explorer.features.compare import DETAILS, Comparison, causes_part, chips_part, details_part
from explorer.features.compare.bisect import ends_to_bisect
from explorer.features.spacing import spacing_html
from explorer.panels.parts import line, look_of, python_html, result_html, waiting_html, width_of
from explorer.render.chips import unstyled
from explorer.render.layout import Look
from explorer.render.markup import action, empty_html, folded, muted, tag, view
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


def details_html(session: Session, result: Result[Comparison], *, with_link: bool) -> Markup:
    comparison = result.value
    link = _share_html(link_to(comparison)) if with_link else ""
    details = folded(DETAILS, details_part(comparison, look_of(session.state)))
    return result_html(result, view(details, python_html(comparison.snippet), link))


def _share_html(link: str | None) -> Markup:
    if link is None:
        return muted("Only a Hub tokenizer with a short text can be shared by a link. To share this one, export it.")
    return tag("button", "Copy a link to this comparison", type="button", class_="action", data_link=link)


def grid_html(session: Session, token: str, text: str, engines: list[str]) -> Markup:
    if not token:
        return empty_html("Name a token, such as <mask>, to see what each of its flags does to the spaces.")
    result = try_spacing(session, token, text, engines)
    picture = spacing_html(result.value, Look(width=width_of(session.state) - 4), buttons=True)
    return result_html(result, picture, python_html(result.value.snippet))
