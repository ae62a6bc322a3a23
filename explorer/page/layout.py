"""The whole page, and what happens when it opens."""

import json
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from functools import partial

import gradio as gr
import msgspec

from explorer.core.errors import ExplorerError
from explorer.page import api, bench, chat, compare, export, inspect, spacing, train
from explorer.page.controls import QUIET, hidden, panel
from explorer.page.fields import Fields
from explorer.page.page import Click, Page, Updates
from explorer.panels.jobs import job_html
from explorer.panels.parts import DOWNLOAD, failure_html
from explorer.render.markup import action, muted, tag, view
from explorer.session.actions import Choose, OpenDemo
from explorer.session.demos import DEMOS
from explorer.session.exports import file_to_download
from explorer.session.fields import answering, without_surrogates
from explorer.session.jobs import POLL_SECONDS
from explorer.session.links import is_link
from explorer.session.loading import start_opening_link
from explorer.session.perform import perform
from explorer.session.session import Session
from explorer.session.sessions import Sessions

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
_RUNNING = "running"


class Arrival(msgspec.Struct):
    """What `arrive` in page.js says of a page that has just loaded."""

    key: str
    is_copy: bool
    width: int
    fragment: str


def build_page(sessions: Sessions, scope: str = "") -> gr.Blocks:
    """Returns the page. A browser tab has a session for each `scope`, so a launch on another tokenizer shows it."""
    with gr.Blocks(title="Tokenizer Explorer", analytics_enabled=False, delete_cache=(_HOUR // 6, _HOUR)) as blocks:
        page = Page(sessions)
        fields = Fields(page)
        _build_header(page)
        bench.build(page)
        builders = {name: partial(module.build, page, fields=fields) for name, module in _TABS.items()}
        fields.remember_tab("tab", page.build_tabs(builders, page.open_tab, page.stamp.change), page.open_tab)
        page.draw([page.filled_at.change], fields.refill, [fields.filled], fields.outputs)
        _build_actions(page)
        _follow_jobs(page)
        _build_opening(blocks, page, scope)
        api.build()
    return blocks


def _build_header(page: Page) -> None:
    examples = (action(demo.title, OpenDemo("", demo.title).to_json()) for demo in DEMOS)
    heading = tag("h1", "Tokenizer Explorer"), tag("p", _PURPOSE, class_="purpose")
    content = view(*heading, tag("div", muted("Examples:"), *examples, class_="line examples"))
    header = panel(content, on_load=_WATCH_WIDTH)
    page.build_job_panel("example", elem_id="example")

    def resize(session: Session, click: Click) -> Updates | None:
        width, before = int(click.event.width), session.state.choices.get("width")
        if isinstance(before, int) and abs(width - before) <= 2:
            return None
        session.choose({"width": width})
        return page.sync(session, "")

    page.respond_to([header.input], resize, outputs=[page.stamp])


def _build_actions(page: Page) -> None:
    download = gr.File(visible="hidden", interactive=False)

    def act(session: Session, click: Click) -> Updates | None:
        action = click.action
        if isinstance(action, Choose) and action.value == DOWNLOAD:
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
    places = set(page.job_panels.values())

    def follow(key: str, stamp: str, on_screen: str) -> Iterator[Updates]:
        shown: dict[str, str] = json.loads(on_screen)
        try:
            session = page.sessions[key]
        except ExplorerError:  # whatever the person does next says so
            yield dict.fromkeys(page.job_panels, "")
            return
        all_synced: Updates = {}
        while True:
            jobs = {place: job for place, job in list(session.jobs.items()) if place in places}
            now = {place: job.id if job.outcome.done() else _RUNNING for place, job in jobs.items()}
            with answering():
                updates: Updates = {
                    output: job_html(jobs[place], session.state) if place in jobs else ""
                    for output, place in page.job_panels.items()
                    if now.get(place) == _RUNNING or now.get(place) != shown.get(place)
                }
            synced = page.sync(session, stamp)
            all_synced |= synced
            stamp, shown = synced.get(page.stamp, stamp), now
            running = [jobs[place].outcome for place in now if now[place] == _RUNNING]
            # The last message is the event's result, so it also has a change that came just before a job ended.
            yield without_surrogates(updates | (synced if running else all_synced) | {followed: json.dumps(now)})
            if not running:
                return
            wait(running, POLL_SECONDS, FIRST_COMPLETED)

    outputs = [*page.job_panels, followed, *page.synced_outputs]
    inputs = [page.key, page.stamp, followed]
    gr.on(page.job_ids.change, follow, inputs, outputs, trigger_mode="always_last", concurrency_limit=48, **QUIET)
