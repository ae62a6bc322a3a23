"""How Gradio's events reach a session, and how the screen follows it.

A handler takes the Session and the inputs' values, and returns the outputs' values: a tuple for several, a dict by
component, or None. Every answer also brings the bench up to date, so the screen never stays behind the session.
"""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any, NamedTuple

import gradio as gr
from gradio.blocks import Block

from explorer.core.errors import ExplorerError
from explorer.page.controls import QUIET, Trigger, hidden, panel, read_script
from explorer.panels.bench import bench_html, stale_style
from explorer.panels.jobs import job_html, running_html
from explorer.panels.parts import failure_html, waiting_html
from explorer.panels.shelf import shelf_html
from explorer.render.markup import tag
from explorer.session.actions import AnyAction, Choose, from_json
from explorer.session.fields import answering, refuse_surrogates, without_surrogates
from explorer.session.fingerprints import fingerprint
from explorer.session.jobs import POLL_SECONDS, Job
from explorer.session.session import Session, Stale
from explorer.session.sessions import Sessions
from explorer.session.state import State

HEARTBEAT_SECONDS = 10  # a stream that sends nothing would not learn that its browser has gone
Handler = Callable[..., Any]
Updates = dict[Block, Any]  # a new value for each of some components


@dataclass(frozen=True)
class Tab:
    refresh: Trigger  # this tab is open, and the session or its inputs have changed since it was last drawn


class JobPanel(NamedTuple):
    place: str  # of the job that it shows
    draw: Callable[[Job, State], str]


class Page:
    def __init__(self, sessions: Sessions) -> None:
        self.sessions = sessions
        self.key = hidden(elem_id="key")
        # These say what the screen has of the session. `sync` sets them, and their changes set off the rest.
        self.stamp = hidden()  # the bench's revision, when the session last changed, its inputs, and a nonce
        self.revision = hidden()
        self.job_ids = hidden()
        self.filled_at = hidden("0")  # when an action last set a field
        self.open_tab, self.open_view = hidden("Compare"), hidden("Health")  # the view is that within Inspect
        self.bench = panel(waiting_html("Starting the engines"), elem_id="held", render=False)
        self.shelf = panel(elem_id="shelf", render=False)
        self.stale_style = panel()
        self.toast = _build_toast(sessions)
        self.job_panels: dict[gr.HTML, JobPanel] = {}

    def build_tabs(
        self, builders: Mapping[str, Callable[[Tab], None]], open_tab: gr.Textbox, within: Trigger, **options: Any
    ) -> gr.Tabs:
        """Builds the tabs. Only the open one is drawn, and only if `within` has fired since."""
        drawn = {name: hidden() for name in builders}  # the stamp for which each was last drawn
        with gr.Tabs(selected=open_tab.value, **options) as tabs:
            for name, build in builders.items():
                with gr.Tab(name, id=name) as tab:
                    build(Tab(drawn[name].change))
                tab.select(None, outputs=open_tab, js=f"() => {name!r}", **QUIET)
        follow = f"(open, stamp, ...drawn) => {list(builders)}.map((name, at) => name === open ? stamp : drawn[at])"
        stamps = list(drawn.values())
        gr.on([within, open_tab.change], None, [open_tab, self.stamp, *stamps], stamps, js=follow, **QUIET)
        return tabs

    def draw(
        self,
        triggers: Sequence[Trigger],
        handler: Handler,
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        *,
        errors: gr.HTML | None = None,
    ) -> None:
        """Connects a handler that answers at once and is no action. A failure replaces what `errors` shows."""
        errors = errors or self.toast

        def respond(key: str, stamp: str, *values: Any) -> Updates:
            if not key:  # all is drawn once the page has opened
                return {self.stamp: gr.skip()}
            try:
                session = self.sessions[key]
                try:
                    with answering():
                        updates = _to_updates(outputs, handler(session, *values)) | self.sync(session, stamp)
                finally:  # only now, so that what was typed is kept
                    _refuse_surrogates(inputs, values)
            except Exception as error:
                updates = {errors: _toast_html(error) if errors is self.toast else failure_html(error)}
            return without_surrogates(updates)

        self._on(triggers, respond, inputs, [*outputs, errors], queue=False, trigger_mode="always_last")

    def draw_slowly(
        self,
        triggers: Sequence[Trigger],
        handler: Handler,
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        *,
        status: gr.HTML,
        label: str,
    ) -> None:
        """Connects a handler that runs as a job, with progress in `status`. A failure empties the first output."""
        place = f"view {id(status)}"

        def respond(key: str, stamp: str, *values: Any) -> Iterator[Updates]:
            try:
                session = self.sessions[key]
                _refuse_surrogates(inputs, values)
                with answering():
                    job = session.restart(place, label, lambda: handler(session, *values))
                seconds = POLL_SECONDS
                while not wait([job.outcome], timeout=seconds).done:
                    yield without_surrogates({status: running_html(job)})
                    seconds = HEARTBEAT_SECONDS
                updates = {status: ""} | _to_updates(outputs, job.outcome.result()) | self.sync(session, stamp)
            except Exception as error:
                updates = {status: failure_html(error), outputs[0]: ""}
            yield without_surrogates(updates)

        self._on(triggers, respond, inputs, [*outputs, status], concurrency_limit=16, trigger_mode="always_last")

    def act(
        self, triggers: Sequence[Trigger], handler: Handler, inputs: Sequence[Any] = (), outputs: Sequence[Any] = ()
    ) -> None:
        """Connects a Gradio control that acts. The handler's second argument is the revision that was on screen."""
        self.respond_to(
            triggers, lambda session, click, *values: handler(session, click.shown, *values), inputs, outputs
        )

    def respond_to(
        self, triggers: Sequence[Trigger], handler: Handler, inputs: Sequence[Any] = (), outputs: Sequence[Any] = ()
    ) -> None:
        """Connects any action. The handler's second argument is a Click."""

        def respond(event: gr.EventData, login: gr.OAuthToken | None, key: str, stamp: str, *values: Any) -> Updates:
            session = None
            updates: Updates = {self.toast: ""}
            try:
                session = self.sessions[key]
                _refuse_surrogates(inputs, values)
                with answering():
                    result = handler(session, Click(stamp.partition(" ")[0], event, login), *values)
                updates |= _to_updates(outputs, result)
            except Exception as error:
                updates[self.toast] = _toast_html(error)
                if isinstance(error, Stale):
                    stamp = ""  # so that all is drawn anew
            return without_surrogates((self.sync(session, stamp) if session else {}) | updates)

        self._on(triggers, respond, inputs, [*outputs, self.toast], queue=False, trigger_mode="multiple")

    def build_job_panel(
        self, place: str, make: Callable[..., gr.HTML] = panel, draw: Callable[..., str] = job_html, **options: Any
    ) -> gr.HTML:
        """Returns a panel that shows the session's job in that place and then its outcome, after a reload too."""
        made = make(**options)
        self.job_panels[made] = JobPanel(place, draw)
        return made

    def sync(self, session: Session, stamp: str) -> Updates:
        """Returns the updates that bring a screen with that stamp up to date."""
        changed_at, state = session.changed_at, session.state
        jobs = [job.id for job in self.find_jobs(session).values()]
        updates: Updates = {self.job_ids: " ".join(jobs), self.filled_at: str(max([0, *session.filled_at.values()]))}
        revision = state.current.revision
        now = f"{revision} {changed_at} {''.join(fingerprint(state).values())}"
        if not stamp.startswith(f"{revision} {changed_at}"):
            updates |= {self.bench: bench_html(session, state), self.shelf: shelf_html(state), self.revision: revision}
        if not stamp.startswith(now):
            updates |= {self.stale_style: stale_style(state), self.stamp: f"{now} {secrets.token_hex(4)}"}
        return updates

    def is_current(self, session: Session, stamp: str) -> bool:
        """Tells whether a screen with that stamp shows the bench as it is."""
        return stamp.startswith(f"{session.state.current.revision} {session.changed_at}")

    def find_jobs(self, session: Session) -> dict[str, Job]:
        """Returns the jobs that have a panel, by their places."""
        places = {each.place for each in self.job_panels.values()}
        return {place: job for place, job in list(session.jobs.items()) if place in places}

    @property
    def synced_outputs(self) -> list[Block]:
        return [self.bench, self.shelf, self.stale_style, self.revision, self.stamp, self.job_ids, self.filled_at]

    def _on(
        self,
        triggers: Sequence[Trigger],
        respond: Handler,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        **options: Any,
    ) -> None:
        every_output = list(dict.fromkeys([*outputs, *self.synced_outputs]))
        gr.on(triggers, respond, [self.key, self.stamp, *inputs], every_output, **options, **QUIET)


