"""How did this text become these tokens?"""

from dataclasses import replace
from typing import Any

import gradio as gr
from markupsafe import Markup

from explorer.page.controls import changes, escapes_switch, panel, raw_switch, switch, text_box
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab, Updates
from explorer.render.markup import empty_html
from explorer.session.form import TEXT_LABELS, Form, Kind
from explorer.session.session import Session
from explorer.session.tracing import stages_html

_TEXT = "Tokenizers split unpredictably: a naïve café,  <mask> and 🙂."
_CONVERSATION = "system: You answer briefly.\nuser: What is a token?"
_KINDS = ["Text", "Pair", "Conversation"]


def build(page: Page, tab: Tab, fields: Fields) -> None:
    kind = gr.Radio(_KINDS, value="Text", label="Input", show_label=False, container=False, elem_id="trace-kind")
    with gr.Row():
        text = text_box(_TEXT, label="Text", max_lines=8, elem_id="trace-text")
        pair = text_box("Why is that?", label="Second text", max_lines=8, visible=False)
        messages = text_box(_CONVERSATION, label=TEXT_LABELS["Conversation"], lines=3, max_lines=12, visible=False)
    with gr.Row(elem_classes="switches"):
        specials = switch("Add special tokens", True)
        prompt = switch("Add the generation prompt", True, visible=False)
        raw = raw_switch()
        escapes = escapes_switch()
    stages = panel(elem_id="trace")
    controls: dict[str, Any] = {"kind": kind, "text": text, "pair": pair, "messages": messages}
    controls |= {"specials": specials, "prompt": prompt, "raw": raw, "escapes": escapes}
    fields.remember("trace", **controls)

    def show_fields(session: Session, chosen: Kind) -> Updates:
        is_chat = chosen == "Conversation"
        visible = {text: not is_chat, pair: chosen == "Pair", messages: is_chat, prompt: is_chat}
        return {control: gr.update(visible=is_visible) for control, is_visible in visible.items()}

    def draw(session: Session, chosen: Kind, first: str, second: str, conversation: str, *switches: bool) -> Markup:
        with_specials, with_prompt, is_raw, has_escapes = switches
        is_chat = chosen == "Conversation"
        typed = conversation if is_chat else first
        if not typed:
            return empty_html("Type a text to follow it through each stage of the tokenizer.")
        given = Form(typed, has_escapes, kind=chosen, pair=second).input()
        given = replace(given, add_special_tokens=with_specials, add_generation_prompt=is_chat and with_prompt)
        return stages_html(session, given, raw=is_raw)

    page.draw([tab.refresh, kind.change], show_fields, [kind], [text, pair, messages, prompt])
    # A chat template writes its own special tokens.
    page.draw([kind.input], lambda _, chosen: chosen != "Conversation", [kind], [specials])
    page.draw([tab.refresh, *changes(*controls.values())], draw, list(controls.values()), [stages], errors=stages)
