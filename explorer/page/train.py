"""The Train tab."""

from typing import Any

import gradio as gr

from explorer.core import hosting
from explorer.features.train.sweep.work import DEFAULT_SIZES
from explorer.formats.styles import STYLE_ALIASES, STYLES
from explorer.page.controls import changes, commits, corpus_upload, encoding_box, panel, text_box
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab, Updates
from explorer.session import training
from explorer.session.session import Session
from explorer.session.training import BUILT_IN, EXTEND, FILES, HUB, LIKE, PASTED, PATH, CorpusFields, SettingsFields
from explorer.sources.corpora.reading import DOCUMENTS

_STYLE_CHOICES = [
    *((f"{alias}: {STYLES[name].description}", alias) for alias, name in STYLE_ALIASES.items()),
    *((f"{name}: {style.description}", name) for name, style in STYLES.items()),
    ("Like the one on the bench, with a new vocabulary", LIKE),
    ("Extend the one on the bench, keeping its ids", EXTEND),
]


def build(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row():
        with gr.Column(scale=6, min_width=320):
            sources = [source for source in training.SOURCES if source != PATH or not hosting.is_hosted()]
            kind = gr.Radio(sources, value=BUILT_IN, label="Text to train on", elem_id="source")
            uploads = corpus_upload(visible=False, elem_id="corpus")
            pasted = text_box(label="Your text, a document a line", lines=4, max_lines=4, visible=False)
            with gr.Row(visible=False) as hub:
                dataset = text_box(label="Data set", placeholder="owner/name", max_lines=1, scale=2, min_width=200)
                subset = text_box(label="Subset", max_lines=1, min_width=90)
                split = text_box("train", label="Split", max_lines=1, min_width=90)
            path = text_box(label="A file, a folder or a pattern on this machine", max_lines=1, visible=False)
            column = gr.Dropdown([], label="Text column", allow_custom_value=True, visible=False)
            reading = panel()
            preview = panel(elem_id="preview")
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
                with gr.Row():
                    document = gr.Dropdown(DOCUMENTS, label="A document is a", filterable=False, min_width=130)
                    encoding = encoding_box()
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

    source = {
        "kind": kind,
        "uploads": uploads,
        "pasted": pasted,
        "dataset": dataset,
        "subset": subset,
        "split": split,
        "path": path,
        "column": column,
        "encoding": encoding,
        "document": document,
    }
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
    fields.remember("train", **source, **settings)
    by_source = {FILES: uploads, PASTED: pasted, HUB: hub, PATH: path}

    def form(values: tuple[Any, ...]) -> tuple[CorpusFields, SettingsFields]:
        return CorpusFields(*values[: len(source)]), SettingsFields(*values[len(source) :])

    def show_fields(session: Session, chosen_source: str, chosen_style: str) -> Updates:
        visible: dict[Any, bool] = {control: name == chosen_source for name, control in by_source.items()}
        visible |= dict.fromkeys([size, special, sweeping], chosen_style != EXTEND)
        visible[new_tokens] = chosen_style == EXTEND
        return {control: gr.update(visible=is_visible) for control, is_visible in visible.items()}

    def show_preview(session: Session, *values: Any) -> tuple[str, dict[str, Any]]:
        given = CorpusFields(*values)
        first_documents, columns = training.preview(given)
        return first_documents, gr.update(choices=columns, visible=len(columns) > 1 or bool(given.column))

    switched = [*by_source.values(), size, special, sweeping, new_tokens]
    page.draw([tab.refresh, *changes(kind, style)], show_fields, [kind, style], switched)
    # Only what the person does: a restored form keeps its column.
    page.draw(
        [kind.input, uploads.upload, uploads.clear, dataset.input, path.input], lambda _: {column: None}, [], [column]
    )
    page.draw([tab.refresh], training.report_html, outputs=[report], errors=report)
    page.draw_slowly(
        [
            tab.refresh,
            *changes(kind, uploads, pasted, column, document),
            *commits(dataset, subset, split, path, encoding),
        ],
        show_preview,
        list(source.values()),
        [preview, column],
        status=reading,
        label="Reading",
    )
    inputs = [*source.values(), *settings.values()]
    page.act(
        [start.click], lambda session, shown, *values: training.start_training(session, shown, *form(values)), inputs
    )
    page.act(
        [compare_sizes.click, sizes.submit],
        lambda session, shown, *values: training.start_sweep(session, shown, *form(values)),
        inputs,
    )
