"""Which tokenizer is better for which text?"""

from typing import Any

import gradio as gr

from explorer.features.measure.view import measurement_html
from explorer.page.controls import changes, panel
from explorer.page.documents import document_fields
from explorer.page.fields import Fields
from explorer.page.inspect.controls import table_html, tokenizer_picker
from explorer.page.page import Page, Tab
from explorer.session.documents import Documents
from explorer.session.inspecting import corpora_of, measured, plotted
from explorer.session.session import Session

_PLOTS = [("Compression", "compression"), ("Document lengths", "lengths"), ("Rank and frequency", "ranks")]
_ALL = ("All", "")
_NOT_PARALLEL = ("They are not translations", "")


def build(page: Page, tab: Tab, fields: Fields) -> None:
    picker = tokenizer_picker(page, tab, "measured-tokenizers")
    with gr.Accordion("Measure on my own text, and not the built-in sample", open=False) as fold:
        documents = document_fields(page, fold.expand, "Corpora: each uploaded file is one", name="measured")
        reference = gr.Dropdown(
            [_NOT_PARALLEL], value="", label="The files are translations of", allow_custom_value=True
        )
    with gr.Row():
        kind = gr.Radio(_PLOTS, value="compression", label="Plot", scale=3, min_width=300)
        corpus = gr.Dropdown([_ALL], value="", label="Corpus", allow_custom_value=True, min_width=130)
        limit = gr.Number(512, label="Length limit", precision=0, visible=False, min_width=130)
    status = panel()
    figures = panel(elem_id="measure")
    files = documents.controls["uploads"]
    fields.remember("measure", picked=picker, plot=kind, limit=limit, reference=reference, **documents.controls)

    def draw(
        session: Session, plot: str, plotted_corpus: str, longest: int | None, names: list[str], of: str, *reading: Any
    ) -> tuple[Any, ...]:
        item = session.state.current
        answer = measured(session, names, Documents(*reading), of)
        figure, code = plotted(answer, plot, plotted_corpus, longest)
        return (
            table_html(session.keep("measure", answer, item), measurement_html(answer.result, figure), code=code),
            gr.update(choices=[_ALL, *answer.result.corpora]),
            gr.update(visible=plot == "lengths"),
        )

    def offer_references(session: Session, paths: list[str] | None, chosen: str) -> tuple[Any, str]:
        names = corpora_of(Documents(paths))
        return gr.update(choices=[_NOT_PARALLEL, *names], value=chosen if chosen in names else ""), ""

    controls = [kind, corpus, limit, picker, reference]
    page.draw_slowly(
        [tab.refresh, *changes(*controls), *documents.changed],
        draw,
        [*controls, *documents.inputs],
        [figures, corpus, limit],
        status=status,
        label="Measuring",
    )
    page.draw([files.change], offer_references, [files, reference], [reference, corpus])
