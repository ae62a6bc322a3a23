"""The Export tab: a zip with its proof, a folder, or a push."""

import os
from importlib.util import find_spec

import gradio as gr

from explorer.core import hosting
from explorer.core.wording import listed
from explorer.page.controls import QUIET, choosing_panel, panel, text_box
from explorer.page.fields import Fields
from explorer.page.page import Click, Page, Tab
from explorer.render.markup import banner, view
from explorer.session.documents import DATA, Documents
from explorer.session.engines import listed_engines
from explorer.session.exports import Destination, start_push, start_saving, start_zip
from explorer.session.session import Session

_INVITATION = (
    "An export writes the files for every library, reloads them in each engine, and compares the ids on thousands of "
    "texts and on your own data. You then get a zip."
)
_FORGET_TOKEN = """(html, token) => html.includes('class="pushed"') ? "" : token"""


def build(page: Page, tab: Tab, fields: Fields) -> None:
    _build_download(page, fields)
    if not hosting.is_hosted():
        _build_folder(page, fields)
    _build_push(page, fields)


def _build_download(page: Page, fields: Fields) -> None:
    with gr.Row(elem_classes="centred"):
        start = gr.Button("Export and prove", variant="primary", size="md", scale=0, min_width=180)
        offered = [engine.name for engine in listed_engines() if engine.program]
        runtimes = gr.Checkbox(
            label=f"Prove it in {listed(offered or [''])} too", container=False, visible=bool(offered)
        )
    panel(view(banner("neutral", _INVITATION)), elem_id="export-invitation")
    proof = page.build_job_panel("export", choosing_panel, elem_id="proof")
    fields.remember("export", runtimes=runtimes)

    def write(session: Session, shown: str, every_engine: bool) -> None:
        data, in_runtimes = Documents.chosen(session.state).own, bool(session.state.choices.get("export.runtimes"))
        start_zip(session, shown, data, every_engine=every_engine, runtimes=in_runtimes)

    fields.act([start.click], lambda session, click: write(session, click.shown, False), DATA, "export")
    fields.act([proof.submit], lambda session, click: write(session, click.choice.shown, True), DATA, "export")


def _build_folder(page: Page, fields: Fields) -> None:
    with gr.Accordion("Save to a folder on this machine", open=False):
        path = text_box(label="Folder", placeholder="my-tokenizer", max_lines=1, submit_btn="Save")
        overwrite = gr.Checkbox(label="Overwrite a tokenizer that is there", container=False)
    fields.remember("save", folder=path)
    page.build_job_panel("save", elem_id="saved")

    def save(session: Session, click: Click, folder: str, replaces: bool) -> None:
        start_saving(session, click.shown, folder, replaces)

    fields.act([path.submit], save, DATA, inputs=[path, overwrite])


def _can_sign_in() -> bool:
    """Returns whether this Space has OAuth. A JupyterLab Space has none."""
    return hosting.on_space() and "OAUTH_CLIENT_ID" in os.environ and find_spec("authlib") is not None


def _token_hint() -> str:
    if _can_sign_in():
        return "Or sign in above"
    return "" if hosting.is_hosted() else "Empty: your own login"


def _build_push(page: Page, fields: Fields) -> None:
    with gr.Accordion("Push to the Hugging Face Hub", open=False):
        if _can_sign_in():
            gr.LoginButton(size="md")
        with gr.Row():
            repo = text_box(label="Repository", placeholder="me/my-tokenizer", max_lines=1, min_width=240)
            token = gr.Textbox(
                label="Token, used for this push only", type="password", placeholder=_token_hint(), min_width=240
            )
        with gr.Row(elem_classes="centred"):
            start = gr.Button("Push", variant="primary", size="md", scale=0, min_width=120)
            public = gr.Checkbox(label="Make it public", container=False)
    fields.remember("push", repository=repo, is_public=public)  # never the token
    result = page.build_job_panel("push", choosing_panel, elem_id="pushed")

    def token_of(click: Click, typed: str) -> str:
        return click.login.token if click.login and not typed else typed

    def send(session: Session, click: Click, name: str, is_public: bool, secret: str) -> None:
        start_push(session, click.shown, Destination(name, is_public), token_of(click, secret))

    def replace(session: Session, click: Click, name: str, is_public: bool, secret: str) -> None:
        start_push(session, click.shown, Destination(name, is_public), token_of(click, secret), click.choice)

    page.respond_to([start.click], send, [repo, public, token])
    page.respond_to([result.submit], replace, [repo, public, token])
    result.change(None, [result, token], token, js=_FORGET_TOKEN, **QUIET)
