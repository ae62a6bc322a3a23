"""The hunt, at the foot of the Compare tab."""

from typing import Any

import gradio as gr

from explorer.features.compare.hunt.work import PRESETS
from explorer.page.controls import panel
from explorer.page.documents import document_fields
from explorer.page.fields import Fields
from explorer.page.page import Page
from explorer.render.markup import heading, muted, view
from explorer.session.comparing import start_hunt
from explorer.session.documents import Documents
from explorer.session.engines import offered
from explorer.session.session import Session

_CHOSEN = "The engines above"
# A click on a finding opens it above.
_LISTEN = """listen(element, (action) => {
  sendAction(action);
  if (JSON.parse(action).type === "Choose") document.querySelector("#text textarea").focus();
})"""


def build(page: Page, fields: Fields, engines: gr.Dropdown) -> None:
    about = muted("Tries thousands of awkward inputs, and shrinks each one on which the engines differ.")
    panel(view(heading("Will they agree on other texts?"), about))
    with gr.Row(elem_classes="centred"):
        preset = gr.Radio(
            [_CHOSEN, *PRESETS], value=_CHOSEN, label="Between", show_label=False, container=False, scale=4
        )
        start = gr.Button("Hunt for disagreements", variant="primary", size="md", scale=1, min_width=220)
    with gr.Accordion("Try my own documents too", open=False) as fold:
        documents = document_fields(page, fold.expand, "Documents", name="hunted")
    fields.remember("hunt", preset=preset, **documents.controls)
    page.job_panel("hunt", on_load=_LISTEN, elem_id="hunt")

    def search(session: Session, shown: str, choice: str, chosen: list[str], *reading: Any) -> None:
        start_hunt(session, shown, offered(PRESETS.get(choice, chosen)), Documents(*reading))

    page.act([start.click], search, [preset, engines, *documents.inputs])
