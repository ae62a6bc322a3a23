"""What the widget shows in each of its views, and the picture that a saved notebook keeps of it."""

from markupsafe import Markup

from explorer.core.display import as_html
from explorer.core.errors import ExplorerError
from explorer.panels.chat import chat_view_html, roles_html
from explorer.panels.compare import causes_html, chips_html, details_html, grid_html
from explorer.panels.inspect import stages_html
from explorer.render.markup import empty_html
from explorer.session.comparing import compare_form, explain, last_added
from explorer.session.session import Session

VIEW = "widget.view"  # the choice that names the open view


def first_view(session: Session) -> str:
    """Returns the chips, which every view starts with."""
    return chips_html(session, compare_form(session))


def second_view(session: Session) -> Markup | None:
    """Returns the part of the open view that takes longer, or None if something else was asked meanwhile."""
    state = session.state
    try:
        given = state.form.input()
    except ExplorerError:  # `first_view` says what is wrong
        return Markup()
    match state.choices.get(VIEW):
        case "Spacing" if token := last_added(session):
            return grid_html(session, token)
        case "Spacing":
            return empty_html("Add a token above, to see what each of its flags does to the spaces.")
        case "Trace":
            return stages_html(session, given)
        case "Chat":
            return chat_view_html(session) + roles_html(state.current)
    result = explain(session)
    if result is None:
        return None
    return causes_html(result) + details_html(session, result, with_link=False)


def picture(session: Session) -> dict[str, str]:
    """Returns the tokenizer and the comparison as a MIME bundle, with no buttons and no style sheet."""
    shown = session.tokenizer, compare_form(session).value
    return {"text/html": "".join(as_html(each) or "" for each in shown), "text/plain": "\n\n".join(map(repr, shown))}
