"""The bar on top: the tokenizer on the bench, its edits, and how to get another."""

from typing import Any

import gradio as gr

from explorer.core import hosting
from explorer.core.escapes import unescape
from explorer.core.progress import Step
from explorer.page.bench_view import bench_html, busy_html
from explorer.page.controls import text_box
from explorer.page.page import Page, panel
from explorer.session.edits import act, load_typed
from explorer.session.visits import Visit
from explorer.sources.tokenizers import load

_ONE_LINE: dict[str, Any] = {"show_label": False, "container": False, "max_lines": 1, "min_width": 250, "scale": 3}


def build(page: Page) -> gr.HTML:
    """Returns the bar's status line."""
    with gr.Column(elem_id="bench"):
        bench = panel(busy_html(Step("Starting the engines"), cancellable=False), elem_id="held")
        with gr.Row():
            token = text_box(
                label="Add a token", placeholder="A token, such as <sep> or \\n", submit_btn="Add", **_ONE_LINE
            )
            where = "A Hub name" if hosting.is_hosted() else "A Hub name or a path"
            name = text_box(label="Load a tokenizer", placeholder=where, submit_btn="Load", **_ONE_LINE)
            upload = gr.UploadButton("Upload a tokenizer", file_count="multiple", size="md", min_width=200, scale=1)
        status = panel()

    def draw(visit: Visit) -> str:
        return bench_html(visit.tokenizer, visit.shelf, visit.can_undo)

    def add(visit: Visit, typed: str) -> str:
        visit.put(visit.tokenizer.with_token(unescape(typed)))
        return ""

    page.listen([page.revision.change], draw, outputs=[bench], status=panel())
    page.listen([bench.click], act, status=status, action=True)
    page.listen([token.submit], add, [token], [token], status=status)
    page.task([name.submit], lambda visit, typed: visit.put(load_typed(typed)), [name], status=status, label="Loading")
    page.task([upload.upload], lambda visit, paths: visit.put(load(paths)), [upload], status=status, label="Loading")
    return status
