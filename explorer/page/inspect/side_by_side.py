"""How do several tokenizers split the same text?"""

from typing import Any

import gradio as gr

from explorer.core.escapes import unescape
from explorer.features.side_by_side.view import side_by_side_html
from explorer.page.bench_view import python_html
from explorer.page.controls import switch, text_box
from explorer.page.inspect.controls import csv_button, tokenizer_picker
from explorer.page.page import Page, Tab, changes, panel
from explorer.render.encodings import Look
from explorer.render.markup import empty_html, join
from explorer.session.inspecting import lined_up
from explorer.session.visits import Visit

_TEXT = "Unbelievably, the café in Zürich sold 12345 croissants. 東京 🙂"


def build(page: Page, tab: Tab) -> None:
    picker = tokenizer_picker(page, tab, "lined-up")
    text = text_box(_TEXT, label="Text", max_lines=8, elem_id="side-by-side-text")
    with gr.Row(elem_classes="switches"):
        raw = switch("Raw spelling (Ġ)")
        ids = switch("Show ids")
        escapes = switch(r"Read escapes (\r, \u200b)")
    status = panel()
    rows = panel(elem_id="side-by-side")
    download = csv_button(page, "tokens", status)

    def draw(
        visit: Visit, names: list[str], typed: str, is_raw: bool, with_ids: bool, has_escapes: bool
    ) -> tuple[str, Any]:
        if not typed:
            return empty_html("Type a text to see how each tokenizer splits it."), gr.update(visible=False)
        answer = lined_up(visit, names, unescape(typed) if has_escapes else typed)
        visit.memo["tokens"] = answer.result
        parts = [side_by_side_html(answer.result, Look(raw=is_raw, ids=with_ids, width=visit.width - 4))]
        if len(answer.result.ids) < 2:
            parts.append(empty_html("Pick another tokenizer above, or train one."))
        return join([*parts, python_html(answer.code)]), gr.update(visible=True)

    controls = [picker, text, raw, ids, escapes]
    triggers = [tab.refresh, *changes(*controls)]
    page.task(triggers, draw, controls, [rows, download], status=status, label="Loading")
