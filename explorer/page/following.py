"""Showing a session's jobs. One stream follows them all, and a page that was reloaded picks them up again."""

import json
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, wait

import gradio as gr

from explorer.core.errors import ExplorerError
from explorer.page.controls import QUIET, hidden
from explorer.page.page import Page, Updates
from explorer.session.jobs import POLL_SECONDS
from explorer.session.surrogates import without_surrogates
from explorer.session.views.parts import job_html

_RUNNING = "running"


def build(page: Page) -> None:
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
            updates: Updates = {
                panel: job_html(jobs[place], session.state.current.revision) if place in jobs else ""
                for panel, place in page.job_panels.items()
                if now.get(place) == _RUNNING or now.get(place) != shown.get(place)
            }
            synced = page.synced(session, stamp)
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
