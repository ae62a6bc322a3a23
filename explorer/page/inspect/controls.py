"""Controls that several of Inspect's views have."""

from typing import Any

import gradio as gr

from explorer.page.page import QUIET, Page, Tab, panel
from explorer.session.inspecting import SUGGESTED, followed_shelf
from explorer.session.visits import Visit

_SAVE = """(file) => {
  if (file) Object.assign(document.createElement("a"), { href: file.url, download: file.orig_name }).click();
  return null;
}"""


def choices(visit: Visit) -> list[str]:
    return list(dict.fromkeys([*visit.shelf, *SUGGESTED]))


def tokenizer_picker(page: Page, tab: Tab, slot: str) -> gr.Dropdown:
    """Starts with the whole shelf picked, and follows it."""
    picker = gr.Dropdown(
        [],
        value=[],
        multiselect=True,
        allow_custom_value=True,
        label="Tokenizers: pick from the shelf, or type a Hub name and press Enter",
        elem_id=slot,
    )

    def follow(visit: Visit, names: list[str]) -> Any:
        return gr.update(choices=choices(visit), value=followed_shelf(visit, slot, names))

    page.listen([tab.refresh], follow, [picker], [picker], status=panel())
    return picker


def csv_button(page: Page, slot: str, status: gr.HTML) -> gr.Button:
    """Saves the table in `visit.memo[slot]`, which is written only when it is asked for."""
    with gr.Row():
        button = gr.Button("Download as CSV", size="sm", scale=0, visible=False, elem_id=f"{slot}-csv")
    file = gr.File(visible="hidden", interactive=False)

    def write(visit: Visit) -> str:
        return str(visit.memo[slot].to_csv(visit.download_path(f"{slot}.csv")))

    page.task([button.click], write, outputs=[file], status=status, label="Writing the table")
    file.change(None, file, file, js=_SAVE, **QUIET)
    return button
