"""The differences between two tokenizers: those in what transformers runs, and then all others in their files."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, LoadFailed
from explorer.engines.table import FILE
from explorer.features.diff.facts import Facts, read_edit_facts, read_file_facts, read_loaded_facts, read_text_facts
from explorer.formats.definition import EMBEDDING_MAP, MODEL_CONFIG, MODEL_FILES
from explorer.formats.pipeline import how_stage_differs
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import Tokenizer, files_of, running_pipeline, source_files_of, unedited

EDITS = "the edits"
_MALFORMED = (ExplorerError, AttributeError, KeyError, TypeError, ValueError)


class FieldChange(NamedTuple):
    kind: str
    name: Any
    old: Any  # None where there is none
    new: Any


def find_differences(old: Tokenizer, new: Tokenizer) -> dict[tuple[str, ...], list[FieldChange]]:
    """Returns each difference once, under the files that have it. What transformers runs is under no file."""
    loaded = list(_compare_facts(read_loaded_facts(old), read_loaded_facts(new)))
    said = _Said(loaded)
    places: dict[str, tuple[FieldChange, dict[str, None]]] = {}
    for place, difference in _compare_files(old, new, said):
        if difference not in said:
            places.setdefault(repr(difference), (difference, {}))[1][place] = None
    grouped: dict[tuple[str, ...], list[FieldChange]] = {(): loaded}
    for difference, names in places.values():
        grouped.setdefault(tuple(filter(None, names)), []).append(difference)
    return grouped


def uncompared_files(old: Tokenizer, new: Tokenizer) -> list[str]:
    """Returns a model's configs, if the other folder is only a tokenizer's and so says nothing about a model."""
    for own, other in ((files_of(old), files_of(new)), (files_of(new), files_of(old))):
        if MODEL_CONFIG in own and not any(name in other for name in MODEL_FILES):
            return [name for name in MODEL_FILES if name in own]
    return []


class _Said:
    """The differences in what transformers runs. Ask with `in` whether one in a file only repeats them."""

    def __init__(self, differences: list[FieldChange]) -> None:
        self._by_name = {(each.kind, each.name): each for each in differences}
        self._names = {each.name[0] if each.kind == "flags" else each.name for each in differences}

    def __contains__(self, difference: FieldChange) -> bool:
        kind, name, old, new = difference
        if said := self._by_name.get((kind, name)):
            return (old is None or _are_equal(old, said.old)) and (new is None or _are_equal(new, said.new))
        if name in ("additional_special_tokens", "extra_special_tokens") and isinstance(old or new, list):
            before, after = (
                [token for token in tokens or () if str(token) not in self._names] for tokens in (old, new)
            )
            return before == after
        return kind == "edit" and name in self._names


def _compare_files(old: Tokenizer, new: Tokenizer, said: _Said) -> Iterator[tuple[str, FieldChange]]:
    has_one_source = source_files_of(old) == source_files_of(new)
    if has_one_source:
        stated = (read_edit_facts(each, files_of(each).json("tokenizer_config.json")) for each in (old, new))
        yield from ((EDITS, each) for each in _compare_facts(*stated))
    before, after = (_Folder(each, with_edits=not has_one_source) for each in (old, new))
    for name in sorted((before.names | after.names) - {EMBEDDING_MAP, *uncompared_files(old, new)}):
        if before.versions(name) == after.versions(name):
            continue
        try:
            found = list(_compare_facts(before.facts(name), after.facts(name)))
        except _MALFORMED:
            found = list(_compare_facts(*(read_text_facts(side.versions(name)[0] or b"") for side in (before, after))))
        if name in MODEL_FILES or (name in before.names and name in after.names):
            yield from ((name, each) for each in found)
        elif not all(each in said for each in found):
            yield "", FieldChange("file", name, name in before.names, name in after.names)


class _Folder:
    """A tokenizer's files. `with_edits` adds what its edits would change in them, so that it equals its export."""

    def __init__(self, tokenizer: Tokenizer, with_edits: bool) -> None:
        plain = unedited(tokenizer)
        self._tokenizers = [plain]
        if with_edits and plain != tokenizer:
            self._tokenizers += [rebuild(plain), rebuild(tokenizer)]
        self.names = {name for name in files_of(self._tokenizers[-1]) if len(set(self.versions(name)[1:])) > 1}
        self.names |= set(files_of(plain))

    def versions(self, name: str) -> list[bytes | None]:
        """Returns the file and, if the edits change it, what is written of it without and with them."""
        own, *written = (files_of(each).get(name) for each in self._tokenizers)
        return [own, *written] if len(set(written)) > 1 else [own]

    def facts(self, name: str) -> Facts:
        own, *written = (_read(each, name) for each in self._tokenizers[: len(self.versions(name))])
        if written:
            without, edited = written
            for section in without | edited:
                own[section] = _patch(own[section], without[section], edited[section])
        return own


