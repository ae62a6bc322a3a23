"""The Inspect tab: six questions about the tokenizer on the bench, a sub-tab each."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr
from markupsafe import Markup

from explorer.core.typed import unescape
from explorer.features.vocabulary import scripts
from explorer.page.controls import changes, choosing_panel, escapes_switch, panel, raw_switch, switch, text_box
from explorer.page.documents import build_document_fields
from explorer.page.fields import Fields
from explorer.page.page import Click, Page, Tab, Updates
from explorer.panels.inspect import (
    changes_html,
    findings_html,
    listing_html,
    scores_html,
    shared_tokens_html,
    splits_html,
    stages_html,
)
from explorer.render.markup import empty_html
from explorer.session import inspecting
from explorer.session.documents import Documents
from explorer.session.form import TEXT_LABELS, Form, Kind
from explorer.session.inspecting import ON_THE_BENCH, SUGGESTED, WITHOUT_EDITS, Query
from explorer.session.session import Session

_TRACED_TEXT = "Tokenizers split unpredictably: a naïve café,  <mask> and 🙂."
_CONVERSATION = "system: You answer briefly.\nuser: What is a token?"
_KINDS = ["Text", "Pair", "Conversation"]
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
    ("Unused in the corpus", "unused"),
]
_ORDERS = [("Best match, or id", ""), ("Most used", "count"), ("Longest", "length"), ("Text", "text")]
_ANY_SCRIPT = ("Any", "")
_NO_OTHER = ("Choose, or type a Hub name", "")
_LINED_UP_TEXT = "Unbelievably, the café in Zürich sold 12345 croissants. 東京 🙂"
_OF_THE_BENCH = [WITHOUT_EDITS, ON_THE_BENCH]
_PLOTS = [("Compression", "compression"), ("Document lengths", "lengths"), ("Rank and frequency", "ranks")]
_ALL = ("All", "")
_NOT_PARALLEL = ("They are not translations", "")


def build(page: Page, tab: Tab, fields: Fields) -> None:
    views: dict[str, Callable[..., None]] = {
        "Trace": _build_trace,
        "Vocabulary": _build_vocabulary,
        "Side by side": _build_side_by_side,
        "What changed?": _build_diff,
        "Measure": _build_measure,
        "Is it healthy?": lambda page, tab, fields: build_health(page, tab, elem_id="inspect-health"),
    }
    fields.build_sub_tabs("inspect", views, tab)


def _build_trace(page: Page, tab: Tab, fields: Fields) -> None:
    kind = gr.Radio(_KINDS, value="Text", label="Input", show_label=False, container=False, elem_id="trace-kind")
    with gr.Row():
        text = text_box(_TRACED_TEXT, label="Text", max_lines=8, elem_id="trace-text")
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


def _build_vocabulary(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row():
        text = text_box(label="Search", placeholder="Readable or raw text", max_lines=1, scale=2)
        show = gr.Dropdown(_SHOWN, value="", label="Show", filterable=False)
        script = gr.Dropdown([_ANY_SCRIPT], value="", label="Script", allow_custom_value=True)
        order = gr.Dropdown(_ORDERS, value="", label="Order", filterable=False)
    with gr.Accordion("Filter by id or length; count in my corpus", open=False) as fold:
        with gr.Row():
            ids = gr.Textbox("", label="Id", placeholder="50264, or 100-200", max_lines=1)
            lengths = gr.Textbox("", label="Length in characters", placeholder="3, 3-5 or 20-", max_lines=1)
        documents = build_document_fields(page, fold.expand, "Corpus", name="counted")
    status = panel()
    listing = choosing_panel(elem_id="vocabulary")
    query = {"text": text, "show": show, "script": script, "order": order, "ids": ids, "lengths": lengths}
    fields.remember("vocabulary", **query, **documents.controls)

    def search(session: Session, *values: Any) -> Markup:
        asked, corpus = Query(*values[: len(query)]), Documents(*values[len(query) :])
        return listing_html(inspecting.search_vocabulary(session, asked, corpus), 1)

    def turn(session: Session, click: Click) -> Markup:
        return listing_html(session.result(click.choice.result), int(click.choice.value))

    def offer_scripts(session: Session) -> Any:
        return gr.update(choices=[_ANY_SCRIPT, *scripts(session.tokenizer)])

    triggers = [tab.refresh, *changes(*query.values()), *documents.changed]
    inputs = [*query.values(), *documents.inputs]
    page.draw_slowly(triggers, search, inputs, [listing], status=status, label="Reading")
    page.respond_to([listing.submit], turn, outputs=[listing])
    page.draw([tab.refresh], offer_scripts, outputs=[script], errors=status)
    _build_overlap(page, tab)


def _build_overlap(page: Page, tab: Tab) -> None:
    other = gr.Dropdown([_NO_OTHER], value="", label="Compare with another vocabulary", allow_custom_value=True)
    status = panel()
    overlap = panel(elem_id="overlap")

    page.draw_slowly(
        [tab.refresh, other.change], shared_tokens_html, [other], [overlap], status=status, label="Comparing"
    )
    page.draw([tab.refresh], lambda session: gr.update(choices=[_NO_OTHER, *_pickable_names(session)]), outputs=[other])


def _build_side_by_side(page: Page, tab: Tab, fields: Fields) -> None:
    picker = _build_picker(page, tab, "lined-up")
    text = text_box(_LINED_UP_TEXT, label="Text", max_lines=8, elem_id="side-by-side-text")
    with gr.Row(elem_classes="switches"):
        raw = raw_switch()
        ids = switch("Show ids")
        escapes = escapes_switch()
    status = panel()
    rows = panel(elem_id="side-by-side")
    fields.remember("side_by_side", picked=picker, text=text, raw=raw, ids=ids, escapes=escapes)

    def draw(session: Session, names: list[str], typed: str, is_raw: bool, with_ids: bool, has_escapes: bool) -> Markup:
        return splits_html(session, names, unescape(typed) if has_escapes else typed, raw=is_raw, ids=with_ids)

    controls = [picker, text, raw, ids, escapes]
    page.draw_slowly([tab.refresh, *changes(*controls)], draw, controls, [rows], status=status, label="Loading")


def _build_diff(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row():
        old, new = (
            gr.Dropdown(
                _OF_THE_BENCH, value=value, label=f"{age}: from the shelf, or a Hub name", allow_custom_value=True
            )
            for age, value in (("Old", WITHOUT_EDITS), ("New", ON_THE_BENCH))
        )
    with gr.Accordion("Count the documents of mine that change", open=False) as fold:
        documents = build_document_fields(page, fold.expand, "Documents", name="diffed")
    status = panel()
    found = panel(elem_id="diff")
    fields.remember("diff", old=old, new=new, **documents.controls)

    def follow(session: Session) -> list[Any]:
        return [gr.update(choices=[*_OF_THE_BENCH, *_pickable_names(session)]) for _ in (old, new)]

    def draw(session: Session, before: str, after: str, *reading: Any) -> Markup:
        return changes_html(session, before, after, Documents(*reading))

    triggers = [tab.refresh, *changes(old, new), *documents.changed]
    page.draw([tab.refresh], follow, outputs=[old, new])
    page.draw_slowly(triggers, draw, [old, new, *documents.inputs], [found], status=status, label="Comparing")


def _build_measure(page: Page, tab: Tab, fields: Fields) -> None:
    picker = _build_picker(page, tab, "measured-tokenizers")
    with gr.Accordion("Measure on my own text, and not the built-in sample", open=False) as fold:
        documents = build_document_fields(page, fold.expand, "Corpora: each uploaded file is one", name="measured")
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
        result = inspecting.measure_picked(session, names, Documents(*reading), of)
        return (
            scores_html(result, plot, plotted_corpus, longest),
            gr.update(choices=[_ALL, *result.value.corpora]),
            gr.update(visible=plot == "lengths"),
        )

    def offer_references(session: Session, paths: list[str] | None, chosen: str) -> tuple[Any, str]:
        names = inspecting.corpora_of(Documents(paths))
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


def build_health(page: Page, tab: Tab, *, elem_id: str) -> None:
    status = panel()
    page.build_job_panel("repair")
    findings = panel(elem_id=elem_id)
    page.draw_slowly(
        [tab.refresh], partial(findings_html, chats=Documents()), outputs=[findings], status=status, label="Checking"
    )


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
