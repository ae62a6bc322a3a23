"""The controls whose values the session holds. A reload restores them, and an action or its undo may set them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from explorer.page.controls import Trigger, changes, hidden
from explorer.page.page import Click, Handler, Page, Tab, Updates
from explorer.session.form import Form
from explorer.session.session import Session
from explorer.session.state import Choice

_LARGEST = 2**53  # that a browser holds exactly


class Fields:
    def __init__(self, page: Page) -> None:
        self._page = page
        self.filled = hidden("0", elem_id="filled")  # the session's `changed_at` when it last filled them in
        self.form_controls: dict[str, Any] = {}  # by the field of Form
        self._choices: dict[str, Any] = {}
        self._tabs: dict[str, gr.Tabs] = {}

    def remember(self, group: str, triggers: Sequence[Trigger] = (), /, **controls: Any) -> None:
        """Keeps each control's value as the choice `group.name`, at those triggers or else at any change."""
        self._remember({f"{group}.{name}": control for name, control in controls.items()}, triggers)

    def act(self, triggers: Sequence[Trigger], handler: Handler, *groups: str, inputs: Sequence[Any] = ()) -> None:
        """Connects an action that reads those groups from the session. It first stores them, as they are on screen."""
        controls = {name: each for name, each in self._choices.items() if name.partition(".")[0] in groups}

        def store_and_act(session: Session, click: Click, filled: str, *values: Any) -> None:
            _store(session, filled, dict(zip(controls, values, strict=False)))
            handler(session, click, *values[len(controls) :])

        self._page.respond_to(triggers, store_and_act, [self.filled, *controls.values(), *inputs])

    def build_sub_tabs(self, name: str, views: Mapping[str, Callable[..., None]], within: Tab) -> None:
        """Builds a tab for each view. The open one is kept as the choice `name.view`."""
        open_view = self._page.open_view
        builders = {title: partial(build, self._page, fields=self) for title, build in views.items()}
        self.remember_tab(
            f"{name}.view", self._page.build_tabs(builders, open_view, within.refresh, elem_id=name), open_view
        )

    def remember_tab(self, name: str, tabs: gr.Tabs, open_tab: gr.Textbox) -> None:
        self._tabs[name] = tabs
        self._remember({name: open_tab})

    def _remember(self, controls: Mapping[str, Any], triggers: Sequence[Trigger] = ()) -> None:
        def choose(session: Session, filled: str, *values: Any) -> None:
            _store(session, filled, dict(zip(controls, values, strict=True)))

        self._choices |= controls
        self._page.draw(triggers or changes(*controls.values()), choose, [self.filled, *controls.values()])

    @property
    def outputs(self) -> list[Any]:
        return [self.filled, *self.form_controls.values(), *self._choices.values(), *self._tabs.values()]

    def refill(self, session: Session, filled: str) -> Updates:
        """Returns the values of only those fields that an action has set since, so that no typing is overwritten."""
        changed_at, state = session.changed_at, session.state
        updates: Updates = {self.filled: str(changed_at)}
        for name, control in self.form_controls.items():
            if has_set_field(session, name, filled):
                updates[control] = _to_field_value(state.form, name)
        for name, control in self._choices.items():
            if session.has_set(name, filled):
                updates[control] = _make_restorable(control, state.choices.get(name, control.value))
                if name in self._tabs:
                    updates[self._tabs[name]] = gr.Tabs(selected=updates[control])
        return updates


def has_set_field(session: Session, name: str, filled: str) -> bool:
    """Tells whether an action has set that field of the form since the screen last filled it in."""
    return session.has_set("engines" if name == "engines" else "form", filled)


def _store(session: Session, filled: str, values: Mapping[str, Any]) -> None:
    session.choose({name: _to_choice(value) for name, value in values.items() if not session.has_set(name, filled)})


def _to_choice(value: Any) -> Choice:
    """Returns the value in plain types. Gradio gives an upload's path as a str of its own kind."""
    return list(map(str, value)) if isinstance(value, list) else value


def _make_restorable(control: Any, value: Any) -> Any:
    """Returns the value without uploads that have been deleted, and within the 64 bits that a reply can hold."""
    if isinstance(value, int) and value.bit_length() >= 64:
        return max(-_LARGEST, min(value, _LARGEST))
    if isinstance(control, gr.File) and value:
        return [path for path in value if Path(path).exists()] or None
    return value


def _to_field_value(form: Form, name: str) -> Any:
    value = getattr(form, name)
    if name == "max_length":
        return str(value or "")
    return list(value) if isinstance(value, tuple) else value
