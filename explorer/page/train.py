"""The Train tab."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gradio as gr

from explorer.core import hosting
from explorer.features.train import NORMALIZERS
from explorer.features.train.sweep import DEFAULT_SIZES
from explorer.formats.styles import STYLE_ALIASES, STYLES
from explorer.page.controls import QUIET, Trigger, changes, hidden, panel, text_box
from explorer.page.fields import Fields
from explorer.page.page import Click, Page, Tab, Updates
from explorer.panels.train import report_html, split_preview_html
from explorer.render.markup import heading, muted, view
from explorer.session import training
from explorer.session.documents import DATA, Documents
from explorer.session.fitting import find_source_model, start_fitting
from explorer.session.session import Session
from explorer.session.training import EXTEND, LIKE, NEW, PRUNE, SettingsFields, SplittingFields

_STYLE_CHOICES = [
    *((f"{alias}: {STYLES[name].description}", alias) for alias, name in STYLE_ALIASES.items()),
    *((f"{name}: {style.description}", name) for name, style in STYLES.items()),
]
_MODES = [("New", NEW), ("Retrain", LIKE), ("Extend", EXTEND), ("Prune", PRUNE)]
_MEANINGS = {
    NEW: "A new tokenizer, from nothing.",
    LIKE: "The current tokenizer, with a new vocabulary.",
    EXTEND: "The current tokenizer with more tokens. Its ids stay.",
    PRUNE: "The current tokenizer, without the tokens that the data needs least.",
}
_AS_IT_IS = ("Default", "")
_LETTER_CASES = [_AS_IT_IS, ("Lower", "lower"), ("Keep", "keep")]
_PREVIEWED_LINE = "She didn't pay the €12,500 for Café №7… in 2024."
_BUTTONS = {EXTEND: "Extend", PRUNE: "Prune"}
_NARROW: dict[str, Any] = {"min_width": 130}


def build(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row(elem_classes="switches"):
        mode = gr.Radio(_MODES, value=NEW, label="What to make", show_label=False, container=False, elem_id="mode")
        meaning = panel(view(muted(_MEANINGS[NEW])))
    with gr.Row(elem_id="train-fields"):
        style = gr.Dropdown(_STYLE_CHOICES, value="bart", label="Style", filterable=False, scale=3, min_width=260)
        own: dict[str, Any] = {
            "style": style,
            "size": gr.Number(2000, label="Vocabulary size", precision=0, **_NARROW),
            "new_tokens": gr.Number(500, label="New tokens", precision=0, visible=False, **_NARROW),
            "kept_tokens": gr.Textbox(
                "", label="Vocabulary size", placeholder="all used", max_lines=1, visible=False, **_NARROW
            ),
        }
        start = gr.Button("Train", variant="primary", size="md", scale=0, min_width=110, elem_id="train")
        compare_sizes = gr.Button("Compare sizes", size="md", scale=0, min_width=140)
    was_opened = hidden()  # outside the fold, which would show it
    with gr.Accordion("More settings", open=False) as settings:
        with gr.Column() as learning:
            own |= _build_learning_fields()
        with gr.Column() as splitting:
            own |= _build_splitting_fields(page, [mode, style], own["join_marks"], was_opened, tab.refresh)
        own["held_out"] = gr.File(label="Held-out files, each measured apart", file_count="multiple", height=110)
    settings.expand(None, outputs=was_opened, js="() => 'yes'", **QUIET)
    page.build_job_panel("train", elem_id="training")
    page.build_job_panel("sweep", elem_id="sweep")
    page.build_job_panel("size")
    report = panel(elem_id="report")
    if not hosting.is_hosted():
        _build_fitting(page, tab, fields)
    fields.remember("train", mode=mode, **own)

    def visibility(chosen: str) -> dict[Any, bool]:
        of_new_ones = [own[name] for name in ("size", "special_tokens", "sizes", "baselines")]
        return {
            style: chosen == NEW,
            **dict.fromkeys([*of_new_ones, splitting, compare_sizes], chosen in (NEW, LIKE)),
            **dict.fromkeys([own["new_tokens"], own["old_text"]], chosen == EXTEND),
            own["kept_tokens"]: chosen == PRUNE,
            learning: chosen != PRUNE,
        }

    def show_fields(session: Session, chosen: str) -> Updates:
        updates: Updates = {control: gr.update(visible=shows) for control, shows in visibility(chosen).items()}
        return updates | {start: _BUTTONS.get(chosen, "Train"), meaning: view(muted(_MEANINGS[chosen]))}

    def begin(starting: Callable[..., object], session: Session, click: Click) -> None:
        chosen: dict[str, Any] = {name: session.state.choices.get(f"train.{name}") for name in (*own, "mode")}
        chosen["style"] = _style_of(chosen.pop("mode"), chosen["style"])
        starting(session, click.shown, Documents.chosen(session.state), SettingsFields(**chosen))

    page.draw([tab.refresh, mode.change], show_fields, [mode], [*visibility(""), start, meaning])
    page.draw([tab.refresh], report_html, outputs=[report], errors=report)
    fields.act([start.click], partial(begin, training.start_training), DATA, "train")
    fields.act([compare_sizes.click, own["sizes"].submit], partial(begin, training.start_sweep), DATA, "train")


def _style_of(mode: str, style: str) -> str:
    return style if mode == NEW else mode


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

    def begin(session: Session, click: Click, *typed: Any) -> None:
        start_fitting(session, click.shown, *typed)

    fields.act([start.click], begin, DATA, inputs=[model, folder, python, overwrite])


def _build_splitting_fields(
    page: Page, kind: list[Any], join_marks: gr.Checkbox, was_opened: gr.Textbox, refresh: Trigger
) -> dict[str, Any]:
    """Returns the fields by name. Their preview starts a process, and so waits until the fold is opened."""
    with gr.Row():
        own = {
            "digits": gr.Textbox("", label="Digits in a token", placeholder="default", max_lines=1, **_NARROW),
            "letter_case": gr.Dropdown(_LETTER_CASES, label="Letter case", filterable=False, **_NARROW),
            "normalizer": gr.Dropdown([_AS_IT_IS, *NORMALIZERS], label="Normalizer", filterable=False, **_NARROW),
        }
        own["split_regex"] = text_box(label="Split regex", placeholder="default", max_lines=1, **_NARROW)
    line = text_box(_PREVIEWED_LINE, label="A line to try it on", max_lines=3)
    status, preview = panel(), panel(elem_id="split-preview")

    def show_preview(session: Session, opened: str, text: str, mode: str, style: str, *values: Any) -> str:
        return split_preview_html(session, text, SplittingFields(_style_of(mode, style), *values)) if opened else ""

    inputs = [was_opened, line, *kind, *own.values(), join_marks]
    page.draw_slowly([refresh, *changes(*inputs)], show_preview, inputs, [preview], status=status, label="Splitting")
    return own


def _build_learning_fields() -> dict[str, Any]:
    line: dict[str, Any] = {"max_lines": 1, **_NARROW}
    with gr.Row():
        own: dict[str, Any] = {
            "special_tokens": text_box(label="More special tokens", placeholder="<user> <assistant>", **line),
            "sizes": gr.Textbox(" ".join(map(str, DEFAULT_SIZES)), label="Sizes to compare", **line),
            "baselines": text_box(label="Baselines", placeholder="Hub names", **line),
            "old_text": text_box(label="Text in the old language", placeholder="English, if left empty", visible=False),
        }
    with gr.Row():
        own["min_frequency"] = gr.Number(1, label="Min. frequency", precision=0, **_NARROW)
        own["max_token_length"] = gr.Textbox("", label="Longest token", placeholder="no limit", **line)
        own["max_memory"] = gr.Textbox("", label="Memory budget", placeholder="such as 2GB", **line)
        own["weights"] = gr.Textbox("", label="Weights", placeholder="of the uploads: 0.7 0.3", **line)
    own["join_marks"] = gr.Checkbox(label="Join marks: keep vowel signs in their words", container=False)
    return own
