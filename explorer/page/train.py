"""The Train tab."""

from dataclasses import fields as fields_of
from typing import Any

import gradio as gr

from explorer.core import hosting
from explorer.features.train import NORMALIZERS
from explorer.features.train.sweep import DEFAULT_SIZES
from explorer.formats.styles import STYLE_ALIASES, STYLES
from explorer.page.controls import QUIET, Trigger, changes, hidden, panel, text_box
from explorer.page.documents import build_document_fields
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab, Updates
from explorer.panels.train import report_html, split_preview_html
from explorer.render.markup import heading, muted, view
from explorer.session import training
from explorer.session.documents import Documents
from explorer.session.fitting import find_source_model, start_fitting
from explorer.session.session import Session
from explorer.session.training import EXTEND, LIKE, PRUNE, SettingsFields, SplittingFields

_STYLE_CHOICES = [
    *((f"{alias}: {STYLES[name].description}", alias) for alias, name in STYLE_ALIASES.items()),
    *((f"{name}: {style.description}", name) for name, style in STYLES.items()),
    ("Like the one on the bench, with a new vocabulary", LIKE),
    ("Extend the one on the bench", EXTEND),
    ("Prune the one on the bench", PRUNE),
]
_AS_IT_IS = ("Default", "")
_LETTER_CASES = [_AS_IT_IS, ("Lower", "lower"), ("Keep", "keep")]
_PREVIEWED_LINE = "She didn't pay the €12,500 for Café №7… in 2024."
_BUTTONS = {EXTEND: "Extend", PRUNE: "Prune"}
_NARROW: dict[str, Any] = {"min_width": 130}


def build(page: Page, tab: Tab, fields: Fields) -> None:
    own: dict[str, Any] = {}
    with gr.Row():
        with gr.Column(scale=6, min_width=320):
            documents = build_document_fields(page, tab.refresh, "Text to train on", name="corpus", has_sample=True)
            with gr.Accordion("Held-out text", open=False):
                own["held_out"] = gr.File(
                    label="Held-out files, each measured apart", file_count="multiple", height=130
                )
        with gr.Column(scale=5, min_width=320):
            with gr.Row():
                style = own["style"] = gr.Dropdown(
                    _STYLE_CHOICES, value="bart", label="Style", filterable=False, scale=3, min_width=280
                )
                own["size"] = gr.Number(2000, label="Vocabulary size", precision=0, **_NARROW)
                own["new_tokens"] = gr.Number(500, label="New tokens", precision=0, visible=False, **_NARROW)
                own["kept_tokens"] = gr.Textbox(
                    "", label="Vocabulary size", placeholder="all used", max_lines=1, visible=False, **_NARROW
                )
            own["join_marks"] = gr.Checkbox(label="Join marks: keep vowel signs in their words", container=False)
            was_opened = hidden()  # outside the fold, which would show it
            with gr.Accordion("How text is split", open=False) as splitting:
                own |= _build_splitting_fields(page, style, own["join_marks"], was_opened, tab.refresh)
            splitting.expand(None, outputs=was_opened, js="() => 'yes'", **QUIET)
            with gr.Accordion("More settings", open=False) as learning:
                own |= _build_learning_fields()
            start = gr.Button("Train", variant="primary", size="md", elem_id="train")
            page.build_job_panel("train", elem_id="training")
            with gr.Row(elem_classes="centred") as sweeping:
                sizes = own["sizes"] = gr.Textbox(
                    " ".join(map(str, DEFAULT_SIZES)), label="Sizes to compare", max_lines=1, scale=3, min_width=200
                )
                own["baselines"] = text_box(
                    label="Baselines", placeholder="Hub names", max_lines=1, scale=2, min_width=120
                )
                compare_sizes = gr.Button("Compare sizes", size="md", scale=1, min_width=140)
    page.build_job_panel("sweep", elem_id="sweep")
    page.build_job_panel("size")
    report = panel(elem_id="report")
    if not hosting.is_hosted():
        _build_fitting(page, tab, fields)

    settings = {field.name: own[field.name] for field in fields_of(SettingsFields)}
    fields.remember("train", **documents.controls, **settings)

    def read_form(values: tuple[Any, ...]) -> tuple[Documents, SettingsFields]:
        return Documents(*values[: len(documents.inputs)]), SettingsFields(*values[len(documents.inputs) :])

    def visibility(chosen: str) -> dict[Any, bool]:
        return {
            **dict.fromkeys([own["size"], own["special_tokens"], splitting, sweeping], chosen not in (EXTEND, PRUNE)),
            **dict.fromkeys([own["new_tokens"], own["old_text"]], chosen == EXTEND),
            own["kept_tokens"]: chosen == PRUNE,
            **dict.fromkeys([own["join_marks"], learning], chosen != PRUNE),
        }

    def show_fields(session: Session, chosen: str) -> Updates:
        updates: Updates = {control: gr.update(visible=shows) for control, shows in visibility(chosen).items()}
        return updates | {start: _BUTTONS.get(chosen, "Train")}

    page.draw([tab.refresh, style.change], show_fields, [style], [*visibility(""), start])
    page.draw([tab.refresh], report_html, outputs=[report], errors=report)
    inputs = [*documents.inputs, *settings.values()]
    page.act(
        [start.click],
        lambda session, shown, *values: training.start_training(session, shown, *read_form(values)),
        inputs,
    )
    page.act(
        [compare_sizes.click, sizes.submit],
        lambda session, shown, *values: training.start_sweep(session, shown, *read_form(values)),
        inputs,
    )


