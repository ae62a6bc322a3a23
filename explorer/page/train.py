"""The Train tab."""

from typing import Any

import gradio as gr

from explorer.core import hosting
from explorer.features.train.sweep.view import sweep_html
from explorer.features.train.sweep.work import DEFAULT_SIZES
from explorer.features.train.view import trained_html
from explorer.formats.styles import STYLE_ALIASES, STYLES
from explorer.page.bench_view import python_html
from explorer.page.controls import corpus_upload, text_box
from explorer.page.page import QUIET, Page, Tab, Updates, changes, panel
from explorer.render.markup import join
from explorer.session import training
from explorer.session.training import BUILT_IN, EXTEND, FILES, HUB, LIKE, PASTED, PATH, CorpusFields, SettingsFields
from explorer.session.visits import Visit
from explorer.sources.corpora.reading import DOCUMENTS

_STYLE_CHOICES = [
    *((f"{alias}: {STYLES[name].description}", alias) for alias, name in STYLE_ALIASES.items()),
    *((f"{name}: {style.description}", name) for name, style in STYLES.items()),
    ("Like the one on the bench, with a new vocabulary", LIKE),
    ("Extend the one on the bench, keeping its ids", EXTEND),
]


def build(page: Page, tab: Tab) -> None:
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
                    encoding = gr.Textbox("utf-8", label="Encoding", max_lines=1, min_width=130)
                sizes = gr.Textbox(" ".join(map(str, DEFAULT_SIZES)), label="Sizes to compare", max_lines=1)
            with gr.Row():
                start = gr.Button("Train", variant="primary", size="md", min_width=140, elem_id="train")
                compare_sizes = gr.Button("Compare sizes", size="md", min_width=140)
            status, sweeping = panel(elem_id="training"), panel()
    report = panel(elem_id="report")
    curve = panel(elem_id="sweep")

    source_fields = [kind, uploads, pasted, dataset, subset, split, path, column, encoding, document]
    fields = [*source_fields, style, size, new_tokens, special, frequency, longest, memory, sizes]
    by_source = {FILES: uploads, PASTED: pasted, HUB: hub, PATH: path}

    def form(values: tuple[Any, ...]) -> tuple[CorpusFields, SettingsFields]:
        return CorpusFields(*values[: len(source_fields)]), SettingsFields(*values[len(source_fields) :])

    def show_source(visit: Visit, chosen: str) -> Updates:
        shown: Updates = {control: gr.update(visible=name == chosen) for name, control in by_source.items()}
        return shown | {column: None}

    def show_size(visit: Visit, chosen: str) -> Updates:
        extending = chosen == EXTEND
        shown: Updates = {control: gr.update(visible=not extending) for control in (size, special, compare_sizes)}
        return shown | {new_tokens: gr.update(visible=extending)}

    def show_preview(visit: Visit, *values: Any) -> tuple[str, dict[str, Any]]:
        source = CorpusFields(*values)
        first_documents, columns = training.preview(source)
        return first_documents, gr.update(choices=columns, visible=len(columns) > 1 or bool(source.column))

    def train(visit: Visit, *values: Any) -> str:
        training.run_training(visit, *form(values))
        return draw_report(visit)

    def draw_report(visit: Visit) -> str:
        tokenizer, parts = visit.tokenizer, []
        if tokenizer.report:
            parts.append(trained_html(tokenizer.name, tokenizer.report))
        if code := training.code_for_bench(visit):
            parts.append(python_html(code))
        return join(parts)

    def sweep(visit: Visit, *values: Any) -> str:
        result, code = training.run_sweep(visit, *form(values))
        return join([sweep_html(result, buttons=True), python_html(code)])

    def put_on_bench(visit: Visit, chosen: str) -> None:
        visit.put(visit.memo["sweep"].tokenizer(int(chosen)))

    typed = []
    for box in (dataset, subset, split, path, encoding):
        typed += [box.submit, box.blur]
    page.listen([kind.change], show_source, [kind], [*by_source.values(), column], status=reading)
    page.listen([uploads.change, dataset.change, path.change], lambda _: {column: None}, [], [column], status=reading)
    page.listen([style.change], show_size, [style], [size, special, compare_sizes, new_tokens], status=status)
    page.listen([tab.refresh], draw_report, outputs=[report], status=panel())
    page.task(
        [tab.refresh, *changes(kind, uploads, pasted, column, document), *typed],
        show_preview,
        source_fields,
        [preview, column],
        status=reading,
        label="Reading",
    )
    gr.on(changes(kind, uploads, pasted, column), None, outputs=status, js="() => ''", **QUIET)  # clears an error
    page.task([start.click], train, fields, [report], status=status, label="Training", heavy=True)
    page.task([compare_sizes.click], sweep, fields, [curve], status=sweeping, label="Training", heavy=True)
    page.task([curve.click], put_on_bench, status=sweeping, action=True)
