"""The Export tab: check, export with its proof, and push."""

from typing import Any

import gradio as gr

from explorer.core import hosting
from explorer.features.export.push import TokenizerExists, push
from explorer.features.export.view import confirm_html, download_html, export_html, pushed_html
from explorer.page.bench_view import python_html
from explorer.page.controls import own_documents, text_box
from explorer.page.health import health_panel
from explorer.page.page import QUIET, Page, Tab, panel
from explorer.render.markup import heading, join, muted, view
from explorer.session.exports import download_snippets, export_folder, export_zip
from explorer.session.visits import Visit
from explorer.tokenizer.snippets import explorer_code


def build(page: Page, tab: Tab) -> None:
    panel(view(heading("Is it healthy?")))
    health_panel(page, [tab.refresh], elem_id="export-health")
    _download(page, tab)
    if not hosting.is_hosted():
        with gr.Accordion("Save to a folder on this machine", open=False):
            _folder(page)
    with gr.Accordion("Push to the Hugging Face Hub", open=False):
        _push(page)


def _download(page: Page, tab: Tab) -> None:
    about = muted("Writes the files for every library, reloads them in each engine, and compares the ids.")
    panel(view(heading("Give me files that load"), about))
    with gr.Row():
        size: dict[str, Any] = {"size": "md", "scale": 0, "min_width": 200}
        start = gr.Button("Export and prove", variant="primary", **size)
        download = gr.DownloadButton("Download the zip", variant="primary", visible=False, **size)
    status = panel()
    proof = panel(elem_id="proof")
    corpus, column = own_documents("Prove it on my own documents too")
    outputs = [proof, download, start]

    def forget_if_outdated(visit: Visit) -> Any:
        last = visit.memo.get("export")
        if last and last.tokenizer != visit.tokenizer:
            return "", gr.DownloadButton(value=None, visible=False), gr.Button(variant="primary")
        return None

    def write(visit: Visit, paths: list[str] | None, column_name: str, every_engine: bool = False) -> Any:
        result = export_zip(visit, every_engine, paths, column_name)
        if cleared := forget_if_outdated(visit):  # the tokenizer was changed during the export
            return cleared
        code = explorer_code(result.tokenizer, "export", result.path.name)
        return (
            join([download_html(result, download_snippets(result)), python_html(code)]),
            gr.DownloadButton(value=str(result.path), visible=True),
            gr.Button(variant="secondary"),
        )

    def write_with_every_engine(visit: Visit, paths: list[str] | None, column_name: str) -> Any:
        return write(visit, paths, column_name, every_engine=True)

    for trigger, handler in ((start.click, write), (proof.click, write_with_every_engine)):
        page.task([trigger], handler, [corpus, column], outputs, status=status, label="Exporting")
    page.listen([tab.refresh], forget_if_outdated, outputs=outputs, status=panel())


def _folder(page: Page) -> None:
    path = text_box(label="Folder", placeholder="my-tokenizer", max_lines=1, submit_btn="Save")
    overwrite = gr.Checkbox(label="Overwrite a tokenizer that is there", container=False)
    status = panel(elem_id="saved")

    def save(visit: Visit, typed: str, may_overwrite: bool) -> str:
        return export_html(export_folder(visit, typed, may_overwrite))

    page.task([path.submit], save, [path, overwrite], [status], status=status, label="Exporting")


def _token_hint() -> str:
    if hosting.on_space():
        return "Or sign in above"
    return "" if hosting.is_hosted() else "Empty: your own login"


def _push(page: Page) -> None:
    if hosting.on_space():
        gr.LoginButton(size="md")
    hint = _token_hint()
    with gr.Row():
        repo = text_box(label="Repository", placeholder="me/my-tokenizer", max_lines=1, min_width=240)
        token = gr.Textbox(label="Token, used for this push only", type="password", placeholder=hint, min_width=240)
    with gr.Row(elem_classes="centred"):
        start = gr.Button("Push", variant="primary", size="md", scale=0, min_width=120)
        public = gr.Checkbox(label="Make it public", container=False)
    status = panel()
    result = panel(elem_id="pushed")

    def send(visit: Visit, agreed_to: str | None, name: str, secret: str, is_public: bool, *, login: Any) -> Any:
        """`agreed_to` is the repository whose tokenizer the visitor chose to replace."""
        if login and not secret:
            secret = login.token
        try:
            pushed = push(visit.tokenizer, name, private=not is_public, overwrite=agreed_to == name, token=secret)
        except TokenizerExists as error:
            return {result: confirm_html(error.repo, error.files, name)}
        return {result: pushed_html(pushed), token: ""}

    def send_unasked(visit: Visit, name: str, secret: str, is_public: bool, *, login: Any) -> Any:
        return send(visit, None, name, secret, is_public, login=login)

    inputs, outputs = [repo, token, public], [result, token]
    start.click(None, outputs=result, js="() => ''", **QUIET)
    page.task([start.click], send_unasked, inputs, outputs, status=status, label="Pushing")
    page.task([result.click], send, inputs, outputs, status=status, label="Pushing", action=True)
