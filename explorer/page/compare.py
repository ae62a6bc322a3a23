"""The Compare tab."""

import secrets

from explorer.core.errors import ExplorerError
from explorer.features.compare import Comparison
from explorer.page.controls import hidden, panel
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab, Updates
from explorer.panels.compare import causes_html, chips_html, details_html, next_steps_html, pending_html
from explorer.panels.parts import failure_html
from explorer.session import comparing
from explorer.session.session import Result, Session

# Gradio would walk every chip, a frame later. It is told what is shown only at a pause.
_FOLLOW_TYPING = """addEventListener("explorer-chips", ({ detail: { html, isFinal } }) => {
  if (isFinal || !patchChips(element, html)) props.value = html;
})"""
# A click on a finding opens it as the text.
_LISTEN = """listen(element, (action) => {
  sendAction(action);
  if (/^\\d/.test(JSON.parse(action).value)) document.querySelector("#text textarea").focus();
})"""


def build(page: Page, tab: Tab, fields: Fields) -> None:
    chips, causes, steps = panel(on_load=_FOLLOW_TYPING, elem_id="chips"), panel(elem_id="causes"), panel()
    page.build_job_panel("bisect", elem_id="bisect")
    page.build_job_panel("hunt", on_load=_LISTEN, elem_id="hunt")
    details = panel(elem_id="details")
    unexplained = hidden()  # changes when a comparison needs explaining
    outputs = [chips, causes, steps, details]

    def draw(session: Session, result: Result[Comparison], pending: str | None = None) -> Updates:
        return {
            chips: chips_html(session, result),
            causes: pending or causes_html(result, with_bisect=True),
            steps: next_steps_html(session, result),
            details: details_html(session, result, with_link=True),
        }

    def compare(session: Session) -> Updates:
        try:
            result = comparing.compare_form(session)
        except ExplorerError as error:
            return dict.fromkeys(outputs, "") | {chips: failure_html(error)}
        pending = pending_html(result)
        return draw(session, result, pending) | ({unexplained: secrets.token_hex(4)} if pending else {})

    def explain(session: Session) -> Updates | None:
        result = comparing.explain(session)
        return draw(session, result) if result else None

    page.draw([tab.refresh], compare, outputs=[*outputs, unexplained], errors=chips)
    page.draw([unexplained.change], explain, outputs=outputs, errors=causes)
