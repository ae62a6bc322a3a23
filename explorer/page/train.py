"""The Train tab."""

from typing import Any

import gradio as gr

from explorer.features.train.sweep.work import DEFAULT_SIZES
from explorer.formats.styles import STYLE_ALIASES, STYLES
from explorer.page.controls import panel, text_box
from explorer.page.documents import document_fields
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab, Updates
from explorer.session import training
from explorer.session.documents import Documents
from explorer.session.session import Session
from explorer.session.training import EXTEND, LIKE, SettingsFields

_STYLE_CHOICES = [
    *((f"{alias}: {STYLES[name].description}", alias) for alias, name in STYLE_ALIASES.items()),
    *((f"{name}: {style.description}", name) for name, style in STYLES.items()),
    ("Like the one on the bench, with a new vocabulary", LIKE),
    ("Extend the one on the bench, keeping its ids", EXTEND),
]


def build(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row():
        with gr.Column(scale=6, min_width=320):
            documents = document_fields(page, tab.refresh, "Text to train on", name="corpus", has_sample=True)
        with gr.Column(scale=5, min_width=320):
            with gr.Row():
                style = gr.Dropdown(
                    _STYLE_CHOICES, value="bart", label="Style", filterable=False, scale=3, min_width=280
                )
                size = gr.Number(2000, label="Vocabulary size", precision=0, scale=1, min_width=130)
                new_tokens = gr.Number(500, label="New tokens", precision=0, scale=1, min_width=130, visible=False)
            with gr.Accordion("More settings", open=False):
                special = text_box(label="More special tokens", placeholder="<user> <assistant>", max_lines=1)
                with gr.Row():
                    frequency = gr.Number(1, label="Min. frequency", precision=0, min_width=130)
                    longest = gr.Textbox("", label="Longest token", placeholder="no limit", max_lines=1, min_width=130)
                    memory = gr.Textbox(
                        "", label="Memory budget", placeholder="such as 2GB", max_lines=1, min_width=130
                    )
            start = gr.Button("Train", variant="primary", size="md", elem_id="train")
            page.job_panel("train", elem_id="training")
            with gr.Row(elem_classes="centred") as sweeping:
                sizes = gr.Textbox(
                    " ".join(map(str, DEFAULT_SIZES)), label="Sizes to compare", max_lines=1, scale=3, min_width=200
                )
                compare_sizes = gr.Button("Compare sizes", size="md", scale=1, min_width=140)
    page.job_panel("sweep", elem_id="sweep")
    page.job_panel("size")
    report = panel(elem_id="report")

    settings = {
        "style": style,
        "size": size,
        "new_tokens": new_tokens,
        "special_tokens": special,
        "min_frequency": frequency,
        "max_token_length": longest,
        "max_memory": memory,
        "sizes": sizes,
    }
    fields.remember("train", **documents.controls, **settings)

    def form(values: tuple[Any, ...]) -> tuple[Documents, SettingsFields]:
        return Documents(*values[: len(documents.inputs)]), SettingsFields(*values[len(documents.inputs) :])

    def show_fields(session: Session, chosen_style: str) -> Updates:
        visible = dict.fromkeys([size, special, sweeping], chosen_style != EXTEND) | {
            new_tokens: chosen_style == EXTEND
        }
        return {control: gr.update(visible=is_visible) for control, is_visible in visible.items()}

    page.draw([tab.refresh, style.change], show_fields, [style], [size, special, sweeping, new_tokens])
    page.draw([tab.refresh], training.report_html, outputs=[report], errors=report)
    inputs = [*documents.inputs, *settings.values()]
    page.act(
        [start.click], lambda session, shown, *values: training.start_training(session, shown, *form(values)), inputs
    )
    page.act(
        [compare_sizes.click, sizes.submit],
        lambda session, shown, *values: training.start_sweep(session, shown, *form(values)),
        inputs,
    )
