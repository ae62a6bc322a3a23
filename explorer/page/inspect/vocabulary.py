"""What is in the vocabulary, and how does it differ from another?"""

from typing import Any

import gradio as gr

from explorer.features.vocabulary.entries import scripts
from explorer.features.vocabulary.view import overlap_html, vocabulary_html
from explorer.page.bench_view import python_html
from explorer.page.controls import column_box, corpus_upload, text_box
from explorer.page.inspect.controls import choices, csv_button
from explorer.page.page import Page, Tab, changes, panel
from explorer.render.markup import join
from explorer.session.inspecting import overlapping, searched
from explorer.session.visits import Visit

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


def build(page: Page, tab: Tab) -> None:
    with gr.Row():
        text = text_box(label="Search", placeholder="Readable or raw text", max_lines=1, scale=2)
        show = gr.Dropdown(_SHOWN, value="", label="Show", filterable=False)
        script = gr.Dropdown([_ANY_SCRIPT], value="", label="Script", allow_custom_value=True)
        order = gr.Dropdown(_ORDERS, value="", label="Order", filterable=False)
    with gr.Accordion("Filter by id or length; count in my corpus", open=False):
        with gr.Row():
            ids = gr.Textbox("", label="Id", placeholder="50264, or 100-200", max_lines=1)
            lengths = gr.Textbox("", label="Length in characters", placeholder="3, 3-5 or 20-", max_lines=1)
        corpus, column = corpus_upload(), column_box()
    status = panel()
    listing = panel(elem_id="vocabulary")
    download = csv_button(page, "vocabulary", status)

    def search(visit: Visit, *values: Any) -> tuple[str, Any]:
        answer = searched(visit, *values)
        visit.memo["vocabulary"] = answer.result
        visit.memo["vocabulary code"] = answer.code
        return show_page(visit, "1"), gr.update(visible=True)

    def show_page(visit: Visit, number: str) -> str:
        drawn = vocabulary_html(visit.memo["vocabulary"], int(number), buttons=True)
        return join([drawn, python_html(visit.memo["vocabulary code"])])

    def offer_scripts(visit: Visit) -> Any:
        return gr.update(choices=[_ANY_SCRIPT, *scripts(visit.tokenizer)])

    controls = [text, show, script, order, ids, lengths, corpus]
    triggers = [tab.refresh, column.submit, column.blur, *changes(*controls)]
    page.task(triggers, search, [*controls, column], [listing, download], status=status, label="Reading")
    page.listen([listing.click], show_page, outputs=[listing], status=status, action=True)
    page.listen([tab.refresh], offer_scripts, outputs=[script], status=panel())
    _build_overlap(page, tab)


def _build_overlap(page: Page, tab: Tab) -> None:
    other = gr.Dropdown([_NO_OTHER], value="", label="Compare with another vocabulary", allow_custom_value=True)
    status = panel()
    overlap = panel(elem_id="overlap")
    download = csv_button(page, "overlap", status)

    def compare(visit: Visit, name: str) -> tuple[str, Any]:
        if not name:
            return "", gr.update(visible=False)
        answer = overlapping(visit, name)
        visit.memo["overlap"] = answer.result
        return join([overlap_html(answer.result), python_html(answer.code)]), gr.update(visible=True)

    def offer_others(visit: Visit) -> Any:
        return gr.update(choices=[_NO_OTHER, *choices(visit)])

    triggers = [tab.refresh, other.change]
    page.task(triggers, compare, [other], [overlap, download], status=status, label="Comparing")
    page.listen([tab.refresh], offer_others, outputs=[other], status=panel())
