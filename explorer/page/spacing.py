"""The Spacing tab."""

import gradio as gr
from markupsafe import Markup

from explorer.core.typed import escape, typeable, unescape
from explorer.page.controls import changes, engine_picker, escapes_switch, panel, text_box
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab
from explorer.panels.compare import grid_html
from explorer.session.comparing import follow_last_added
from explorer.session.demos import NEW_TOKEN, OPENING_TEXT
from explorer.session.engines import check_offered
from explorer.session.session import Session


def build(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row(equal_height=True):
        token = text_box(NEW_TOKEN, label="Token, new or already there", max_lines=1, scale=1, min_width=210)
        text = text_box(OPENING_TEXT, label="Text", max_lines=4, scale=2, min_width=280, elem_id="spacing-text")
        engines = engine_picker(scale=2, min_width=300)
    with gr.Row(elem_classes="switches"):
        escapes = escapes_switch()
    status = panel()
    grid = panel(elem_id="spacing")
    fields.remember("spacing", token=token, text=text, engines=engines, escapes=escapes)

    def draw(session: Session, content: str, typed: str, has_escapes: bool, names: list[str]) -> Markup:
        if has_escapes:
            content, typed = unescape(content), unescape(typed)
        return grid_html(session, content, typed, check_offered(names))

    def follow_new_token(session: Session, content: str, typed: str, has_escapes: bool) -> tuple[str, str, bool] | None:
        added = follow_last_added(session)
        if not added:
            return None
        if not has_escapes and (typeable(added)[1] or "\n" in added):  # a box of one line cannot hold it
            content, typed, has_escapes = escape(content), escape(typed), True
        spelled = escape(added) if has_escapes else added
        return spelled, typed.replace(content, spelled) if content else typed, has_escapes

    page.draw([tab.refresh], follow_new_token, [token, text, escapes], [token, text, escapes])
    controls = [token, text, escapes, engines]
    triggers = [tab.refresh, *changes(*controls)]
    page.draw_slowly(triggers, draw, controls, [grid], status=status, label="Trying each setting")
