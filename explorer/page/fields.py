"""The controls whose values the session holds. A reload restores them, and an action or its undo may set them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from explorer.page.controls import changes, hidden
from explorer.page.page import Page, Tab, Updates
from explorer.session.form import Form
from explorer.session.history import Choice
from explorer.session.session import Session

_LARGEST = 2**53  # that a browser holds exactly


class Fields:
    def __init__(self, page: Page) -> None:
        self._page = page
        self.filled = hidden("0", elem_id="filled")  # the session's `changed_at` when it last filled them in
        self.form_controls: dict[str, Any] = {}  # by the field of Form
        self._choices: dict[str, Any] = {}
        self._tabs: dict[str, gr.Tabs] = {}

    def remember(self, group: str, **controls: Any) -> None:
        """Each becomes the choice `group.name`."""
        self._remember({f"{group}.{name}": control for name, control in controls.items()})

    def sub_tabs(self, name: str, views: Mapping[str, Callable[..., None]], within: Tab) -> None:
        """Each view is built as a tab is. The open one becomes the choice `name.view`."""
        open_view = hidden(next(iter(views)))
        builders = {title: partial(build, self._page, fields=self) for title, build in views.items()}
        self.remember_tab(f"{name}.view", self._page.tabs(builders, open_view, within.refresh, elem_id=name), open_view)

    def remember_tab(self, name: str, tabs: gr.Tabs, open_tab: gr.Textbox) -> None:
        self._tabs[name] = tabs
        self._remember({name: open_tab})

    def _remember(self, controls: Mapping[str, Any]) -> None:
        def choose(session: Session, filled: str, *values: Any) -> None:
            chosen = zip(controls, map(_plain, values), strict=True)
            session.choose({name: value for name, value in chosen if not session.has_set(name, filled)})

        self._choices |= controls
        self._page.draw(changes(*controls.values()), choose, [self.filled, *controls.values()])

    @property
    def outputs(self) -> list[Any]:
        return [self.filled, *self.form_controls.values(), *self._choices.values(), *self._tabs.values()]

    def refilled(self, session: Session, filled: str) -> Updates:
        """Only what an action has set since, so that nothing that is being typed elsewhere is overwritten."""
        changed_at, state = session.changed_at, session.state
        updates: Updates = {self.filled: str(changed_at)}
        if session.has_set("form", filled):
            updates |= {control: _typed(state.form, name) for name, control in self.form_controls.items()}
        for name, control in self._choices.items():
            if session.has_set(name, filled):
                updates[control] = _restorable(control, state.choices.get(name, control.value))
                if name in self._tabs:
                    updates[self._tabs[name]] = gr.Tabs(selected=updates[control])
        return updates


def _plain(value: Any) -> Choice:
    """Gradio gives an upload's path as a str of its own kind."""
    return list(map(str, value)) if isinstance(value, list) else value


def _restorable(control: Any, value: Any) -> Any:
    """Uploads are deleted after a while, and a reply cannot hold an integer of more than 64 bits."""
    if isinstance(value, int) and value.bit_length() >= 64:
        return max(-_LARGEST, min(value, _LARGEST))
    if isinstance(control, gr.File) and value:
        return [path for path in value if Path(path).exists()] or None
    if getattr(control, "multiselect", False) and not isinstance(value, list):  # stored when it took only one
        return [value] if value else []
    return value


def _typed(form: Form, name: str) -> Any:
    value = getattr(form, name)
    if name == "max_length":
        return str(value or "")
    return list(value) if isinstance(value, tuple) else value
