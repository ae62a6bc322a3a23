"""How every tab is wired: who is visiting, where errors go, and how long tasks show progress.

A handler takes the Visit and the inputs' values, and returns the outputs' values (a tuple for several,
or a dict by component). An ExplorerError shows in `status` and leaves every other component as it was.
"""

import inspect
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.blocks import Block
from gradio.events import Dependency

from explorer.core import progress
from explorer.core.errors import Cancelled, ExplorerError
from explorer.engines.pool import workload
from explorer.page.bench_view import busy_html
from explorer.render.markup import error_html, muted, view
from explorer.session.jobs import Job
from explorer.session.visits import Visit, Visits

Handler = Callable[..., Any]
Trigger = Any  # such as `button.click`, which Gradio makes at run time
Updates = dict[Block, Any]  # a new value for each of some components
QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
_PANEL_SCRIPT = (Path(__file__).parent / "panel.js").read_text("utf-8")
_TYPING_SCRIPT = (Path(__file__).parent / "typing.js").read_text("utf-8")


def panel(value: str = "", script: str = _PANEL_SCRIPT, **options: Any) -> gr.HTML:
    """Shows a view. A `markup.action` button in it fires `.click`; read its value with `action=True`."""
    return gr.HTML(value, js_on_load=script, apply_default_css=False, elem_classes="shows-view", **options)


def hidden(value: str = "") -> gr.Textbox:
    return gr.Textbox(value, visible="hidden", show_label=False, container=False)


def changes(*controls: Any) -> list[Trigger]:
    """Their triggers. `.input` would miss deleting, pasting and undoing."""
    return [control.change for control in controls]


@dataclass(frozen=True)
class Tab:
    refresh: Trigger  # this tab is open, and the bench has changed since it was last drawn


class Page:
    def __init__(self, visits: Visits) -> None:
        self._visits = visits
        self.key, self.revision, self.open_tab = hidden(), hidden(), hidden("Compare")
        self._drawn = {name: hidden() for name in ("Compare", "Spacing", "Train", "Inspect", "Export")}

    @contextmanager
    def tab(self, name: str) -> Iterator[Tab]:
        with gr.Tab(name, id=name) as tab:
            yield Tab(self._drawn[name].change)
        tab.select(None, outputs=self.open_tab, js=f"() => {name!r}", **QUIET)
        gr.on(
            [self.revision.change, self.open_tab.change],
            None,
            [self.open_tab, self.revision, self._drawn[name]],
            self._drawn[name],
            js=f"(open, revision, drawn) => open === {name!r} ? revision : drawn",
            **QUIET,
        )

    def listen(
        self,
        triggers: Sequence[Trigger],
        handler: Handler,
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        *,
        status: gr.HTML,
        action: bool = False,
    ) -> Dependency:
        """For what answers at once. With `action`, the handler's second argument is the clicked button's value."""

        def respond(event: gr.EventData, key: str, *values: Any) -> Updates:
            try:
                visit = self._visits[key]
                before = visit.revision
                with _interactive():
                    result = handler(visit, *_action(event, action), *values)
                return self._updates(visit, before, status, outputs, result)
            except Exception as error:
                return {status: _failure_html(error)}

        all_outputs = list(dict.fromkeys([*outputs, status, self.revision]))
        return gr.on(
            triggers, respond, [self.key, *inputs], all_outputs, queue=False, trigger_mode="always_last", **QUIET
        )

    def typing_panel(self, draw: Callable[[Visit, str], str], **options: Any) -> gr.HTML:
        """Shows `draw` of the box #text at each keystroke, and fires `.submit` when the typing pauses."""

        def answer(request: dict[str, str]) -> str:
            try:
                with _interactive():
                    return draw(self._visits[request["key"]], request["text"])
            except Exception as error:
                return _failure_html(error)

        return panel(script=_TYPING_SCRIPT, server_functions=[answer], **options)

    def task(
        self,
        triggers: Sequence[Trigger],
        handler: Handler,
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        *,
        status: gr.HTML,
        label: str = "Working",
        action: bool = False,
        heavy: bool = False,
    ) -> Dependency:
        """For what takes a while: `status` shows progress and Cancel. `heavy` tasks take turns.

        A handler with a keyword-only parameter `login` gets the visitor's gr.OAuthToken, or None.
        """
        slot = f"job {id(status)}"
        wants_login = "login" in inspect.signature(handler).parameters

        def respond(event: gr.EventData, login: gr.OAuthToken | None, key: str, *values: Any) -> Iterator[Updates]:
            job = None
            try:
                visit = self._visits[key]
                before = visit.revision
                arguments = (*_action(event, action), *values)
                extra = {"login": login} if wants_login else {}
                job = visit.memo[slot] = Job(lambda: handler(visit, *arguments, **extra), label, heavy=heavy)
                while not wait([job.outcome], timeout=0.3).done:
                    yield {status: busy_html(job.step)}
                yield self._updates(visit, before, status, outputs, job.outcome.result())
            except Exception as error:
                yield {status: _failure_html(error)}
            finally:
                if job:
                    job.cancel()  # the visitor may have left

        def cancel(key: str) -> None:
            if job := self._visits[key].memo.get(slot):
                job.cancel()

        status.click(cancel, self.key, queue=False, **QUIET)
        all_outputs = list(dict.fromkeys([*outputs, status, self.revision]))
        is_click = all(trigger.event_name == "click" for trigger in triggers)
        mode = "once" if is_click else "always_last"  # a double click must not do it twice
        return gr.on(
            triggers, respond, [self.key, *inputs], all_outputs, concurrency_limit=16, trigger_mode=mode, **QUIET
        )

    def _updates(self, visit: Visit, before: int, status: gr.HTML, outputs: Sequence[Any], result: Any) -> Updates:
        updates: Updates = {status: ""}
        if visit.revision != before:
            updates[self.revision] = str(visit.revision)
        if result is None:
            return updates
        if isinstance(result, dict) and "__type__" not in result:  # gr.update() is a dict too, and has that key
            return updates | result
        values = result if len(outputs) > 1 else [result]
        return updates | dict(zip(outputs, values, strict=True))


@contextmanager
def _interactive() -> Iterator[None]:
    """Such work waits for no install, and prints no progress."""
    with workload("typing"), progress.watched_by(lambda _: None):
        yield


def _action(event: gr.EventData, wanted: bool) -> list[str]:
    return [str(event.action)] if wanted else []


def _failure_html(error: Exception) -> str:
    if isinstance(error, Cancelled):
        return view(muted("Cancelled."))
    if isinstance(error, ExplorerError):
        return error_html(str(error))
    logging.getLogger("explorer").error("A request failed", exc_info=error)
    return error_html(f"Something went wrong ({type(error).__name__}). Your work is safe; the server's log has more.")
