"""The bar on top: the tokenizer on the bench, its edits, and how to get another."""

from typing import Any

import gradio as gr

from explorer.core import hosting
from explorer.page.controls import text_box
from explorer.page.page import Page
from explorer.session.actions import AddToken
from explorer.session.loading import start_loading, start_loading_uploads, start_reading_ranks
from explorer.session.perform import perform
from explorer.session.session import Session

_ONE_LINE: dict[str, Any] = {"show_label": False, "container": False, "max_lines": 1, "min_width": 250, "scale": 3}


def build(page: Page) -> None:
    with gr.Column(elem_id="bench"):
        page.bench.render()
        with gr.Row():
            token = text_box(label="Add a token", placeholder="A token, such as <sep>", submit_btn="Add", **_ONE_LINE)
            where = "A Hub name or address" if hosting.is_hosted() else "A Hub name, an address or a path"
            name = text_box(label="Load a tokenizer", placeholder=where, submit_btn="Load", **_ONE_LINE)
            upload = gr.UploadButton("Upload a tokenizer", file_count="multiple", size="md", min_width=200, scale=1)
        with gr.Row(elem_id="ranks"):  # page.css shows it while the tokenizer is one from tiktoken ranks
            pattern = text_box(
                label="Split pattern", placeholder="a regex, or a name such as o200k", max_lines=1, scale=3
            )
            special = text_box(
                label="More special tokens", placeholder="<|end|> or <|end|>=100257", max_lines=1, scale=3
            )
            again = gr.Button("Read the ranks again", size="md", min_width=200, scale=1)
        page.build_job_panel("load", elem_id="loading")

    def add(session: Session, shown: str, typed: str) -> str:
        perform(session, AddToken(shown, typed))
        return ""

    page.act([token.submit], add, [token], [token])
    page.act([name.submit], lambda session, _, typed: start_loading(session, typed), [name])
    page.act([upload.upload], lambda session, _, paths: start_loading_uploads(session, list(map(str, paths))), [upload])
    page.act([again.click, pattern.submit, special.submit], start_reading_ranks, [pattern, special])
