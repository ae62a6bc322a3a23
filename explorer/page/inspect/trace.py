"""How did this text become these tokens?"""

from typing import Any

import gradio as gr

from explorer.core.escapes import unescape
from explorer.features.trace.view import trace_html
from explorer.page.bench_view import python_html
from explorer.page.controls import switch, text_box
from explorer.page.page import Page, Tab, changes, panel
from explorer.render.markup import empty_html, join
from explorer.session.inspecting import INPUTS, explained, traced
from explorer.session.visits import Visit

_TEXT = "Tokenizers split unpredictably: a naïve café,  <mask> and 🙂."
_CONVERSATION = "system: You answer briefly.\nuser: What is a token?"


def build(page: Page, tab: Tab) -> None:
    mode = gr.Radio(list(INPUTS), value=INPUTS[0], label="Input", show_label=False, container=False)
    with gr.Row():
        text = text_box(_TEXT, label="Text", max_lines=8, elem_id="trace-text")
        pair = text_box("Why is that?", label="Second text", max_lines=8, visible=False)
        conversation = text_box(
            _CONVERSATION, label="Messages, as role: text or as JSON", lines=3, max_lines=12, visible=False
        )
    with gr.Row(elem_classes="switches"):
        specials = switch("Add special tokens", True)
        prompt = switch("Add the generation prompt", True, visible=False)
        raw = switch("Raw spelling (Ġ)")
        escapes = switch(r"Read escapes (\r, \u200b)")
    status = panel()
    stages = panel(elem_id="trace")

    def show_fields(visit: Visit, chosen: str) -> tuple[Any, ...]:
        is_chat = chosen == "Conversation"
        return (
            gr.update(visible=not is_chat),  # the text
            gr.update(visible=chosen == "Pair of texts"),  # the second text
            gr.update(visible=is_chat),  # the messages
            gr.update(visible=is_chat),  # the generation prompt
            not is_chat,  # whether to add special tokens
        )

    def draw(visit: Visit, chosen: str, first: str, second: str, messages: str, *switches: bool) -> str:
        with_specials, with_prompt, is_raw, has_escapes = switches
        if not (messages if chosen == "Conversation" else first):
            return empty_html("Type a text to follow it through each stage of the tokenizer.")
        texts = [unescape(typed) if has_escapes else typed for typed in (first, second, messages)]
        visit.memo["trace"] = traced(visit.tokenizer, chosen, texts, specials=with_specials, prompt=with_prompt)
        return last_trace_html(visit, is_raw)

    def explain(visit: Visit, index: str, is_raw: bool) -> str:
        visit.memo["word"] = visit.memo["trace"].result.words[int(index)]
        return last_trace_html(visit, is_raw)

    def last_trace_html(visit: Visit, is_raw: bool) -> str:
        answer = visit.memo["trace"]
        word, code = explained(answer, visit.memo.get("word"))
        return join([trace_html(answer.result, word, raw=is_raw, buttons=True), python_html(code)])

    controls = [mode, text, pair, conversation, specials, prompt, raw, escapes]
    page.listen([mode.change], show_fields, [mode], [text, pair, conversation, prompt, specials], status=panel())
    # The outcome and its errors share a panel: stages of an earlier text must not stand under an error.
    page.listen([tab.refresh, *changes(*controls)], draw, controls, [stages], status=stages)
    page.listen([stages.click], explain, [raw], [stages], status=status, action=True)
