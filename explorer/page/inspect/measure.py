"""Which tokenizer is better for which text?"""

from typing import Any

import gradio as gr

from explorer.features.measure.view import measurement_html
from explorer.page.bench_view import python_html
from explorer.page.controls import column_box, corpus_upload
from explorer.page.inspect.controls import csv_button, tokenizer_picker
from explorer.page.page import Page, Tab, changes, panel
from explorer.render.markup import join
from explorer.session.inspecting import measured, plotted, uploaded_corpora
from explorer.session.visits import Visit

_PLOTS = [("Compression", "compression"), ("Document lengths", "lengths"), ("Rank and frequency", "ranks")]
_ALL = ("All", "")
_NOT_PARALLEL = ("They are not translations", "")


def build(page: Page, tab: Tab) -> None:
    picker = tokenizer_picker(page, tab, "measured-tokenizers")
    with gr.Accordion("Measure on my own text, and not the built-in sample", open=False):
        files = corpus_upload("A corpus to a file: text, CSV, JSON Lines or Parquet", elem_id="measured-files")
        with gr.Row():
            column = column_box()
            reference = gr.Dropdown(
                [_NOT_PARALLEL], value="", label="The files are translations of", allow_custom_value=True
            )
    with gr.Row():
        kind = gr.Radio(_PLOTS, value="compression", label="Plot", scale=3, min_width=300)
        corpus = gr.Dropdown([_ALL], value="", label="Corpus", allow_custom_value=True, min_width=130)
        limit = gr.Number(512, label="Length limit", precision=0, visible=False, min_width=130)
    status = panel()
    figures = panel(elem_id="measure")
    download = csv_button(page, "measurement", status)

    def draw(visit: Visit, plot: str, plotted_corpus: str, length_limit: int | None, *question: Any) -> tuple[Any, ...]:
        answer = measured(visit, *question)
        visit.memo["measurement"] = answer.result
        figure, code = plotted(answer, plot, plotted_corpus, length_limit)
        return (
            join([measurement_html(answer.result, figure), python_html(code)]),
            gr.update(visible=True),
            gr.update(choices=[_ALL, *answer.result.corpora]),
            gr.update(visible=plot == "lengths"),
        )

    def offer_references(visit: Visit, paths: list[str] | None) -> tuple[Any, str]:
        return gr.update(choices=[_NOT_PARALLEL, *uploaded_corpora(paths)], value=""), ""

    changing = (kind, corpus, limit, picker, files, reference)
    page.task(
        [tab.refresh, column.submit, column.blur, *changes(*changing)],
        draw,
        [kind, corpus, limit, picker, files, column, reference],
        [figures, download, corpus, limit],
        status=status,
        label="Measuring",
    )
    page.listen([files.change], offer_references, [files], [reference, corpus], status=panel())
