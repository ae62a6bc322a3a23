"""A step of the history, and how it spares what was typed after it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from explorer.session.form import Form
from explorer.session.shelf import Item

Choice = str | bool | int | float | list[str] | None  # what a control holds. None is its default.
Choices = Mapping[str, Choice]
_FORM = "form"


@dataclass(frozen=True)
class Change:
    """What an action does. Whatever it leaves out stays as it is."""

    label: str  # completes "Undo …"
    current: Item | None = None  # it goes onto the shelf, and stays there after an undo unless it is also `added`
    added: tuple[Item, ...] = ()
    removed: tuple[Item, ...] = ()
    form: Form | None = None
    choices: Choices = field(default_factory=dict)
    # These two are for a step that takes another back.
    left: Mapping[str, str] = field(default_factory=dict)  # the `text_digests` of what that one left in the fields
    holds_typing: bool = False  # what its Redo puts in them may have been typed, and not made by an action

    @property
    def texts(self) -> "Change":
        """The part that fills in text boxes, as a step of its own."""
        choices = {name: value for name, value in self.choices.items() if _is_text_box(name)}
        return Change("replacing your text", form=self.form, choices=choices, holds_typing=self.holds_typing)


def text_digests(change: Change, form: Form, choices: Choices) -> dict[str, str]:
    """Return a digest of what is in each text box that the change fills in."""
    texts: dict[str, object] = {name: choices.get(name) or "" for name in change.texts.choices}
    if change.form:
        texts[_FORM] = form.text, form.pair
    return {name: hashlib.sha256(repr(text).encode()).hexdigest()[:20] for name, text in texts.items()}


def next_steps(step: Change, form: Form, choices: Choices) -> tuple[Change, Change | None]:
    """Return what to apply of a step, and what remains of it.

    A box that was typed in since is left alone, and its earlier text waits for a step of its own.
    """
    now, brought = text_digests(step, form, choices), text_digests(step, step.form or form, step.choices)
    typed_in = {name for name, digest in step.left.items() if digest != now[name]}
    waiting = {name for name in typed_in if brought[name] not in (step.left[name], now[name])}
    applied = replace(step, choices={name: value for name, value in step.choices.items() if name not in typed_in})
    if step.form and _FORM in typed_in:
        kept = replace(step.form, text=form.text, pair=form.pair, kind=form.kind, escapes=form.escapes)
        applied = replace(applied, form=kept)
    if not waiting:
        return applied, None
    choices_left = {name: value for name, value in step.choices.items() if name in waiting}
    return applied, replace(step.texts, form=step.form if _FORM in waiting else None, choices=choices_left)


def _is_text_box(name: str) -> bool:
    """Of the choices that actions set, those that are picked and not typed are the tabs and the style."""
    return name.rpartition(".")[2] not in ("tab", "view", "style")
