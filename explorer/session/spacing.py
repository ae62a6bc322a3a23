"""The spacing grid, for a token of the tokenizer on the bench."""

from markupsafe import Markup

from explorer.features.spacing.view import spacing_html
from explorer.features.spacing.work import spacing
from explorer.render.layout import Look
from explorer.render.markup import empty_html
from explorer.session.comparing import width_of
from explorer.session.session import Session
from explorer.session.views.parts import drawn, python_html
from explorer.tokenizer.value import setup_of


def grid_html(session: Session, token: str, text: str, engines: list[str]) -> Markup:
    if not token:
        return empty_html("Name a token, such as <mask>, to see what each of its flags does to the spaces.")
    state = session.state
    result = session.keep("spacing", spacing(state.current.tokenizer, token, text, engines), state.current)
    picture = spacing_html(result.value, Look(width=width_of(state) - 4), buttons=True)
    return drawn(result, picture, python_html(result.value.snippet))


def last_added(session: Session) -> str | None:
    return next(reversed(setup_of(session.tokenizer).tokens), None)


def newly_added(session: Session) -> str | None:
    """The bench's last added token, if that is another than when this was last asked."""
    last = last_added(session)
    if last == session.state.choices.get("spacing.followed"):
        return None
    session.choose({"spacing.followed": last})
    return last
