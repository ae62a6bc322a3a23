"""The Compare tab."""

import time
from dataclasses import dataclass
from typing import Any

import gradio as gr

from explorer.core.errors import ExplorerError
from explorer.core.escapes import typeable
from explorer.core.options import parse_option
from explorer.core.progress import Step
from explorer.engines.table import find_engine
from explorer.features.compare.result import Comparison
from explorer.features.compare.view import causes_part, details_part
from explorer.page import hunt
from explorer.page.bench_view import busy_html, options_html, python_html, share_html
from explorer.page.controls import engine_picker, switch, text_box
from explorer.page.page import Page, Tab, changes, hidden, panel
from explorer.render.encodings import Look
from explorer.render.markup import error_html, folded, join, view
from explorer.session import following
from explorer.session.edits import act
from explorer.session.links import link_to
from explorer.session.stories import OPENING_TEXT
from explorer.session.visits import Visit


@dataclass(frozen=True)
class Form:
    """What a fix, a hunt's result, a story or a link fills in."""

    text: gr.Textbox
    escapes: gr.Checkbox
    engines: gr.Dropdown
    specials: gr.Checkbox
    refilled: gr.Textbox  # changes when the text is filled in, and not typed

    @property
    def fields(self) -> list[Any]:
        return [self.text, self.escapes, self.engines, self.specials, self.refilled]

    def filled(self, text: str, engines: list[str], add_special_tokens: bool) -> dict[Any, Any]:
        names = list(dict.fromkeys(find_engine(name).name for name in engines))
        return dict(zip(self.fields, (*typeable(text), names, add_special_tokens, str(time.time())), strict=True))


def build(page: Page, tab: Tab) -> Form:
    with gr.Row(equal_height=True):
        text = text_box(OPENING_TEXT, label="Text", lines=1, max_lines=8, scale=3, min_width=300, elem_id="text")
        engines = engine_picker(scale=2, min_width=300, elem_id="engines")
    with gr.Row(elem_classes="switches"):
        specials, ids = switch("Add special tokens", True), switch("Show ids", True)
        raw, escapes = switch("Raw spelling (Ġ)"), switch(r"Read escapes (\r, \u200b)")
    chips = page.typing_panel(following.chips_for, elem_id="chips")
    causes = panel(elem_id="causes")
    details = panel(elem_id="details")
    unexplained = hidden()
    form = Form(text, escapes, engines, specials, hidden())
    _load_options(page, tab)
    hunt.build(page, tab, form)

    def drawn(visit: Visit, result: Comparison) -> dict[Any, Any]:
        more = [
            folded("Ids and decoded text", details_part(result)),
            python_html(result.snippet),
            share_html(link_to(result)),
        ]
        return {chips: following.chips_html(visit, result), details: view(join(more))}

    def follow(
        visit: Visit, typed: str, escaped: bool, names: list[str], add: bool, with_ids: bool, as_raw: bool
    ) -> Any:
        visit.memo["choices"] = following.Choices(escaped, names, add, Look(as_raw, with_ids, visit.width))
        try:
            result = following.compare_now(visit, typed)
        except ExplorerError as error:
            return {chips: error_html(str(error)), causes: "", details: ""}
        if not (doing := following.still_to_do(result)):
            return drawn(visit, result) | {causes: ""}
        return drawn(visit, result) | {causes: busy_html(Step(doing), cancellable=False), unexplained: str(time.time())}

    def explain(visit: Visit) -> Any:
        if found := following.explained(visit):
            return drawn(visit, found[0]) | {causes: causes_part(found[1], buttons=True)}
        return {causes: gr.skip()}

    def apply(visit: Visit, index: str) -> Any:
        changed = following.apply_fix(visit, int(index))
        return form.filled(*changed) if changed else None

    choices = [escapes, engines, specials, ids, raw]
    triggers = [tab.refresh, chips.submit, *changes(form.refilled, *choices)]
    page.listen(triggers, follow, [text, *choices], [causes, details, unexplained], status=chips)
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
