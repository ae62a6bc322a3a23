"""The stored form of a session. What a released version wrote must open in every later one.

A document refers to a tokenizer, and a tokenizer to its files, by the SHA-256 of their content.
"""

from collections.abc import Callable
from itertools import groupby
from typing import Any, TypeVar

import msgspec

from explorer.core.edits import edits_from_json, edits_to_json
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.features.prune.result import PruningReport
from explorer.features.train.result import Report
from explorer.session.form import Form
from explorer.session.state import Change, Choice, Item, State
from explorer.tokenizer.value import Origin, Tokenizer, edits_of, origin_of, with_edits

FORMAT_VERSION = 1
T = TypeVar("T")


class NewerFormat(ExplorerError):
    """A later release wrote this, so it is neither read nor touched."""


class _Versioned(msgspec.Struct):
    format_version: int


class StoredItem(_Versioned):
    files: dict[str, str]
    origin: Origin
    edits: list[dict[str, Any]]  # a run of one kind each, which keeps their order
    notes: tuple[str, ...]
    report: Report | None
    facts: str
    arrived: float
    code: str
    pruning_report: PruningReport | None = None


class ShelfEntry(_Versioned):
    item: str

    @property
    def items(self) -> set[str]:
        return {self.item}


class StoredChange(msgspec.Struct):
    label: str
    current: str | None
    added: list[str]
    removed: list[str]
    form: Form | None
    choices: dict[str, Choice]

    @property
    def items(self) -> set[str]:
        return {*filter(None, [self.current]), *self.added, *self.removed}


class StoredState(_Versioned):
    current: str
    shelf: list[str]
    form: Form
    choices: dict[str, Choice]
    undos: list[StoredChange]
    redos: list[StoredChange]
    running: list[str]  # the labels of the trainings that had not ended

    @property
    def items(self) -> set[str]:
        return set(self.shelf).union(*(change.items for change in (*self.undos, *self.redos)))


def decoded(data: bytes, kind: type[T]) -> T:
    """Raises ValueError if it is damaged."""
    if msgspec.json.decode(data, type=_Versioned).format_version > FORMAT_VERSION:
        raise NewerFormat("Some of your work was saved by a later release. Upgrade Tokenizer Explorer to open it.")
    return msgspec.json.decode(data, type=kind)


def stored_item(item: Item, files: dict[str, str]) -> StoredItem:
    tokenizer = item.tokenizer
    edits = [edits_to_json(run) for _, run in groupby(edits_of(tokenizer), lambda edit: edit.section)]
    return StoredItem(
        FORMAT_VERSION,
        files,
        origin_of(tokenizer),
        edits,
        tokenizer.notes,
        tokenizer.report if isinstance(tokenizer.report, Report) else None,
        item.facts,
        item.arrived,
        item.code,
        tokenizer.report if isinstance(tokenizer.report, PruningReport) else None,
    )


def restored_item(stored: StoredItem, files: Files) -> Item:
    tokenizer = Tokenizer(files, stored.origin, notes=stored.notes, report=stored.report or stored.pruning_report)
    for run in stored.edits:
        tokenizer = with_edits(tokenizer, edits_from_json(run))
    return Item(tokenizer, stored.facts, stored.arrived, stored.code)


def stored_state(state: State, running: list[str], name_of: Callable[[Item], str]) -> StoredState:
    def stored(change: Change) -> StoredChange:
        current = name_of(change.current) if change.current else None
        added, removed = list(map(name_of, change.added)), list(map(name_of, change.removed))
        return StoredChange(change.label, current, added, removed, change.form, dict(change.choices))

    shelf = list(map(name_of, state.shelf.values()))
    undos, redos = list(map(stored, state.undos)), list(map(stored, state.redos))
    return StoredState(
        FORMAT_VERSION, name_of(state.current), shelf, state.form, dict(state.choices), undos, redos, running
    )


def restored_state(stored: StoredState, items: dict[str, Item], fallback: Callable[[], Item]) -> State:
    """If some items could not be read, the others and the texts are kept, but the history is not."""

    def restored(change: StoredChange) -> Change:
        current = items[change.current] if change.current else None
        added, removed = tuple(items[name] for name in change.added), tuple(items[name] for name in change.removed)
        return Change(change.label, current, added, removed, change.form, change.choices)

    current = items.get(stored.current) or fallback()
    shelf = {items[name].revision: items[name] for name in stored.shelf if name in items} | {current.revision: current}
    if stored.items - items.keys():
        return State(current, shelf, stored.form, stored.choices)
    undos, redos = tuple(map(restored, stored.undos)), tuple(map(restored, stored.redos))
    return State(current, shelf, stored.form, stored.choices, undos, redos)
