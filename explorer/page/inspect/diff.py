"""What changed between two tokenizers?"""

from typing import Any

import gradio as gr
from markupsafe import Markup

from explorer.features.diff.view import diff_html
from explorer.page.controls import changes, panel
from explorer.page.documents import document_fields
from explorer.page.fields import Fields
from explorer.page.inspect.controls import choices
from explorer.page.page import Page, Tab
from explorer.render.layout import Look
from explorer.render.markup import empty_html
from explorer.session.comparing import width_of
from explorer.session.documents import Documents
from explorer.session.inspecting import ON_THE_BENCH, WITHOUT_EDITS, diffed
from explorer.session.session import Session
from explorer.session.views.parts import drawn, python_html

_OF_THE_BENCH = [WITHOUT_EDITS, ON_THE_BENCH]


def build(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row():
        old, new = (
            gr.Dropdown(
                _OF_THE_BENCH, value=value, label=f"{age}: from the shelf, or a Hub name", allow_custom_value=True
            )
            for age, value in (("Old", WITHOUT_EDITS), ("New", ON_THE_BENCH))
        )
    with gr.Accordion("Count the documents of mine that change", open=False) as fold:
        documents = document_fields(page, fold.expand, "Documents", name="diffed")
    status = panel()
    found = panel(elem_id="diff")
    fields.remember("diff", old=old, new=new, **documents.controls)

    def follow(session: Session) -> list[Any]:
        return [gr.update(choices=[*_OF_THE_BENCH, *choices(session)]) for _ in (old, new)]

    def draw(session: Session, before: str, after: str, *reading: Any) -> Markup:
        if not before or not after:
            return empty_html("Pick an old and a new tokenizer.")
        state, answer = session.state, diffed(session, before, after, Documents(*reading))
        picture = diff_html(answer.result, Look(ids=True, width=width_of(state) - 8))
        return drawn(session.keep("changes", answer, state.current), picture, python_html(answer.code))

    triggers = [tab.refresh, *changes(old, new), *documents.changed]
    page.draw([tab.refresh], follow, outputs=[old, new])
    page.draw_slowly(triggers, draw, [old, new, *documents.inputs], [found], status=status, label="Comparing")
