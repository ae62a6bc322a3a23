"""All that one person has, as an immutable value, and the changes to it that can be undone."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from explorer.core import limits
from explorer.core.wording import distinct
from explorer.session.form import Form
from explorer.session.shelf import Item
from explorer.tokenizer.value import Tokenizer, source_files_of

Choice = str | bool | int | float | list[str] | None  # what a control holds. None is its default.
Choices = Mapping[str, Choice]
DRAFT = "chat.draft"  # the choice that holds a typed chat template, until the tokenizer is given that
_FORM = "form"


@dataclass(frozen=True)
class StateChange:
    """What one action does to the state. Whatever it leaves out stays as it is."""

    label: str  # completes "Undo …"
    current: Item | None = None  # it goes onto the shelf, and stays there after an undo unless it is also `added`
    added: tuple[Item, ...] = ()
    removed: tuple[Item, ...] = ()
    form: Form | None = None
    choices: Choices = field(default_factory=dict)
    # These two are for a step that takes another back.
    left: Mapping[str, str] = field(default_factory=dict)  # the `_hash_texts` of what that one left in the fields
    holds_typing: bool = False  # what its Redo puts in them may have been typed, and not made by an action

    @property
    def texts(self) -> "StateChange":
        """Returns the part that fills in text boxes, as a step of its own."""
        choices = {name: value for name, value in self.choices.items() if _is_text_box(name)}
        return StateChange("replacing your text", form=self.form, choices=choices, holds_typing=self.holds_typing)


def _hash_texts(change: StateChange, form: Form, choices: Choices) -> dict[str, str]:
    """Returns a digest of what is in each text box that the change fills in."""
    texts: dict[str, object] = {name: choices.get(name) or "" for name in change.texts.choices}
    if change.form:
        texts[_FORM] = form.text, form.pair
    return {name: hashlib.sha256(repr(text).encode()).hexdigest()[:20] for name, text in texts.items()}


def _split_step(step: StateChange, form: Form, choices: Choices) -> tuple[StateChange, StateChange | None]:
    """Returns what to apply of a step, and what remains of it.

    A box that was typed in since is left alone, and its earlier text waits for a step of its own.
    """
    now, brought = _hash_texts(step, form, choices), _hash_texts(step, step.form or form, step.choices)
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
    """Returns whether that choice is typed. Of those that actions set, only tabs and Train's choices are picked."""
    return name.rpartition(".")[2] not in ("tab", "view", "mode", "style")


