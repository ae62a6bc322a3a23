"""Controls that several tabs have."""

from typing import Any

import gradio as gr

from explorer.engines.table import ENGINES
from explorer.workbench.stories import OPENING_ENGINES

# A browser's spelling help would change the very characters that are being looked at.
_VERBATIM = gr.InputHTMLAttributes(spellcheck=False, autocorrect="off", autocapitalize="off", autocomplete="off")


def text_box(value: str = "", **options: Any) -> gr.Textbox:
    return gr.Textbox(value, elem_classes="mono", html_attributes=_VERBATIM, **options)


def engine_picker(**options: Any) -> gr.Dropdown:
    return gr.Dropdown(
        list(ENGINES), value=OPENING_ENGINES, multiselect=True, label="Engines", elem_classes="engines", **options
    )
