"""The Spacing tab."""

import gradio as gr
from markupsafe import Markup

from explorer.core.typed import escape, typeable, unescape
from explorer.page.controls import changes, panel, switch, text_box
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab
from explorer.panels.compare import grid_html
from explorer.session.comparing import follow_last_added
from explorer.session.demos import NEW_TOKEN
from explorer.session.session import Session


def build(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row(elem_classes="switches"):
        token = text_box(NEW_TOKEN, label="Token, new or already there", max_lines=1, elem_id="spacing-token")
        escapes = switch("It has escapes (\\n)")
    status = panel()
    grid = panel(elem_id="spacing")
    fields.remember("spacing", token=token, escapes=escapes)

    def draw(session: Session, typed: str, has_escapes: bool) -> Markup:
        return grid_html(session, unescape(typed) if has_escapes else typed)

    def follow_new_token(session: Session) -> tuple[str, bool] | None:
        if not (added := follow_last_added(session)):
            return None
        has_escapes = typeable(added)[1] or "\n" in added  # a box of one line cannot hold it
        return escape(added) if has_escapes else added, has_escapes

    page.draw([tab.refresh], follow_new_token, outputs=[token, escapes])
    triggers = [tab.refresh, *changes(token, escapes)]
    page.draw_slowly(triggers, draw, [token, escapes], [grid], status=status, label="Trying each setting")
