"""The hunt, at the foot of the Compare tab."""

from pathlib import Path

import gradio as gr

from explorer.features.compare.hunt.view import hunt_html
from explorer.features.compare.hunt.work import PRESETS, hunt
from explorer.page.bench_view import python_html
from explorer.page.compare_form import CompareForm
from explorer.page.controls import own_documents
from explorer.page.page import QUIET, Page, Tab, Updates, panel
from explorer.render.encodings import Look
from explorer.render.markup import heading, join, muted, view
from explorer.session.visits import Visit

_CHOSEN = "The engines above"


def build(page: Page, tab: Tab, form: CompareForm) -> None:
    about = muted("Tries over 5,000 awkward texts, and shrinks each one on which the ids differ.")
    panel(view(heading("Will they agree on other texts?"), about))
    with gr.Row(elem_classes="centred"):
        preset = gr.Radio(
            [_CHOSEN, *PRESETS], value=_CHOSEN, label="Between", show_label=False, container=False, scale=4
        )
        start = gr.Button("Hunt for disagreements", variant="primary", size="md", scale=1, min_width=220)
    corpus, column = own_documents("Try my own documents too")
    status = panel()
    found = panel(elem_id="hunt")

    def search(visit: Visit, choice: str, engines: list[str], paths: list[str] | None, column_name: str) -> str:
        files = [Path(path) for path in paths] if paths else None
        result = visit.memo["hunt"] = hunt(
            visit.tokenizer, PRESETS.get(choice, engines), files, column=column_name or None
        )
        return join([hunt_html(result, Look(width=visit.width - 4), buttons=True), python_html(result.snippet)])

    def open_example(visit: Visit, index: str) -> Updates:
        example = visit.memo["hunt"].examples[int(index)]
        return form.filled(example.text, example.engines, example.add_special_tokens)

    def forget_if_outdated(visit: Visit) -> str | None:
        last = visit.memo.get("hunt")
        return "" if last and last.tokenizer != visit.tokenizer else None

    page.task([start.click], search, [preset, form.engines, corpus, column], [found], status=status, label="Hunting")
    page.listen([found.click], open_example, outputs=form.fields, status=status, action=True)
    found.click(None, js="() => document.querySelector('#text textarea').focus()", **QUIET)
    page.listen([tab.refresh], forget_if_outdated, outputs=[found], status=panel())
