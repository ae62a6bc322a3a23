"""How do several tokenizers split the same text?"""

import gradio as gr
from markupsafe import Markup

from explorer.core.typed import unescape
from explorer.features.side_by_side.view import side_by_side_html
from explorer.page.controls import changes, escapes_switch, panel, raw_switch, switch, text_box
from explorer.page.fields import Fields
from explorer.page.inspect.controls import table_html, tokenizer_picker
from explorer.page.page import Page, Tab
from explorer.render.layout import Look
from explorer.render.markup import empty_html
from explorer.session.comparing import width_of
from explorer.session.inspecting import lined_up
from explorer.session.session import Session

_TEXT = "Unbelievably, the café in Zürich sold 12345 croissants. 東京 🙂"


def build(page: Page, tab: Tab, fields: Fields) -> None:
    picker = tokenizer_picker(page, tab, "lined-up")
    text = text_box(_TEXT, label="Text", max_lines=8, elem_id="side-by-side-text")
    with gr.Row(elem_classes="switches"):
        raw = raw_switch()
        ids = switch("Show ids")
        escapes = escapes_switch()
    status = panel()
    rows = panel(elem_id="side-by-side")
    fields.remember("side_by_side", picked=picker, text=text, raw=raw, ids=ids, escapes=escapes)

    def draw(session: Session, names: list[str], typed: str, is_raw: bool, with_ids: bool, has_escapes: bool) -> Markup:
        if not typed:
            return empty_html("Type a text to see how each tokenizer splits it.")
        state = session.state
        answer = lined_up(session, names, unescape(typed) if has_escapes else typed)
        picture = side_by_side_html(answer.result, Look(raw=is_raw, ids=with_ids, width=width_of(state) - 4))
        invitation = empty_html("Pick another tokenizer above, or train one.") if len(names) < 2 else ""
        return table_html(session.keep("side by side", answer, state.current), picture, invitation)

    controls = [picker, text, raw, ids, escapes]
    page.draw_slowly([tab.refresh, *changes(*controls)], draw, controls, [rows], status=status, label="Loading")
