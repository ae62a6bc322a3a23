"""What several of Inspect's views have."""

from typing import Any

import gradio as gr
from markupsafe import Markup

from explorer.page.page import Page, Tab
from explorer.session.inspecting import SUGGESTED, followed_shelf
from explorer.session.results import Answer, Result
from explorer.session.session import Session
from explorer.session.views.parts import download_button, drawn, python_html


def choices(session: Session) -> list[str]:
    return list(dict.fromkeys([*session.state.named, *SUGGESTED]))


def tokenizer_picker(page: Page, tab: Tab, name: str) -> gr.Dropdown:
    """Starts with the latest of the shelf picked, and follows it."""
    picker = gr.Dropdown(
        [],
        value=[],
        multiselect=True,
        allow_custom_value=True,
        label="Tokenizers: pick from the shelf, or type a Hub name and press Enter",
        elem_id=name,
    )

    def follow(session: Session, names: list[str]) -> Any:
        return gr.update(choices=choices(session), value=followed_shelf(session, name, names))

    page.draw([tab.refresh], follow, [picker], [picker])
    return picker


def table_html(result: Result[Answer[Any]], *parts: object, code: str = "") -> Markup:
    """A view of a result that can be downloaded."""
    return drawn(result, *parts, download_button("Download as CSV"), python_html(code or result.value.code))