def _read(tokenizer: Tokenizer, name: str) -> Facts:
    if name not in files_of(tokenizer):
        return defaultdict(dict)
    defaults: Json = {}
    if name == "tokenizer.json":
        with suppress(LoadFailed):
            defaults = running_pipeline(tokenizer, FILE)
    return read_file_facts(name, files_of(tokenizer)[name], defaults)


def _patch(values: dict[Any, Any], before: dict[Any, Any], after: dict[Any, Any]) -> dict[Any, Any]:
    """Returns the values with the changes from `before` to `after` made in them.

    >>> _patch({"a": 1, "b": 1, "c": 1}, {"a": 2, "b": 2, "c": 2}, {"a": 2, "b": 3})
    {'a': 1, 'b': 3}
    """
    kept = {name: value for name, value in values.items() if name in after or name not in before}
    return kept | {name: value for name, value in after.items() if value != before.get(name)}


def _compare_facts(old: Facts, new: Facts) -> Iterator[FieldChange]:
    for section in old | new:
        kind, before, after = section[0], old[section], new[section]
        if before == after:
            continue
        if kind == "merge":
            yield from _compare_merges(before, after)
            continue
        for name in before | after:
            was, now = before.get(name), after.get(name)
            if _are_equal(was, now):
                continue
            if kind == "setting":
                yield from (FieldChange(kind, *each) for each in _compare_fields(name, was, now))
            elif kind == "stage":
                yield from (
                    FieldChange(kind, (name, how), None, None) for how in _describe_step_changes(was or [], now or [])
                )
            elif kind == "flags":
                if was is not None and now is not None:
                    changed = (flag for flag in was | now if was.get(flag) != now.get(flag))
                    yield from (FieldChange(kind, (name, flag), was.get(flag), now.get(flag)) for flag in changed)
            elif kind != "score" or None not in (was, now):
                yield FieldChange(kind, name, was, now)


def _are_equal(old: Any, new: Any) -> bool:
    """Tells whether two values are equal, but for the few bits by which the library misreads a score."""
    return math.isclose(old, new, rel_tol=1e-12) if isinstance(old, float) and isinstance(new, float) else old == new


def _compare_fields(path: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yields the path, the old value and the new value of each field that differs.

    >>> list(_compare_fields("a", {"b": [{"c": 1}], "d": []}, {"b": [{"c": 2}]}))
    [('a.b.0.c', 1, 2)]
    """
    old, new = (None if each in ([], {}) else each for each in (old, new))
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _compare_fields(f"{path}.{key}", old.get(key), new.get(key))
    elif isinstance(old, list) and isinstance(new, list) and any(isinstance(each, dict) for each in old):
        for at, pair in enumerate(zip_longest(old, new)):
            yield from _compare_fields(f"{path}.{at}", *pair)
    else:
        yield path, old, new


def _compare_merges(old: dict[Any, int], new: dict[Any, int]) -> Iterator[FieldChange]:
    yield from (FieldChange("merge", pair, None, True) for pair in new if pair not in old)
    yield from (FieldChange("merge", pair, True, None) for pair in old if pair not in new)
    before, after = (sorted(old.keys() & new.keys(), key=ranks.__getitem__) for ranks in (old, new))
    yield from (
        FieldChange("order", ours, None, None) for ours, theirs in zip(before, after, strict=True) if ours != theirs
    )


def _describe_step_changes(old: list[Json], new: list[Json]) -> list[str]:
    """Returns what the new steps do otherwise, as the rest of a sentence for each."""
    lost, gained = [step for step in old if step not in new], [step for step in new if step not in old]
    changes = []
    for step in lost:
        twin = next((each for each in gained if each["type"] == step["type"]), None)
        if twin:
            gained.remove(twin)
        changes.append(how_stage_differs(twin and dict.fromkeys(step) | twin, step, "the"))
    changes += [how_stage_differs(step, None, "the") for step in gained]
    if [step for step in old if step in new] != [step for step in new if step in old]:
        changes.append("has its steps in another order or number")
    return changes or ["spells its steps otherwise"]