@dataclass(frozen=True)
class Click:
    shown: str  # the revision of the tokenizer that was on screen
    event: gr.EventData
    login: gr.OAuthToken | None  # on a Space

    @property
    def action(self) -> AnyAction:
        """Returns the action of the button that was clicked in a panel."""
        return from_json(str(self.event.action))

    @property
    def choice(self) -> Choose:
        """Returns the action of the button that was clicked in a `choosing_panel`."""
        action = self.action
        if not isinstance(action, Choose):
            raise Stale
        return action


def _build_toast(sessions: Sessions) -> gr.HTML:
    def list_steps(key: str) -> dict[str, tuple[str, float | None]]:
        """Returns how far each job is, by its id. A browser asks again only when it has drawn the last answer."""
        try:
            steps = {job.id: job.step for job in list(sessions[str(key)].jobs.values())}
        except ExplorerError:
            return {}
        return without_surrogates(
            {job: (str(step), step.done / step.total if step.total else None) for job, step in steps.items()}
        )

    return panel(on_load=read_script("toast.js"), server_functions=[list_steps], elem_id="toast")


def _refuse_surrogates(inputs: Sequence[Any], values: Sequence[Any]) -> None:
    for control, value in zip(inputs, values, strict=True):
        refuse_surrogates(value, control.label or "a field")


def _to_updates(outputs: Sequence[Any], result: Any) -> Updates:
    if result is None or not outputs:
        return {}
    if isinstance(result, dict) and "__type__" not in result:  # gr.update() is a dict too, and has that key
        return result
    return dict(zip(outputs, result if len(outputs) > 1 else [result], strict=True))


def _toast_html(error: Exception) -> str:
    """Returns the error with a button to dismiss it. The nonce has the same message show again afterwards."""
    close = tag("button", "✕", type="button", class_="action", aria_label="Dismiss")
    return tag("div", failure_html(error), close, class_="message", data_nonce=secrets.token_hex(4))
