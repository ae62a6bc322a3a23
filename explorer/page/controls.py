"""Controls that several tabs have."""

from typing import Any

import gradio as gr

from explorer.engines.table import ENGINES
from explorer.session.demos import OPENING_ENGINES

# A browser's spelling help would change the very characters that are being looked at.
_VERBATIM = gr.InputHTMLAttributes(spellcheck=False, autocorrect="off", autocapitalize="off", autocomplete="off")


def text_box(value: str = "", **options: Any) -> gr.Textbox:
    return gr.Textbox(value, elem_classes="mono", html_attributes=_VERBATIM, **options)


def switch(label: str, value: bool = False, **options: Any) -> gr.Checkbox:
    """For a row with the class "switches"."""
    return gr.Checkbox(value, label=label, container=False, scale=0, **options)


def own_documents(title: str) -> tuple[gr.File, gr.Textbox]:
    """A folded upload of a corpus, and its text column."""
    with gr.Accordion(title, open=False):
        return corpus_upload(), column_box()


def corpus_upload(label: str = "Text, CSV, JSON Lines or Parquet", **options: Any) -> gr.File:
    return gr.File(label=label, file_count="multiple", height=130, **options)


def column_box() -> gr.Textbox:
    return gr.Textbox("", label="Text column, if it is not evident", max_lines=1)


def engine_picker(**options: Any) -> gr.Dropdown:
    return gr.Dropdown(
        list(ENGINES), value=OPENING_ENGINES, multiselect=True, label="Engines", elem_classes="engines", **options
    )