def _build_fitting(page: Page, tab: Tab, fields: Fields) -> None:
    """Builds the fields that write a model, which show once the bench's tokenizer was made from a model's."""
    with gr.Column(visible=False, elem_id="fitting") as section:
        panel(
            view(
                heading("Fit the model to it"), muted("Writes the weights, the configs and the tokenizer to a folder.")
            )
        )
        with gr.Row():
            model = text_box(label="Model", max_lines=1, min_width=220)
            folder = text_box(label="Write it to", placeholder="my-model", max_lines=1, min_width=180)
            python = text_box(
                label="Python with PyTorch", placeholder="to run it, such as .venv", max_lines=1, min_width=180
            )
        with gr.Row(elem_classes="centred"):
            start = gr.Button("Fit the model", variant="primary", size="md", scale=0, min_width=160)
            overwrite = gr.Checkbox(label="Overwrite a model that is there", container=False)
    page.build_job_panel("fit", elem_id="fitted")
    fields.remember("fit", folder=folder, python=python)

    def offer(session: Session) -> Updates:
        source = find_source_model(session.state)
        return {section: gr.update(visible=bool(source)), model: gr.update(placeholder=source or "")}

    page.draw([tab.refresh], offer, outputs=[section, model])
    page.act([start.click], start_fitting, [model, folder, python, overwrite])


def _build_splitting_fields(
    page: Page, style: gr.Dropdown, join_marks: gr.Checkbox, was_opened: gr.Textbox, refresh: Trigger
) -> dict[str, Any]:
    """Returns the fields by name. Their preview starts a process, and so waits until the fold is opened."""
    with gr.Row():
        own = {
            "digits": gr.Textbox("", label="Digits in a token", placeholder="default", max_lines=1, **_NARROW),
            "letter_case": gr.Dropdown(_LETTER_CASES, label="Letter case", filterable=False, **_NARROW),
            "normalizer": gr.Dropdown([_AS_IT_IS, *NORMALIZERS], label="Normalizer", filterable=False, **_NARROW),
        }
    own["split_regex"] = text_box(label="Split regex", placeholder="default", max_lines=1)
    line = text_box(_PREVIEWED_LINE, label="A line to try it on", max_lines=3)
    status, preview = panel(), panel(elem_id="split-preview")

    def show_preview(session: Session, opened: str, text: str, *values: Any) -> str:
        return split_preview_html(session, text, SplittingFields(*values)) if opened else ""

    inputs = [was_opened, line, style, *own.values(), join_marks]
    page.draw_slowly([refresh, *changes(*inputs)], show_preview, inputs, [preview], status=status, label="Splitting")
    return own


def _build_learning_fields() -> dict[str, Any]:
    own: dict[str, Any] = {
        "special_tokens": text_box(label="More special tokens", placeholder="<user> <assistant>", max_lines=1),
        "old_text": text_box(label="Text in the old language", placeholder="English, if left empty", visible=False),
    }
    with gr.Row():
        own["min_frequency"] = gr.Number(1, label="Min. frequency", precision=0, **_NARROW)
        own["max_token_length"] = gr.Textbox("", label="Longest token", placeholder="no limit", max_lines=1, **_NARROW)
        own["max_memory"] = gr.Textbox("", label="Memory budget", placeholder="such as 2GB", max_lines=1, **_NARROW)
    own["weights"] = gr.Textbox(
        "", label="Weights", placeholder="each upload's share, in their order, such as 0.7 0.3", max_lines=1
    )
    return own