@dataclass(frozen=True)
class State:
    current: Item  # the one on the bench
    shelf: Mapping[str, Item]  # by revision, with the current one. The one unused for longest comes first.
    form: Form
    choices: Mapping[str, Choice] = field(default_factory=dict)  # the other controls, by name
    undos: tuple[StateChange, ...] = ()  # each takes back one action, the latest last
    redos: tuple[StateChange, ...] = ()

    @classmethod
    def opening(cls, item: Item, form: Form) -> Self:
        return cls(item, {item.revision: item}, form)

    @property
    def named(self) -> dict[str, Item]:
        """Returns the shelf in the order of arrival, each item under a name that stands for nothing else."""
        in_order = sorted(self.shelf.values(), key=lambda item: (item.arrived, item.revision))
        uses = Counter(item.tokenizer.name for item in in_order)

        def name(item: Item) -> str:
            is_ambiguous = uses[item.tokenizer.name] > 1 or item.has_hub_name or item.unrepaired
            return item.full_name if is_ambiguous else item.tokenizer.name

        return distinct((name(item), item) for item in in_order)

    @property
    def current_name(self) -> str:
        return next(name for name, item in self.named.items() if item.revision == self.current.revision)

    @property
    def spare(self) -> list[Item]:
        """Returns the items that no view needs, the longest unused first. A repaired one needs its source."""
        needed = {item.unrepaired for item in self.shelf.values()}
        others = (item for item in self.shelf.values() if item.revision != self.current.revision)
        return [item for item in others if source_files_of(item.tokenizer).digest not in needed]

    @property
    def items(self) -> list[Item]:
        """Returns the items on the shelf, and those that an undo or a redo would bring back."""
        found = list(self.shelf.values())
        for change in (*self.undos, *self.redos):
            found += [*filter(None, [change.current]), *change.added, *change.removed]
        return found

    def apply(self, change: StateChange) -> Self:
        """Returns the state after the change, which is a step in the history unless it changes nothing.

        Redo ends here, but the typing that it held can still be brought back.
        """
        state, undo = self._apply_with_reverse(self._spare_equals(change))
        if state == self:
            return self
        typing = [
            each for each in (step.texts for step in self.redos) if each.holds_typing and (each.form or each.choices)
        ]
        return replace(state, undos=(*self.undos, *typing, undo)[-limits.UNDO_STEPS.value :], redos=())

    def undo(self) -> Self:
        state, undos, redos = self._step(self.undos, self.redos)
        return replace(state, undos=undos, redos=redos)

    def redo(self) -> Self:
        state, redos, undos = self._step(self.redos, self.undos)
        return replace(state, undos=undos, redos=redos)

    def with_choices(self, choices: Mapping[str, Choice]) -> Self:
        merged = {**self.choices, **choices}
        return replace(self, choices={name: value for name, value in merged.items() if value is not None})

    def with_items(self, items: Iterable[Item]) -> Self:
        """Returns the state with items from elsewhere, in the order of their use. That is no step in the history."""
        given = {item.revision: self.shelf.get(item.revision, item) for item in items}
        shelf = {revision: item for revision, item in self.shelf.items() if revision not in given} | given
        return replace(self, shelf=shelf | {self.current.revision: shelf.pop(self.current.revision)})

    def without_item(self, gone: Item) -> Self:
        return replace(self, shelf={revision: item for revision, item in self.shelf.items() if item != gone})

    def _step(
        self, steps: tuple[StateChange, ...], opposite: tuple[StateChange, ...]
    ) -> tuple[Self, tuple[StateChange, ...], tuple[StateChange, ...]]:
        """Applies the last of `steps`, and returns the new state with what becomes of both lists."""
        if not steps:
            return self, steps, opposite
        step, remainder = _split_step(steps[-1], self.form, self.choices)
        state, reverse = self._apply_with_reverse(step)
        if remainder and state == self:  # the step is only about the text, so that is what the click asks for
            step, remainder = replace(remainder, label=step.label), None
            state, reverse = self._apply_with_reverse(step)
        # A step that does not know what was left in a box may have replaced typing.
        unknown = _hash_texts(reverse, self.form, self.choices).keys() - step.left.keys()
        reverse = replace(reverse, holds_typing=step.holds_typing or bool(unknown))
        return state, (*steps[:-1], *filter(None, [remainder])), (*opposite, reverse)

    def _spare_equals(self, change: StateChange) -> StateChange:
        """Returns the change so that an edit does not carry off an equal tokenizer that is on the shelf already."""
        if not change.current or change.current not in change.added:
            return change
        new = change.current
        if new.revision == self.current.revision:
            return replace(change, current=None, added=(), removed=())
        there = self.shelf.get(new.revision)
        new = replace(there, copies=there.copies + 1) if there else replace(new, copies=1)
        staying = [replace(old, copies=old.copies - 1) for old in change.removed if old.copies > 1]
        return replace(change, current=new, added=(*staying, new))

    def _apply_with_reverse(self, change: StateChange) -> tuple[Self, StateChange]:
        """Returns the new state, and the change that takes this one back."""
        current = change.current or self.current
        shelf = dict(self.shelf)
        for item in (*change.removed, current):
            shelf.pop(item.revision, None)
        for item in (*change.added, current):
            shelf[item.revision] = item
        form = None if change.form == self.form else change.form
        reverse = StateChange(
            change.label,
            current=self.current,
            added=tuple(item for revision, item in self.shelf.items() if shelf.get(revision) != item),
            removed=tuple(item for item in change.added if item.revision not in self.shelf),
            form=self.form if form else None,
            choices={name: self.choices.get(name) for name in change.choices},
        )
        state = replace(self.with_choices(change.choices), current=current, shelf=shelf, form=form or self.form)
        return state, replace(reverse, left=_hash_texts(reverse, state.form, state.choices))


def make_edit(old: Item, tokenizer: Tokenizer, label: str) -> StateChange:
    """Returns the change that puts an edited tokenizer in the old one's place. That stays if its files differ."""
    new = replace(old, tokenizer=tokenizer, facts=Item.of(tokenizer).facts)
    files = source_files_of(old.tokenizer)
    if source_files_of(tokenizer).digest == files.digest:
        return StateChange(label, current=new, added=(new,), removed=(old,))
    new = replace(new, path="", unrepaired=old.unrepaired or files.digest)
    return StateChange(label, current=new, added=(new,))


def make_switch(state: State, new: Item) -> StateChange:
    """Returns the change that puts another tokenizer on the bench, without what belonged to the one before."""
    there = state.shelf.get(new.revision)
    if there and not new.code:
        new = replace(there, path=there.path and new.path)
    form = replace(state.form, engines=Form.engines, has_example_engines=False)
    return StateChange(
        f"the switch to {new.tokenizer.name}",
        current=new,
        form=form if state.form.has_example_engines else None,
        choices={DRAFT: None} if DRAFT in state.choices else {},
    )
