"""The Inspect tab: five questions about the tokenizer on the bench, a sub-tab each."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import gradio as gr
from markupsafe import Markup

from explorer.features.vocabulary import scripts
from explorer.page.controls import changes, choosing_panel, panel, text_box
from explorer.page.fields import Fields
from explorer.page.page import Click, Page, Tab
from explorer.panels.inspect import changes_html, findings_html, listing_html, scores_html, splits_html, stages_html
from explorer.render.markup import empty_html
from explorer.session import inspecting
from explorer.session.documents import Documents
from explorer.session.inspecting import BEFORE, ON_THE_BENCH, SUGGESTED, WITHOUT_EDITS, Query
from explorer.session.session import Session

_SHOWN = [
    ("All tokens", ""),
    ("Plain", "plain"),
    ("Special", "special"),
    ("Added", "added"),
    ("Unknown", "unknown"),
    ("Single bytes", "byte"),
    ("Partial bytes", "partial"),
    ("Unreachable", "unreachable"),
    ("Under-trained in its model", "undertrained"),
    ("Unused in the data", "unused"),
]
_ORDERS = [("Best match, or id", ""), ("Most used", "count"), ("Longest", "length"), ("Text", "text")]
_ANY_SCRIPT = ("Any", "")
_OF_THE_BENCH = [BEFORE, WITHOUT_EDITS, ON_THE_BENCH]
_PLOTS = [("Compression", "compression"), ("Document lengths", "lengths"), ("Rank and frequency", "ranks")]
_ALL = ("All", "")
_NOT_PARALLEL = ("They are not translations", "")


def build(page: Page, tab: Tab, fields: Fields) -> None:
    views: dict[str, Callable[..., None]] = {
        "Health": _build_health,
        "Trace": _build_trace,
        "Vocabulary": _build_vocabulary,
        "Side by side": _build_side_by_side,
        "What changed?": _build_diff,
    }
    fields.build_sub_tabs("inspect", views, tab)


def _build_health(page: Page, tab: Tab, fields: Fields) -> None:
    status = panel()
    page.build_job_panel("repair")
    findings = panel(elem_id="health")
    page.draw_slowly([tab.refresh], findings_html, outputs=[findings], status=status, label="Checking")


def _build_trace(page: Page, tab: Tab, fields: Fields) -> None:
    stages = panel(elem_id="trace")

    def draw(session: Session) -> Markup:
        if not session.state.form.text:
            return empty_html("Type a text to follow it through each stage of the tokenizer.")
        given = replace(session.state.form, max_length=None).input()
        if given.messages:  # a chat template writes its own special tokens
            awaits_answer = given.messages[-1]["role"] != "assistant"
            given = replace(given, add_special_tokens=False, add_generation_prompt=awaits_answer)
        return stages_html(session, given)

    page.draw([tab.refresh], draw, outputs=[stages], errors=stages)


def _build_vocabulary(page: Page, tab: Tab, fields: Fields) -> None:
    narrow: dict[str, Any] = {"min_width": 110}
    with gr.Row():
        query = {
            "text": text_box(label="Search", placeholder="Readable or raw", max_lines=1, scale=2, min_width=150),
            "show": gr.Dropdown(_SHOWN, value="", label="Show", filterable=False, scale=2, min_width=150),
            "script": gr.Dropdown([_ANY_SCRIPT], value="", label="Script", allow_custom_value=True, **narrow),
            "order": gr.Dropdown(_ORDERS, value="", label="Order", filterable=False, scale=2, min_width=150),
            "ids": gr.Textbox("", label="Id", placeholder="100-200", max_lines=1, **narrow),
            "lengths": gr.Textbox("", label="Length", placeholder="3-5", max_lines=1, **narrow),
        }
    status = panel()
    listing = choosing_panel(elem_id="vocabulary")
    fields.remember("vocabulary", **query)

    def search(session: Session, *values: Any) -> Markup:
        return listing_html(inspecting.search_vocabulary(session, Query(*values), Documents.chosen(session.state)), 1)

    def turn(session: Session, click: Click) -> Markup:
        return listing_html(session.result(click.choice.result), int(click.choice.value))

    def offer_scripts(session: Session) -> Any:
        return gr.update(choices=[_ANY_SCRIPT, *scripts(session.tokenizer)])

    controls = list(query.values())
    page.draw_slowly([tab.refresh, *changes(*controls)], search, controls, [listing], status=status, label="Reading")
    page.respond_to([listing.submit], turn, outputs=[listing])
    page.draw([tab.refresh], offer_scripts, outputs=[query["script"]], errors=status)


def _build_side_by_side(page: Page, tab: Tab, fields: Fields) -> None:
    picker = _build_picker(page, tab, "lined-up")
    status, rows = panel(), panel(elem_id="side-by-side")
    measuring, figures = panel(), panel(elem_id="measure")
    with gr.Row():
        kind = gr.Dropdown(_PLOTS, value="compression", label="Plot", filterable=False)
        corpus = gr.Dropdown([_ALL], value="", label="Corpus", allow_custom_value=True)
        limit = gr.Number(512, label="Length limit", precision=0, visible=False)
        reference = gr.Dropdown(
            [_NOT_PARALLEL], value="", label="The files are translations of", allow_custom_value=True, visible=False
        )
    fields.remember("side_by_side", picked=picker)
    fields.remember("measure", plot=kind, limit=limit, reference=reference)

    def measure(session: Session, names: list[str], plot: str, plotted: str, longest: int | None, of: str) -> tuple:
        data = Documents.chosen(session.state).own
        result = inspecting.measure_picked(session, inspecting.pick(session, names)[0], data, of)
        corpora, files = result.value.corpora, list(inspecting.corpora_of(data))
        return (
            scores_html(result, data, plot, plotted, longest),
            gr.update(choices=[_ALL, *corpora], value=plotted if plotted in corpora else ""),
            gr.update(visible=plot == "lengths"),
            gr.update(choices=[_NOT_PARALLEL, *files], value=of if of in files else "", visible=len(files) > 1),
        )

    controls = [picker, kind, corpus, limit, reference]
    page.draw_slowly([tab.refresh, picker.change], splits_html, [picker], [rows], status=status, label="Loading")
    outputs = [figures, corpus, limit, reference]
    page.draw_slowly(
        [tab.refresh, *changes(*controls)], measure, controls, outputs, status=measuring, label="Measuring"
    )


def _build_diff(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row():
        old, new = (
            gr.Dropdown(
                _OF_THE_BENCH, value=value, label=f"{age}: from the shelf, or a Hub name", allow_custom_value=True
            )
            for age, value in (("Old", BEFORE), ("New", ON_THE_BENCH))
        )
    status = panel()
    found = panel(elem_id="diff")
    fields.remember("diff", old=old, new=new)

    def follow(session: Session) -> list[Any]:
        return [gr.update(choices=[*_OF_THE_BENCH, *_pickable_names(session)]) for _ in (old, new)]

    triggers = [tab.refresh, *changes(old, new)]
    page.draw([tab.refresh], follow, outputs=[old, new])
    page.draw_slowly(triggers, changes_html, [old, new], [found], status=status, label="Comparing")


def _pickable_names(session: Session) -> list[str]:
    return list(dict.fromkeys([*session.state.named, *SUGGESTED]))


def _build_picker(page: Page, tab: Tab, name: str) -> gr.Dropdown:
    """Returns a picker of tokenizers, which starts with the latest of the shelf and follows it."""
    picker = gr.Dropdown(
        [],
        value=[],
        multiselect=True,
        allow_custom_value=True,
        label="Tokenizers: pick from the shelf, or type a Hub name and press Enter",
        elem_id=name,
    )

    def follow(session: Session, names: list[str]) -> Any:
        return gr.update(choices=_pickable_names(session), value=inspecting.update_picks(session, name, names))

    page.draw([tab.refresh], follow, [picker], [picker])
    return picker
