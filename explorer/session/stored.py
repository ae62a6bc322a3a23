"""The stored form of a session. What a released version wrote must open in every later one.

A document refers to a tokenizer, and a tokenizer to its files, by the SHA-256 of their content.
"""

import json
from collections.abc import Callable
from itertools import groupby
from typing import Any, TypeVar

import msgspec

from explorer.core.edits import edits_from_json, edits_to_json
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.features.prune import PruningReport
from explorer.features.train import Report
from explorer.session.form import Form
from explorer.session.shelf import Item
from explorer.session.state import Choice, State, StateChange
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
    path: str = ""
    unrepaired: str = ""
    copies: int = 1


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
    left: dict[str, str] = {}
    holds_typing: bool = True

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
    keeps_shelf: bool | None = None  # once it has expired. None: wherever there is no common shelf.

    @property
    def items(self) -> set[str]:
        return set(self.shelf).union(*(change.items for change in (*self.undos, *self.redos)))


def encode(document: msgspec.Struct) -> bytes:
    """Returns the document as JSON. Python's own encoder keeps a lone surrogate, or infinity, as it is."""
    return json.dumps(msgspec.to_builtins(document, str_keys=True), separators=(",", ":")).encode()


def decode(data: bytes, kind: type[T]) -> T:
    """Returns the document in that JSON, and raises ValueError if it is damaged."""
    content = json.loads(data)
    if msgspec.convert(content, _Versioned).format_version > FORMAT_VERSION:
        raise NewerFormat("Some of your work was saved by a later release. Upgrade Tokenizer Explorer to open it.")
    return msgspec.convert(content, kind, str_keys=True)


def pack_item(item: Item, files: dict[str, str]) -> StoredItem:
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
        item.path,
        item.unrepaired,
        item.copies,
    )


def unpack_item(stored: StoredItem, files: Files) -> Item:
    tokenizer = Tokenizer(files, stored.origin, notes=stored.notes, report=stored.report or stored.pruning_report)
    for run in stored.edits:
        tokenizer = with_edits(tokenizer, edits_from_json(run))
    return Item(tokenizer, stored.facts, stored.arrived, stored.code, stored.path, stored.unrepaired, stored.copies)


def pack_state(state: State, running: list[str], name_of: Callable[[Item], str], keeps_shelf: bool) -> StoredState:
    def pack(change: StateChange) -> StoredChange:
        current = name_of(change.current) if change.current else None
        added, removed = list(map(name_of, change.added)), list(map(name_of, change.removed))
        return StoredChange(
            change.label,
            current,
            added,
            removed,
            change.form,
            dict(change.choices),
            dict(change.left),
            change.holds_typing,
        )

    shelf = list(map(name_of, state.shelf.values()))
    undos, redos = list(map(pack, state.undos)), list(map(pack, state.redos))
    return StoredState(
        FORMAT_VERSION,
        name_of(state.current),
        shelf,
        state.form,
        dict(state.choices),
        undos,
        redos,
        running,
        keeps_shelf,
    )


def unpack_state(stored: StoredState, items: dict[str, Item], fallback: Callable[[], Item]) -> State:
    """Returns the stored state. If some items could not be read, it keeps the rest but not the history."""

    def unpack(change: StoredChange) -> StateChange:
        current = items[change.current] if change.current else None
        added, removed = tuple(items[name] for name in change.added), tuple(items[name] for name in change.removed)
        return StateChange(
            change.label, current, added, removed, change.form, change.choices, change.left, change.holds_typing
        )

    current = items.get(stored.current) or fallback()
    shelf = {items[name].revision: items[name] for name in stored.shelf if name in items} | {current.revision: current}
    if stored.items - items.keys():
        return State(current, shelf, stored.form, stored.choices)
    undos, redos = tuple(map(unpack, stored.undos)), tuple(map(unpack, stored.redos))
    return State(current, shelf, stored.form, stored.choices, undos, redos)
