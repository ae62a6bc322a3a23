"""What is in the vocabulary, and how does it differ from another?"""

from typing import Any

import gradio as gr
from markupsafe import Markup

from explorer.features.vocabulary.entries import scripts
from explorer.features.vocabulary.view import overlap_html, vocabulary_html
from explorer.page.controls import changes, choosing_panel, panel, text_box
from explorer.page.documents import document_fields
from explorer.page.fields import Fields
from explorer.page.inspect.controls import choices, table_html
from explorer.page.page import Click, Page, Tab
from explorer.session.documents import Documents
from explorer.session.inspecting import Query, overlapping, searched
from explorer.session.results import Result
from explorer.session.session import Session

_SHOWN = [
    ("All tokens", ""),
    ("Plain", "plain"),
    ("Special", "special"),
    ("Added", "added"),
    ("Unknown", "unknown"),
    ("Single bytes", "byte"),
    ("Partial bytes", "partial"),
    ("Unreachable", "unreachable"),
    ("Unused in the corpus", "unused"),
]
_ORDERS = [("Best match, or id", ""), ("Most used", "count"), ("Longest", "length"), ("Text", "text")]
_ANY_SCRIPT = ("Any", "")
_NO_OTHER = ("Choose, or type a Hub name", "")


def build(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row():
        text = text_box(label="Search", placeholder="Readable or raw text", max_lines=1, scale=2)
        show = gr.Dropdown(_SHOWN, value="", label="Show", filterable=False)
        script = gr.Dropdown([_ANY_SCRIPT], value="", label="Script", allow_custom_value=True)
        order = gr.Dropdown(_ORDERS, value="", label="Order", filterable=False)
    with gr.Accordion("Filter by id or length; count in my corpus", open=False) as fold:
        with gr.Row():
            ids = gr.Textbox("", label="Id", placeholder="50264, or 100-200", max_lines=1)
            lengths = gr.Textbox("", label="Length in characters", placeholder="3, 3-5 or 20-", max_lines=1)
        documents = document_fields(page, fold.expand, "Corpus", name="counted")
    status = panel()
    listing = choosing_panel(elem_id="vocabulary")
    query = {"text": text, "show": show, "script": script, "order": order, "ids": ids, "lengths": lengths}
    fields.remember("vocabulary", **query, **documents.controls)

    def search(session: Session, *values: Any) -> Markup:
        item = session.state.current
        answer = searched(session, Query(*values[: len(query)]), Documents(*values[len(query) :]))
        return page_html(session.keep("vocabulary", answer, item), 1)

    def turn(session: Session, click: Click) -> Markup:
        return page_html(session.result(click.choice.result), int(click.choice.value))

    def page_html(result: Result[Any], number: int) -> Markup:
        return table_html(result, vocabulary_html(result.value.result, number, buttons=True))

    def offer_scripts(session: Session) -> Any:
        return gr.update(choices=[_ANY_SCRIPT, *scripts(session.tokenizer)])

    triggers = [tab.refresh, *changes(*query.values()), *documents.changed]
    inputs = [*query.values(), *documents.inputs]
    page.draw_slowly(triggers, search, inputs, [listing], status=status, label="Reading")
    page.respond_to([listing.submit], turn, outputs=[listing])
    page.draw([tab.refresh], offer_scripts, outputs=[script], errors=status)
    _build_overlap(page, tab)


def _build_overlap(page: Page, tab: Tab) -> None:
    other = gr.Dropdown([_NO_OTHER], value="", label="Compare with another vocabulary", allow_custom_value=True)
    status = panel()
    overlap = panel(elem_id="overlap")

    def compare(session: Session, name: str) -> str:
        if not name:
            return ""
        item = session.state.current
        answer = overlapping(session, name)
        return table_html(session.keep("overlap", answer, item), overlap_html(answer.result))

    page.draw_slowly([tab.refresh, other.change], compare, [other], [overlap], status=status, label="Comparing")
    page.draw([tab.refresh], lambda session: gr.update(choices=[_NO_OTHER, *choices(session)]), outputs=[other])
