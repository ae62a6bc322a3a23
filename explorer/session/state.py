"""All that one person has, as an immutable value, and the changes to it that can be undone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from explorer.core import limits
from explorer.session.form import Form
from explorer.session.history import Change, Choice, next_steps, text_digests
from explorer.session.shelf import Item
from explorer.sources.naming import distinct
from explorer.tokenizer.value import Tokenizer, source_files_of


@dataclass(frozen=True)
class State:
    current: Item  # the one on the bench
    shelf: Mapping[str, Item]  # by revision, with the current one. The one unused for longest comes first.
    form: Form
    choices: Mapping[str, Choice] = field(default_factory=dict)  # the other controls, by name
    undos: tuple[Change, ...] = ()  # each takes back one action, the latest last
    redos: tuple[Change, ...] = ()

    @classmethod
    def opening(cls, item: Item, form: Form) -> Self:
        return cls(item, {item.revision: item}, form)

    @property
    def named(self) -> dict[str, Item]:
        """The shelf in the order of arrival, each item under a name that stands for nothing else."""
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
        """Those that no view needs, the one unused for longest first. A repaired one is compared with its source."""
        needed = {item.unrepaired for item in self.shelf.values()}
        others = (item for item in self.shelf.values() if item.revision != self.current.revision)
        return [item for item in others if source_files_of(item.tokenizer).digest not in needed]

    @property
    def items(self) -> list[Item]:
        """Those on the shelf, and those that an undo or a redo would bring back."""
        found = list(self.shelf.values())
        for change in (*self.undos, *self.redos):
            found += [*filter(None, [change.current]), *change.added, *change.removed]
        return found

    def after(self, change: Change) -> Self:
        """One that changes nothing leaves no step in the history. Redo ends here, but not the typing that it held."""
        state, undo = self._applied(self._sparing_equals(change))
        if state == self:
            return self
        typing = [
            each for each in (step.texts for step in self.redos) if each.holds_typing and (each.form or each.choices)
        ]
        return replace(state, undos=(*self.undos, *typing, undo)[-limits.UNDO_STEPS.value :], redos=())

    def undone(self) -> Self:
        state, undos, redos = self._stepped(self.undos, self.redos)
        return replace(state, undos=undos, redos=redos)

    def redone(self) -> Self:
        state, redos, undos = self._stepped(self.redos, self.undos)
        return replace(state, undos=undos, redos=redos)

    def with_choices(self, choices: Mapping[str, Choice]) -> Self:
        merged = {**self.choices, **choices}
        return replace(self, choices={name: value for name, value in merged.items() if value is not None})

    def with_items(self, items: Iterable[Item]) -> Self:
        """For those that come from elsewhere, in the order of their use. That is no step in the history."""
        given = {item.revision: self.shelf.get(item.revision, item) for item in items}
        shelf = {revision: item for revision, item in self.shelf.items() if revision not in given} | given
        return replace(self, shelf=shelf | {self.current.revision: shelf.pop(self.current.revision)})

    def without_item(self, gone: Item) -> Self:
        return replace(self, shelf={revision: item for revision, item in self.shelf.items() if item != gone})

    def _stepped(
        self, steps: tuple[Change, ...], opposite: tuple[Change, ...]
    ) -> tuple[Self, tuple[Change, ...], tuple[Change, ...]]:
        """Apply the last of `steps`, and return the new state with what becomes of both lists."""
        if not steps:
            return self, steps, opposite
        step, remainder = next_steps(steps[-1], self.form, self.choices)
        state, reverse = self._applied(step)
        if remainder and state == self:  # the step is only about the text, so that is what the click asks for
            step, remainder = replace(remainder, label=step.label), None
            state, reverse = self._applied(step)
        # A step that does not know what was left in a box may have replaced typing.
        unknown = text_digests(reverse, self.form, self.choices).keys() - step.left.keys()
        reverse = replace(reverse, holds_typing=step.holds_typing or bool(unknown))
        return state, (*steps[:-1], *filter(None, [remainder])), (*opposite, reverse)

    def _sparing_equals(self, change: Change) -> Change:
        """An edit may pass through a tokenizer that is on the shelf in its own right, and must not carry it off."""
        if not change.current or change.current not in change.added:
            return change
        new = change.current
        if new.revision == self.current.revision:
            return replace(change, current=None, added=(), removed=())
        there = self.shelf.get(new.revision)
        new = replace(there, copies=there.copies + 1) if there else replace(new, copies=1)
        staying = [replace(old, copies=old.copies - 1) for old in change.removed if old.copies > 1]
        return replace(change, current=new, added=(*staying, new))

    def _applied(self, change: Change) -> tuple[Self, Change]:
        """The new state, and the change that takes this one back."""
        current = change.current or self.current
        shelf = dict(self.shelf)
        for item in (*change.removed, current):
            shelf.pop(item.revision, None)
        for item in (*change.added, current):
            shelf[item.revision] = item
        form = None if change.form == self.form else change.form
        reverse = Change(
            change.label,
            current=self.current,
            added=tuple(item for revision, item in self.shelf.items() if shelf.get(revision) != item),
            removed=tuple(item for item in change.added if item.revision not in self.shelf),
            form=self.form if form else None,
            choices={name: self.choices.get(name) for name in change.choices},
        )
        state = replace(self.with_choices(change.choices), current=current, shelf=shelf, form=form or self.form)
        return state, replace(reverse, left=text_digests(reverse, state.form, state.choices))


def editing(old: Item, tokenizer: Tokenizer, label: str) -> Change:
    """The edited tokenizer takes the place of the one on the bench. That one stays if its files were written anew."""
    new = replace(old, tokenizer=tokenizer, facts=Item.of(tokenizer).facts)
    files = source_files_of(old.tokenizer)
    if source_files_of(tokenizer).digest == files.digest:
        return Change(label, current=new, added=(new,), removed=(old,))
    new = replace(new, path="", unrepaired=old.unrepaired or files.digest)
    return Change(label, current=new, added=(new,))


def taking(state: State, new: Item) -> Change:
    """Another tokenizer goes onto the bench."""
    there = state.shelf.get(new.revision)
    if there and not new.code:
        new = replace(there, path=there.path and new.path)
    return Change(f"the switch to {new.tokenizer.name}", current=new)
