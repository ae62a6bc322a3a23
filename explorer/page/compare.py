"""The Compare tab, with the hunt at its foot."""

import secrets
from typing import Any, get_args

import gradio as gr

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.features.compare import Comparison
from explorer.features.compare.hunt import PRESETS
from explorer.page.controls import (
    QUIET,
    changes,
    engine_picker,
    escapes_switch,
    hidden,
    panel,
    raw_switch,
    read_script,
    switch,
    text_box,
)
from explorer.page.documents import build_document_fields
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab, Updates
from explorer.panels.bench import options_html
from explorer.panels.compare import causes_html, chips_html, details_html, pending_html
from explorer.panels.parts import failure_html
from explorer.render.markup import heading, muted, view
from explorer.session import comparing
from explorer.session.actions import SetOption
from explorer.session.demos import OPENING_TEXT
from explorer.session.documents import Documents
from explorer.session.engines import check_offered
from explorer.session.fields import answering, read_number, without_surrogates
from explorer.session.form import TEXT_LABELS, Kind
from explorer.session.perform import perform
from explorer.session.session import Result, Session

_CHOSEN = "The engines above"
# A click on a finding opens it above.
_LISTEN = """listen(element, (action) => {
  sendAction(action);
  if (JSON.parse(action).type === "Choose") document.querySelector("#text textarea").focus();
})"""


def build(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row(equal_height=True):
        text = text_box(OPENING_TEXT, label="Text", lines=1, max_lines=8, scale=3, min_width=300, elem_id="text")
        pair = text_box(label="Second text", lines=1, max_lines=8, scale=2, min_width=200, visible=False)
        engines = engine_picker(scale=2, min_width=300, elem_id="engines")
    with gr.Row(elem_classes="switches"):
        kind = gr.Radio(get_args(Kind), value="Text", label="Input", show_label=False, container=False, elem_id="kind")
        max_length = gr.Textbox(label="Max. length", placeholder="none", max_lines=1, elem_id="max-length")
    with gr.Row(elem_classes="switches"):
        specials, ids = switch("Add special tokens", True), switch("Show ids", True)
        raw, escapes = raw_switch(), escapes_switch()
    chips = _build_typing_panel(page)
    causes = panel(elem_id="causes")
    page.build_job_panel("bisect", elem_id="bisect")
    details = panel(elem_id="details")
    unexplained = hidden()  # changes when a comparison needs explaining
    _build_load_options(page, tab)
    _build_hunt(page, fields, engines)

    form = fields.form_controls = {
        "text": text,
        "pair": pair,
        "engines": engines,
        "kind": kind,
        "max_length": max_length,
        "add_special_tokens": specials,
        "escapes": escapes,
    }
    fields.remember("compare", ids=ids, raw=raw)

    def draw(session: Session, result: Result[Comparison]) -> Updates:
        return {
            chips: chips_html(session, result),
            details: details_html(session, result, with_link=True),
        }

    def compare(session: Session, filled: str, with_ids: bool, is_raw: bool, *values: Any) -> Updates:
        try:
            if not session.has_set("form", filled):
                _edit_form(session, dict(zip(form, values, strict=True)))
            session.choose({"compare.ids": with_ids, "compare.raw": is_raw})
            check_offered(session.state.form.engines)  # a stored visit may be older than the owner's list
            result = comparing.compare_form(session)
        except ExplorerError as error:
            return {chips: failure_html(error), causes: "", details: ""}
        if pending := pending_html(result):
            return draw(session, result) | {causes: pending, unexplained: secrets.token_hex(4)}
        return draw(session, result) | {causes: causes_html(result, with_bisect=True)}

    def explain(session: Session) -> Updates | None:
        result = comparing.explain(session)
        return draw(session, result) | {causes: causes_html(result, with_bisect=True)} if result else None

    def show_fields(session: Session, chosen: Kind) -> Updates:
        return {text: gr.update(label=TEXT_LABELS[chosen]), pair: gr.update(visible=chosen == "Pair")}

    # The text's keystrokes go another way, which ends in `chips.submit`.
    choices = [control for control in (ids, raw, *form.values()) if control is not text]
    triggers = [tab.refresh, chips.submit, *changes(*choices)]
    inputs = [fields.filled, ids, raw, *form.values()]
    page.draw(triggers, compare, inputs, [chips, causes, details, unexplained], errors=chips)
    page.draw([unexplained.change], explain, outputs=[chips, causes, details], errors=causes)
    page.draw([kind.change], show_fields, [kind], [text, pair])
    engines.change(None, js="() => { setTimeout(nameEngineChips) }", **QUIET)


def _edit_form(session: Session, typed: dict[str, Any]) -> None:
    """Records the form's fields. The texts are kept even if another field is refused."""
    try:
        session.edit_form(**{name: value for name, value in typed.items() if name not in ("engines", "max_length")})
        max_length = read_number(typed["max_length"], argument("max_length"))
        session.edit_form(engines=tuple(check_offered(typed["engines"])), max_length=max_length)
    finally:
        session.save()


def _build_typing_panel(page: Page) -> gr.HTML:
    """Returns the panel that shows the chips of #text at each keystroke, and fires `.submit` at a pause."""

    def answer(request: dict[str, str]) -> str:
        try:
            session = page.sessions[request["key"]]
            with answering():
                if not session.has_set("form", request["filled"]):
                    session.edit_form(text=str(request["text"]))
                html = chips_html(session, comparing.compare_form(session))
        except Exception as error:
            html = failure_html(error)
        return without_surrogates(html)

    return panel(on_load=read_script("typing.js"), server_functions=[answer], elem_id="chips")


def _build_load_options(page: Page, tab: Tab) -> None:
    with gr.Accordion("Load options", open=False):
        switches = panel()
        other = text_box(label="Any other option", placeholder="name=value", max_lines=1, submit_btn="Set")

    def set_option(session: Session, shown: str, typed: str) -> str:
        perform(session, SetOption(shown, typed))
        return ""

    page.draw([tab.refresh], lambda session: options_html(session.state.current), outputs=[switches], errors=switches)
    page.act([other.submit], set_option, [other], [other])


def _build_hunt(page: Page, fields: Fields, engines: gr.Dropdown) -> None:
    about = muted("Tries thousands of awkward inputs, and shrinks each one on which the engines differ.")
    panel(view(heading("Will they agree on other texts?"), about))
    with gr.Row(elem_classes="centred"):
        preset = gr.Radio(
            [_CHOSEN, *PRESETS], value=_CHOSEN, label="Between", show_label=False, container=False, scale=4
        )
        start = gr.Button("Hunt for disagreements", variant="primary", size="md", scale=1, min_width=220)
    with gr.Accordion("Try my own documents too", open=False) as fold:
        documents = build_document_fields(page, fold.expand, "Documents", name="hunted")
    fields.remember("hunt", preset=preset, **documents.controls)
    page.build_job_panel("hunt", on_load=_LISTEN, elem_id="hunt")

    def search(session: Session, shown: str, choice: str, chosen: list[str], *reading: Any) -> None:
        comparing.start_hunt(session, shown, check_offered(PRESETS.get(choice, chosen)), Documents(*reading))

    page.act([start.click], search, [preset, engines, *documents.inputs])
