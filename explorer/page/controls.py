"""Panels, and the kinds of control that several tabs have."""

from pathlib import Path
from typing import Any

import gradio as gr

Trigger = Any  # such as `button.click`, which Gradio makes at run time
QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
# A browser's spelling help would change the very characters that are being looked at.
_VERBATIM = gr.InputHTMLAttributes(spellcheck=False, autocorrect="off", autocapitalize="off", autocomplete="off")


def read_script(name: str) -> str:
    return (Path(__file__).parent / name).read_text("utf-8")


def panel(value: str = "", on_load: str = "listen(element, sendAction)", **options: Any) -> gr.HTML:
    """Returns a panel for a view. The actions of its buttons go to the session."""
    return gr.HTML(value, js_on_load=on_load, apply_default_css=False, elem_classes="shows-view", **options)


def choosing_panel(**options: Any) -> gr.HTML:
    """Returns a panel whose buttons fire its `.submit`, for actions that need the values of Gradio's fields."""
    return panel(on_load="listen(element, (action) => sendChoice(action, trigger))", **options)


def hidden(value: str = "", **options: Any) -> gr.Textbox:
    return gr.Textbox(value, visible="hidden", show_label=False, container=False, **options)


def changes(*controls: Any) -> list[Trigger]:
    """Returns the triggers of any change to the controls. `.input` would miss deleting, pasting and undoing."""
    return [control.change for control in controls]


def commits(*boxes: gr.Textbox) -> list[Trigger]:
    """Returns the triggers of Enter and of leaving, for boxes whose half-typed values mean nothing."""
    return [trigger for box in boxes for trigger in (box.submit, box.blur)]


def text_box(value: str = "", **options: Any) -> gr.Textbox:
    return gr.Textbox(value, elem_classes="mono", html_attributes=_VERBATIM, **options)


def switch(label: str, value: bool = False, **options: Any) -> gr.Checkbox:
    """Returns a checkbox for a row with the class "switches"."""
    return gr.Checkbox(value, label=label, container=False, scale=0, **options)
