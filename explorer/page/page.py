"""How Gradio's events reach a session, and how the screen follows it.

A handler takes the Session and the inputs' values, and returns the outputs' values: a tuple for several, a dict by
component, or None. Every answer also brings the bench up to date, so the screen never stays behind the session.
"""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any

import gradio as gr
from gradio.blocks import Block

from explorer.page.controls import QUIET, Trigger, hidden, panel, read_script
from explorer.panels.bench import bench_html
from explorer.panels.jobs import running_html
from explorer.panels.parts import failure_html, waiting_html
from explorer.render.markup import tag
from explorer.session.actions import AnyAction, Choose, from_json
from explorer.session.fields import answering, refuse_surrogates, without_surrogates
from explorer.session.jobs import POLL_SECONDS
from explorer.session.session import Session, Stale
from explorer.session.sessions import Sessions

Handler = Callable[..., Any]
Updates = dict[Block, Any]  # a new value for each of some components


@dataclass(frozen=True)
class Tab:
    refresh: Trigger  # this tab is open, and the session has changed since it was last drawn


class Page:
    def __init__(self, sessions: Sessions) -> None:
        self.sessions = sessions
        self.key = hidden(elem_id="key")
        # These say what the screen has of the session. `sync` sets them, and their changes set off the rest.
        self.stamp = hidden()  # the bench's revision, when the session last changed, and a nonce
        self.job_ids = hidden()
        self.filled_at = hidden("0")  # when an action last set a field
        self.open_tab = hidden("Compare")
        self.bench = panel(waiting_html("Starting the engines"), elem_id="held", render=False)
        self.toast = panel(on_load=read_script("toast.js"), elem_id="toast")
        self.job_panels: dict[gr.HTML, str] = {}  # with the place of the job that each shows

    def build_tabs(
        self, builders: Mapping[str, Callable[[Tab], None]], open_tab: gr.Textbox, within: Trigger, **options: Any
    ) -> gr.Tabs:
        """Builds the tabs. Only the open one is drawn, and only if `within` has fired since."""
        drawn = {name: hidden() for name in builders}  # the stamp for which each was last drawn
        with gr.Tabs(**options) as tabs:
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
                while not wait([job.outcome], timeout=POLL_SECONDS).done:
                    yield without_surrogates({status: running_html(job)})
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

    def build_job_panel(self, place: str, make: Callable[..., gr.HTML] = panel, **options: Any) -> gr.HTML:
        """Returns a panel that shows the session's job in that place and then its outcome, after a reload too."""
        made = make(**options)
        self.job_panels[made] = place
        return made

    def sync(self, session: Session, stamp: str) -> Updates:
        """Returns the updates that bring a screen with that stamp up to date."""
        changed_at, state = session.changed_at, session.state
        jobs = [job.id for place, job in list(session.jobs.items()) if place in self.job_panels.values()]
        updates: Updates = {self.job_ids: " ".join(jobs), self.filled_at: str(max([0, *session.filled_at.values()]))}
        now = f"{state.current.revision} {changed_at}"
        if not stamp.startswith(now):
            updates |= {self.bench: bench_html(session, state), self.stamp: f"{now} {secrets.token_hex(4)}"}
        return updates

    @property
    def synced_outputs(self) -> list[Block]:
        return [self.bench, self.stamp, self.job_ids, self.filled_at]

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
