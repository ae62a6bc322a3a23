"""The whole page, and what happens when it opens."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from functools import partial

import gradio as gr
import msgspec

from explorer.core.errors import ExplorerError
from explorer.page import api, bench, chat, compare, documents, export, inspect, spacing, text, train
from explorer.page.controls import QUIET, changes, hidden, panel
from explorer.page.fields import Fields
from explorer.page.page import HEARTBEAT_SECONDS, Click, Page, Updates
from explorer.panels.parts import failure_html
from explorer.render.markup import folded, view
from explorer.session.actions import Choose
from explorer.session.exports import DOWNLOADS, file_to_download
from explorer.session.fields import answering, without_surrogates
from explorer.session.form import Form
from explorer.session.jobs import POLL_SECONDS
from explorer.session.links import is_link
from explorer.session.loading import start_opening_link
from explorer.session.perform import perform
from explorer.session.session import Session
from explorer.session.sessions import Sessions

_TABS = {"Train": train, "Compare": compare, "Spacing": spacing, "Chat": chat, "Inspect": inspect, "Export": export}
_HOUR = 3600
_WATCH_WIDTH = """listen(element, sendAction);
watchWidth(document.querySelector("#views"), (width) => fieldValue("key") && trigger("input", { width }))"""
_SAVE = """(file) => {
  const href = file?.url.slice(file.url.indexOf("gradio_api/"));  // relative, to stay behind a proxy and its secret
  if (file) Object.assign(document.createElement("a"), { href, download: file.orig_name }).click();
  return null;
}"""
_NAME_VIEW = """(tab, view) => { document.body.dataset.view = tab === "Inspect" ? view : tab }"""
_RUNNING = "running"


class Arrival(msgspec.Struct):
    """What `arrive` in page.js says of a page that has just loaded."""

    key: str
    is_copy: bool
    width: int
    fragment: str


def build_page(sessions: Sessions, opening: Form, scope: str = "") -> gr.Blocks:
    """Returns the page. A browser tab has a session for each `scope`, so a launch on another tokenizer shows it."""
    with gr.Blocks(title="Tokenizer Explorer", analytics_enabled=False, delete_cache=(_HOUR // 6, _HOUR)) as blocks:
        page = Page(sessions)
        fields = Fields(page)
        bench.build_bar(page)
        with gr.Row(elem_id="columns"):
            with gr.Column(elem_id="inputs", scale=0, min_width=320):
                _build_inputs(page, fields, opening)
            with gr.Column(elem_id="views", min_width=320):
                _build_views(page, fields)
        page.draw([page.filled_at.change], fields.refill, [fields.filled], fields.outputs)
        _build_actions(page)
        _follow_jobs(page)
        _build_opening(blocks, page, scope)
        api.build()
    return blocks


def _build_inputs(page: Page, fields: Fields, opening: Form) -> None:
    """Builds what is chosen once for all views. On a narrow screen, page.css folds all but the text away."""
    panel(view(folded("Tokenizer, engines and data")), elem_id="unfold")
    bench.build_fields(page)
    bench.build_load_options(page)
    text.build(page, fields, opening)
    with gr.Column(elem_id="data-fields", elem_classes="secondary"):
        documents.build(page, fields)
        page.shelf.render()


def _build_views(page: Page, fields: Fields) -> None:
    ruler = page.build_job_panel("example", on_load=_WATCH_WIDTH, elem_id="example")
    page.build_job_panel("load", elem_id="loading")
    builders = {name: partial(module.build, page, fields=fields) for name, module in _TABS.items()}
    fields.remember_tab("tab", page.build_tabs(builders, page.open_tab, page.stamp.change), page.open_tab)
    gr.on(changes(page.open_tab, page.open_view), None, [page.open_tab, page.open_view], js=_NAME_VIEW, **QUIET)

    def resize(session: Session, click: Click) -> None:
        width, before = int(click.event.width), session.state.choices.get("width")
        if not isinstance(before, int) or abs(width - before) > 2:
            session.choose({"width": width})

    page.respond_to([ruler.input], resize)


def _build_actions(page: Page) -> None:
    download = gr.File(visible="hidden", interactive=False)

    def act(session: Session, click: Click) -> Updates | None:
        action = click.action
        if isinstance(action, Choose) and action.value in DOWNLOADS:
            return {download: str(file_to_download(session, action))}
        perform(session, action)
        return page.sync(session, "") if isinstance(action, Choose) else None

    page.respond_to([page.toast.submit], act, outputs=[download])
    download.change(None, download, download, js=_SAVE, **QUIET)


def _build_opening(blocks: gr.Blocks, page: Page, scope: str) -> None:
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
        return without_surrogates({page.key: key} | page.sync(session, ""))

    outputs = [page.key, *page.synced_outputs]
    blocks.load(open_session, arrival, outputs, js=f"() => arrive({json.dumps(scope)})", queue=False, **QUIET)
    remember = f"(key) => {{ sessionStorage[{json.dumps(f'explorerVisit {scope}')}] = key; nameEngineChips() }}"
    page.key.change(None, page.key, js=remember, **QUIET)


def _follow_jobs(page: Page) -> None:
    """Shows the session's jobs. One stream follows them all, and a page that was reloaded picks them up again."""
    followed = hidden("{}")  # by place, the id of the job whose outcome is on screen

    def follow(key: str, stamp: str, on_screen: str) -> Iterator[Updates]:
        shown: dict[str, str] = json.loads(on_screen)
        try:
            session = page.sessions[key]
        except ExplorerError:  # whatever the person does next says so
            yield dict.fromkeys(page.job_panels, "")
            return
        all_synced: Updates = {}
        sent_at = 0.0
        while True:
            jobs = page.find_jobs(session)
            now = {place: job.id if job.outcome.done() else f"{job.id} {_RUNNING}" for place, job in jobs.items()}
            with answering():
                updates: Updates = {
                    output: draw(jobs[place], session.state) if place in jobs else ""
                    for output, (place, draw) in page.job_panels.items()
                    if now.get(place) != shown.get(place)
                }
            synced = page.sync(session, stamp) if updates or not page.is_current(session, stamp) else {}
            all_synced |= synced
            stamp, shown = synced.get(page.stamp, stamp), now
            running = [jobs[place].outcome for place in now if now[place].endswith(_RUNNING)]
            if synced or not running or time.monotonic() - sent_at > HEARTBEAT_SECONDS:
                # The last message is the event's result, so it also has a change that came just before a job ended.
                yield without_surrogates(updates | (synced if running else all_synced) | {followed: json.dumps(now)})
                sent_at = time.monotonic()
            if not running:
                return
            wait(running, POLL_SECONDS, FIRST_COMPLETED)

    outputs = [*page.job_panels, followed, *page.synced_outputs]
    inputs = [page.key, page.stamp, followed]
    gr.on(page.job_ids.change, follow, inputs, outputs, trigger_mode="always_last", concurrency_limit=48, **QUIET)
