"""All that one person has, as an immutable value, and the changes to it that can be undone."""

import hashlib
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from explorer.core import limits
from explorer.session.form import Form
from explorer.sources.naming import distinct
from explorer.tokenizer.value import Tokenizer, digest_of, edits_of, origin_of

Choice = str | bool | int | float | list[str] | None  # what a control holds. None is its default.


@dataclass(frozen=True)
class Item:
    """A tokenizer on the shelf."""

    tokenizer: Tokenizer
    facts: str  # its kind and size, so that the shelf can be listed without loading it in an engine
    arrived: float  # when it was loaded or trained, in seconds since the epoch
    code: str = ""  # the Python that trained it
    revision: str = field(init=False)  # what views and actions name it by. Any edit, or a new name, gives another.

    def __post_init__(self) -> None:
        content = f"{digest_of(self.tokenizer)} {self.tokenizer.name!r}"
        object.__setattr__(self, "revision", hashlib.sha256(content.encode()).hexdigest()[:20])

    @classmethod
    def of(cls, tokenizer: Tokenizer, code: str = "") -> Self:
        """Raises if the tokenizer does not load, so none such gets onto a shelf."""
        return cls(tokenizer, f"{tokenizer.kind} · {tokenizer.vocab_size:,} tokens", time.time(), code)

    @property
    def can_be_loaded_again(self) -> bool:
        return origin_of(self.tokenizer).on_hub and not edits_of(self.tokenizer)


@dataclass(frozen=True)
class Change:
    """What an action does. Whatever it leaves out stays as it is."""

    label: str  # completes "Undo …"
    current: Item | None = None  # it goes onto the shelf, and stays there after an undo unless it is also `added`
    added: tuple[Item, ...] = ()
    removed: tuple[Item, ...] = ()
    form: Form | None = None
    choices: Mapping[str, Choice] = field(default_factory=dict)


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
        """The shelf in the order of arrival, each item under a name of its own."""
        in_order = sorted(self.shelf.values(), key=lambda item: (item.arrived, item.revision))
        return distinct((item.tokenizer.name, item) for item in in_order)

    @property
    def current_name(self) -> str:
        return next(name for name, item in self.named.items() if item.revision == self.current.revision)

    @property
    def items(self) -> list[Item]:
        """Those on the shelf, and those that an undo or a redo would bring back."""
        found = list(self.shelf.values())
        for change in (*self.undos, *self.redos):
            found += [*filter(None, [change.current]), *change.added, *change.removed]
        return found

    def after(self, change: Change) -> Self:
        """One that changes nothing leaves no step in the history."""
        state, undo = self._applied(change)
        if state == self:
            return self
        return replace(state, undos=(*self.undos, undo)[-limits.UNDO_STEPS.value :], redos=())

    def undone(self) -> Self:
        if not self.undos:
            return self
        state, redo = self._applied(self.undos[-1])
        return replace(state, undos=self.undos[:-1], redos=(*self.redos, redo))

    def redone(self) -> Self:
        if not self.redos:
            return self
        state, undo = self._applied(self.redos[-1])
        return replace(state, undos=(*self.undos, undo), redos=self.redos[:-1])

    def with_choices(self, choices: Mapping[str, Choice]) -> Self:
        merged = {**self.choices, **choices}
        return replace(self, choices={name: value for name, value in merged.items() if value is not None})

    def with_items(self, items: Iterable[Item]) -> Self:
        """For those that come from elsewhere, which is no step in the history."""
        return replace(self, shelf={**{item.revision: item for item in items}, **self.shelf})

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
        return replace(self.with_choices(change.choices), current=current, shelf=shelf, form=form or self.form), reverse


def editing(old: Item, tokenizer: Tokenizer, label: str) -> Change:
    """The edited tokenizer takes the place of the one on the bench."""
    new = replace(old, tokenizer=tokenizer, facts=Item.of(tokenizer).facts)
    return Change(label, current=new, added=(new,), removed=(old,))


def taking(state: State, new: Item) -> Change:
    """Another tokenizer goes onto the bench. On a full shelf, what is easiest to get back makes room."""
    if new.revision in state.shelf and not new.code:
        new = state.shelf[new.revision]
    others = [item for item in state.shelf.values() if item.revision != new.revision]
    others.sort(key=lambda item: not item.can_be_loaded_again)
    surplus = max(len(others) + 1 - limits.SHELF.value, 0)
    return Change(f"the switch to {new.tokenizer.name}", current=new, removed=tuple(others[:surplus]))
