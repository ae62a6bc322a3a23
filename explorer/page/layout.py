"""The whole page, and what happens when it opens."""

import json
from functools import partial

import gradio as gr
import msgspec

from explorer.page import api, bench, chat, compare, export, following, inspect, spacing, train
from explorer.page.controls import QUIET, hidden, panel
from explorer.page.fields import Fields
from explorer.page.page import Click, Page, Updates
from explorer.render.markup import action, muted, tag, view
from explorer.session.actions import Choose, OpenExample
from explorer.session.demos import DEMOS
from explorer.session.exports import file_to_download
from explorer.session.labels import answering
from explorer.session.links import is_link
from explorer.session.loading import start_opening_link
from explorer.session.perform import perform
from explorer.session.session import Session
from explorer.session.sessions import Sessions
from explorer.session.surrogates import without_surrogates
from explorer.session.views.parts import DOWNLOAD, failure_html

_PURPOSE = "See where Hugging Face tokenizers disagree and why, try the fix, and export files that load."
_TABS = {"Compare": compare, "Spacing": spacing, "Chat": chat, "Train": train, "Inspect": inspect, "Export": export}
_HOUR = 3600
_WATCH_WIDTH = """listen(element, sendAction);
watchWidth(element, (width) => fieldValue("key") && trigger("input", { width }))"""
_SAVE = """(file) => {
  const href = file?.url.slice(file.url.indexOf("gradio_api/"));  // relative, to stay behind a proxy and its secret
  if (file) Object.assign(document.createElement("a"), { href, download: file.orig_name }).click();
  return null;
}"""


class Arrival(msgspec.Struct):
    """What `arrive` in page.js says of a page that has just loaded."""

    key: str
    is_copy: bool
    width: int
    fragment: str


def build_page(sessions: Sessions, scope: str = "") -> gr.Blocks:
    """A browser tab remembers a session for each `scope`, so that a launch on another tokenizer shows that one."""
    with gr.Blocks(title="Tokenizer Explorer", analytics_enabled=False, delete_cache=(_HOUR // 6, _HOUR)) as blocks:
        page = Page(sessions)
        fields = Fields(page)
        _header(page)
        bench.build(page)
        builders = {name: partial(module.build, page, fields=fields) for name, module in _TABS.items()}
        fields.remember_tab("tab", page.tabs(builders, page.open_tab, page.stamp.change), page.open_tab)
        page.draw([page.filled_at.change], fields.refilled, [fields.filled], fields.outputs)
        _actions(page)
        following.build(page)
        _opening(blocks, page, scope)
        api.build()
    return blocks


def _header(page: Page) -> None:
    examples = (action(demo.title, OpenExample("", demo.title).to_json()) for demo in DEMOS)
    heading = tag("h1", "Tokenizer Explorer"), tag("p", _PURPOSE, class_="purpose")
    content = view(*heading, tag("div", muted("Examples:"), *examples, class_="line examples"))
    header = panel(content, on_load=_WATCH_WIDTH)
    page.job_panel("example", elem_id="example")

    def resize(session: Session, click: Click) -> Updates | None:
        width, before = int(click.event.width), session.state.choices.get("width")
        if isinstance(before, int) and abs(width - before) <= 2:
            return None
        session.choose({"width": width})
        return page.synced(session, "")

    page.respond_to([header.input], resize, outputs=[page.stamp])


def _actions(page: Page) -> None:
    download = gr.File(visible="hidden", interactive=False)

    def act(session: Session, click: Click) -> Updates | None:
        action = click.action
        if isinstance(action, Choose) and action.value == DOWNLOAD:
            return {download: str(file_to_download(session, action))}
        perform(session, action)
        return page.synced(session, "") if isinstance(action, Choose) else None

    page.respond_to([page.toast.submit], act, outputs=[download])
    download.change(None, download, download, js=_SAVE, **QUIET)


def _opening(blocks: gr.Blocks, page: Page, scope: str) -> None:
    arrival = hidden()

    def open_session(sent: str) -> Updates:
        try:
            arrived = msgspec.json.decode(sent, type=Arrival)
            with answering():
                key = page.sessions.open(arrived.key, is_copy=arrived.is_copy)
                session = page.sessions[key]
                session.choose({"width": arrived.width})
                if is_link(arrived.fragment):
                    start_opening_link(session, arrived.fragment)
        except Exception as error:
            return {page.bench: without_surrogates(failure_html(error))}
        return without_surrogates({page.key: key} | page.synced(session, ""))

    outputs = [page.key, *page.synced_outputs]
    blocks.load(open_session, arrival, outputs, js=f"() => arrive({json.dumps(scope)})", queue=False, **QUIET)
    remember = f"(key) => {{ sessionStorage[{json.dumps(f'explorerVisit {scope}')}] = key; nameEngineChips() }}"
    page.key.change(None, page.key, js=remember, **QUIET)
