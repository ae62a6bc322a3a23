"""The Compare tab."""

import secrets
from typing import Any, get_args

import gradio as gr

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.features.compare.result import Comparison
from explorer.page import hunt
from explorer.page.controls import (
    QUIET,
    changes,
    engine_picker,
    escapes_switch,
    hidden,
    panel,
    raw_switch,
    script,
    switch,
    text_box,
)
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab, Updates
from explorer.session import comparing
from explorer.session.actions import SetOption
from explorer.session.demos import OPENING_TEXT
from explorer.session.engines import offered
from explorer.session.form import TEXT_LABELS, Kind
from explorer.session.labels import answering
from explorer.session.numbers import whole_number
from explorer.session.perform import perform
from explorer.session.results import Result
from explorer.session.session import Session
from explorer.session.surrogates import without_surrogates
from explorer.session.views.bench import options_html
from explorer.session.views.parts import failure_html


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
    chips = _typing_panel(page)
    causes = panel(elem_id="causes")
    page.job_panel("bisect", elem_id="bisect")
    details = panel(elem_id="details")
    unexplained = hidden()  # changes when a comparison needs explaining
    _load_options(page, tab)
    hunt.build(page, fields, engines)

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

    def drawn(session: Session, result: Result[Comparison]) -> Updates:
        return {
            chips: comparing.chips_html(session, result),
            details: comparing.details_html(session, result, with_link=True),
        }

    def compare(session: Session, filled: str, with_ids: bool, is_raw: bool, *values: Any) -> Updates:
        try:
            if not session.has_set("form", filled):
                _edit_form(session, dict(zip(form, values, strict=True)))
            session.choose({"compare.ids": with_ids, "compare.raw": is_raw})
            offered(session.state.form.engines)  # a stored visit may be older than the owner's list
            result = comparing.compared(session)
        except ExplorerError as error:
            return {chips: failure_html(error), causes: "", details: ""}
        if pending := comparing.pending_html(result):
            return drawn(session, result) | {causes: pending, unexplained: secrets.token_hex(4)}
        return drawn(session, result) | {causes: comparing.causes_html(result, with_bisect=True)}

    def explain(session: Session) -> Updates | None:
        result = comparing.explained(session)
        return drawn(session, result) | {causes: comparing.causes_html(result, with_bisect=True)} if result else None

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
    """The texts are kept even if another field is refused."""
    try:
        session.edit_form(**{name: value for name, value in typed.items() if name not in ("engines", "max_length")})
        max_length = whole_number(typed["max_length"], argument("max_length"))
        session.edit_form(engines=tuple(offered(typed["engines"])), max_length=max_length)
    finally:
        session.save()


def _typing_panel(page: Page) -> gr.HTML:
    """Shows the chips of the box #text at each keystroke, and fires `.submit` when the typing pauses."""

    def answer(request: dict[str, str]) -> str:
        try:
            session = page.sessions[request["key"]]
            with answering():
                if not session.has_set("form", request["filled"]):
                    session.edit_form(text=str(request["text"]))
                html = comparing.chips_html(session, comparing.compared(session))
        except Exception as error:
            html = failure_html(error)
        return without_surrogates(html)

    return panel(on_load=script("typing.js"), server_functions=[answer], elem_id="chips")


def _load_options(page: Page, tab: Tab) -> None:
    with gr.Accordion("Load options", open=False):
        switches = panel()
        other = text_box(label="Any other option", placeholder="name=value", max_lines=1, submit_btn="Set")

    def set_option(session: Session, shown: str, typed: str) -> str:
        perform(session, SetOption(shown, typed))
        return ""

    page.draw([tab.refresh], lambda session: options_html(session.state.current), outputs=[switches], errors=switches)
    page.act([other.submit], set_option, [other], [other])
