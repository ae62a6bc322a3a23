"""The text, the engines and the template's variables, which are chosen once for all views."""

from typing import Any, get_args

import gradio as gr

from explorer.core import hosting
from explorer.core.wording import argument
from explorer.page.controls import QUIET, changes, commits, panel, read_script, switch, text_box
from explorer.page.fields import Fields, has_set_field
from explorer.page.page import Page, Updates
from explorer.panels.compare import chips_html, presets_html
from explorer.panels.parts import failure_html
from explorer.session import comparing
from explorer.session.engines import check_offered, listed_engines
from explorer.session.fields import answering, read_number, without_surrogates
from explorer.session.form import TEXT_LABELS, Form, Kind
from explorer.session.session import Session


def build(page: Page, fields: Fields, opening: Form) -> None:
    """Builds the fields. page.css shows each group in the views that use it."""
    with gr.Column(elem_id="text-fields"):
        text = text_box(opening.text, label="Text", lines=3, max_lines=10, autoscroll=False, elem_id="text")
        pair = text_box(label="Second text", lines=1, max_lines=8, visible=False, elem_id="pair")
        kind = gr.Radio(get_args(Kind), value="Text", label="Input", show_label=False, container=False, elem_id="kind")
        with gr.Row(elem_classes=["switches", "secondary"]):
            specials = switch("Add special tokens", True, elem_id="specials")
            max_length = gr.Textbox("", label="Max. length", placeholder="none", max_lines=1, elem_id="max-length")
        with gr.Row(elem_classes=["switches", "secondary"]):
            ids, raw, escapes = switch("Show ids", True), switch("Raw (Ġ)"), switch("Read escapes")
    with gr.Column(elem_id="engine-fields", elem_classes="secondary"):
        engines = _build_engine_picker(opening)
        panel(presets_html())
    refusal = panel(elem_id="refused")
    with gr.Column(elem_id="variable-fields", elem_classes="secondary"):
        about = "enable_thinking=false"
        variables = text_box(label="Template variables", placeholder=about, max_lines=5, elem_id="chat-variables")
        with gr.Row(elem_classes="switches"):
            length = gr.Textbox(
                "", label="Max. length in training", placeholder="none", max_lines=1, elem_id="chats-length"
            )
    typing = _build_typing_panel(page)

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
    fields.remember("chat", variables=variables)
    fields.remember("chats", commits(length), length=length)

    def store(session: Session, filled: str, *values: Any) -> str:
        typed = zip(form, values, strict=True)
        _edit_form(session, {name: value for name, value in typed if not has_set_field(session, name, filled)})
        return ""

    def show_fields(session: Session, chosen: Kind) -> Updates:
        return {text: gr.update(label=TEXT_LABELS[chosen]), pair: gr.update(visible=chosen == "Pair")}

    # The text's keystrokes go another way, which ends in `typing.submit`.
    triggers = [typing.submit, *changes(*(control for control in form.values() if control is not text))]
    page.draw(triggers, store, [fields.filled, *form.values()], [refusal], errors=refusal)
    page.draw([kind.change], show_fields, [kind], [text, pair])
    engines.change(None, js="() => { setTimeout(nameEngineChips) }", **QUIET)


def _build_engine_picker(opening: Form) -> gr.Dropdown:
    return gr.Dropdown(
        [engine.name for engine in listed_engines()],
        value=list(opening.engines),
        multiselect=True,
        allow_custom_value=True,  # `check_offered` judges them, in better words
        label="Engines" if hosting.is_hosted() else "Engines, or a release such as 4.44.2-fast",
        elem_classes="engines",
        elem_id="engines",
    )


def _edit_form(session: Session, typed: dict[str, Any]) -> None:
    """Records the form's fields. The texts are kept even if another field is refused."""
    try:
        session.edit_form(**{name: value for name, value in typed.items() if name not in ("engines", "max_length")})
        if "max_length" in typed:
            session.edit_form(max_length=read_number(typed["max_length"], argument("max_length")))
        if "engines" in typed:
            session.edit_form(engines=tuple(check_offered(typed["engines"])))
    finally:
        session.save()


def _build_typing_panel(page: Page) -> gr.HTML:
    """Returns the panel that records each keystroke, has Compare's chips follow it, and fires `.submit` at a pause."""

    def answer(request: dict[str, str]) -> str:
        try:
            session = page.sessions[request["key"]]
            with answering():
                if not session.has_set("form", request["filled"]):
                    session.edit_form(text=str(request["text"]))
                html = chips_html(session, comparing.compare_form(session)) if request["draws"] else ""
        except Exception as error:
            html = failure_html(error)
        return without_surrogates(html)

    return panel(on_load=read_script("typing.js"), server_functions=[answer], elem_id="typing")
