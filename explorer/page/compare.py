"""The Compare tab."""

import time

import gradio as gr

from explorer.core.errors import ExplorerError
from explorer.core.options import parse_option
from explorer.core.progress import Step
from explorer.features.compare.result import Comparison
from explorer.features.compare.view import causes_part, details_part
from explorer.page import hunt
from explorer.page.bench_view import busy_html, options_html, python_html, share_html
from explorer.page.compare_form import CompareForm
from explorer.page.controls import engine_picker, switch, text_box
from explorer.page.page import Page, Tab, Updates, changes, hidden, panel
from explorer.render.encodings import Look
from explorer.render.markup import error_html, folded, join, view
from explorer.session import comparing
from explorer.session.demos import OPENING_TEXT
from explorer.session.edits import act
from explorer.session.links import link_to
from explorer.session.visits import Visit


def build(page: Page, tab: Tab) -> CompareForm:
    with gr.Row(equal_height=True):
        text = text_box(OPENING_TEXT, label="Text", lines=1, max_lines=8, scale=3, min_width=300, elem_id="text")
        engines = engine_picker(scale=2, min_width=300, elem_id="engines")
    with gr.Row(elem_classes="switches"):
        specials, ids = switch("Add special tokens", True), switch("Show ids", True)
        raw, escapes = switch("Raw spelling (Ġ)"), switch(r"Read escapes (\r, \u200b)")
    chips = page.typing_panel(comparing.chips_for, elem_id="chips")
    causes = panel(elem_id="causes")
    details = panel(elem_id="details")
    unexplained = hidden()  # changes when a comparison needs explaining
    form = CompareForm(text, escapes, engines, specials, hidden())
    _load_options(page, tab)
    hunt.build(page, tab, form)

    def drawn(visit: Visit, result: Comparison) -> Updates:
        more = [
            folded("Ids and decoded text", details_part(result)),
            python_html(result.snippet),
            share_html(link_to(result)),
        ]
        return {chips: comparing.chips_html(visit, result), details: view(join(more))}

    def compare_text(
        visit: Visit, typed: str, escaped: bool, names: list[str], add: bool, with_ids: bool, as_raw: bool
    ) -> Updates:
        visit.memo["choices"] = comparing.Choices(escaped, names, add, Look(as_raw, with_ids, visit.width))
        try:
            result = comparing.compare_now(visit, typed)
        except ExplorerError as error:
            return {chips: error_html(str(error)), causes: "", details: ""}
        updates = drawn(visit, result) | {causes: ""}
        if pending := comparing.pending_step(result):
            updates[causes] = busy_html(Step(pending), cancellable=False)
            updates[unexplained] = str(time.time())
        return updates

    def explain(visit: Visit) -> Updates:
        explained = comparing.explained(visit)
        if explained is None:
            return {causes: gr.skip()}
        result, found = explained
        return drawn(visit, result) | {causes: causes_part(found, buttons=True)}

    def apply(visit: Visit, index: str) -> Updates | None:
        changed = comparing.apply_fix(visit, int(index))
        return form.filled(*changed) if changed else None

    choices = [escapes, engines, specials, ids, raw]
    triggers = [tab.refresh, chips.submit, *changes(form.refilled, *choices)]
    page.listen(triggers, compare_text, [text, *choices], [causes, details, unexplained], status=chips)
    page.listen([unexplained.change], explain, outputs=[chips, details], status=causes)
    page.listen([causes.click], apply, outputs=form.fields, status=panel(), action=True)
    return form


def _load_options(page: Page, tab: Tab) -> None:
    with gr.Accordion("Load options", open=False):
        switches = panel()
        other = text_box(label="Any other option", placeholder="name=value", max_lines=1, submit_btn="Set")
        status = panel()

    def set_option(visit: Visit, typed: str) -> str:
        visit.put(visit.tokenizer.with_options(**parse_option(typed)))
        return ""

    page.listen([tab.refresh], lambda visit: options_html(visit.tokenizer), status=switches, outputs=[switches])
    page.listen([switches.click], act, status=status, action=True)
    page.listen([other.submit], set_option, [other], [other], status=status)
