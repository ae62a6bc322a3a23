"""The Spacing tab."""

import json

import gradio as gr

from explorer.core.escapes import escape, unescape
from explorer.features.spacing.view import spacing_html
from explorer.features.spacing.work import spacing
from explorer.page.bench_view import python_html
from explorer.page.controls import engine_picker, text_box
from explorer.page.page import Page, Tab, changes, panel
from explorer.render.encodings import Look
from explorer.render.markup import empty_html, join
from explorer.session.demos import NEW_TOKEN, OPENING_TEXT
from explorer.session.edits import newly_added
from explorer.session.visits import Visit


def build(page: Page, tab: Tab) -> None:
    with gr.Row(equal_height=True):
        token = text_box(NEW_TOKEN, label="Token, new or already there", max_lines=1, scale=1, min_width=210)
        text = text_box(
            OPENING_TEXT, label=r"Text (\n and \t are read as escapes)", max_lines=4, scale=2, min_width=280
        )
        engines = engine_picker(scale=2, min_width=300)
    status = panel()
    grid = panel(elem_id="spacing")

    def draw(visit: Visit, content: str, typed: str, names: list[str]) -> str:
        if not content:
            return empty_html("Name a token, such as <mask>, to see what each of its flags does to the spaces.")
        result = spacing(visit.tokenizer, unescape(content), unescape(typed), names)
        visit.memo["spacing"] = result
        return join([spacing_html(result, Look(width=visit.width - 4), buttons=True), python_html(result.snippet)])

    def apply(visit: Visit, setting: str) -> None:
        visit.put(visit.memo["spacing"].apply(**json.loads(setting)))

    def follow_new_token(visit: Visit, content: str, typed: str) -> tuple[str, str] | None:
        added = newly_added(visit)
        if not added:
            return None
        if content:
            typed = typed.replace(content, escape(added))
        return escape(added), typed

    page.listen([tab.refresh], follow_new_token, [token, text], [token, text], status=panel())
    controls = [token, text, engines]
    triggers = [tab.refresh, *changes(*controls)]
    page.task(triggers, draw, controls, [grid], status=status, label="Trying each setting")
    page.listen([grid.click], apply, status=status, action=True)
