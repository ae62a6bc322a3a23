"""The bar on top, which names the tokenizer and says whether it is healthy, and the fields that give another."""

from typing import Any

import gradio as gr

from explorer.core import hosting
from explorer.page.controls import panel, text_box
from explorer.page.page import Page
from explorer.panels.bench import badge_html, options_html
from explorer.render.markup import tag, view
from explorer.session.actions import AddToken, OpenDemo, SetOption
from explorer.session.checking import BADGE, start_checking
from explorer.session.demos import DEMOS
from explorer.session.loading import start_loading, start_loading_uploads, start_reading_ranks
from explorer.session.perform import perform
from explorer.session.session import Session

_PURPOSE = "Train a tokenizer, see where slow and fast disagree and why, and export files that load."
_ONE_LINE: dict[str, Any] = {"show_label": False, "container": False, "max_lines": 1, "min_width": 100}


def build_bar(page: Page) -> None:
    menu: dict[str, Any] = {"type": "button", "class_": "action", "popovertarget": "examples"}
    examples = (tag("button", demo.title, data_action=OpenDemo("", demo.title).to_json(), **menu) for demo in DEMOS)
    header = tag(
        "header",
        tag("h1", "Tokenizer Explorer"),
        tag("span", _PURPOSE, class_="purpose"),
        tag("button", "Examples ▾", **menu),
        tag("div", *examples, id="examples", popover="auto"),
        class_="line",
    )
    panel(view(header), elem_id="header")
    with gr.Row(elem_id="bench"):
        page.bench.render()
        page.build_job_panel(BADGE, draw=badge_html, elem_id="badge")
    page.draw([page.revision.change], start_checking)


def build_fields(page: Page) -> None:
    with gr.Row(elem_id="load", elem_classes="secondary"):
        where = "Hub name" if hosting.is_hosted() else "Hub name or path"
        name = text_box(label="Load a tokenizer", placeholder=where, submit_btn="Load", scale=1, **_ONE_LINE)
        upload = gr.UploadButton("Upload", file_count="multiple", size="md", min_width=70, scale=0)
    with gr.Column(elem_id="ranks"):  # page.css shows it while the tokenizer is one from tiktoken ranks
        pattern = text_box(label="Split pattern", placeholder="a regex, or a name such as o200k", max_lines=1)
        special = text_box(label="More special tokens", placeholder="<|end|> or <|end|>=100257", max_lines=1)
        again = gr.Button("Read the ranks again", size="md")
    with gr.Row(elem_classes="secondary"):
        token = text_box(label="Add a token", placeholder="A token, such as <sep>", submit_btn="Add", **_ONE_LINE)

    def add(session: Session, shown: str, typed: str) -> str:
        perform(session, AddToken(shown, typed))
        return ""

    page.act([token.submit], add, [token], [token])
    page.act([name.submit], lambda session, _, typed: start_loading(session, typed), [name])
    page.act([upload.upload], lambda session, _, paths: start_loading_uploads(session, list(map(str, paths))), [upload])
    page.act([again.click, pattern.submit, special.submit], start_reading_ranks, [pattern, special])


def build_load_options(page: Page) -> None:
    with gr.Accordion("Load options", open=False, elem_classes="secondary"):
        switches = panel()
        other = text_box(label="Any other option", placeholder="name=value", max_lines=1, submit_btn="Set")

    def set_option(session: Session, shown: str, typed: str) -> str:
        perform(session, SetOption(shown, typed))
        return ""

    def draw(session: Session) -> str:
        return options_html(session.state.current)

    page.draw([page.revision.change], draw, outputs=[switches], errors=switches)
    page.act([other.submit], set_option, [other], [other])
