"""Tells a list or a dict of corpora from a single corpus, which may be a list or a dict too, and names each."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import distinct
from explorer.sources.corpora.objects import is_path
from explorer.sources.corpora.options import Members, WithReading
from explorer.sources.types import Columns

ONLY = "corpus"  # the name of one that has no others beside it
_MOST = 32  # more are the shards or the batches of one corpus


def list_members(source: Any) -> list[Any]:
    """Returns the items of a list, each with the list's options for reading. Anything else is its own one member."""
    if isinstance(source, WithReading):
        return [replace(source, source=member) for member in list_members(source.source)]
    if _is_dict_of_paths(source):
        return list(source.values())
    return list(source) if isinstance(source, list | tuple) else [source]


def name_members(members: list[Any]) -> list[str]:
    """Returns each one's file name, or as much of its path as tells it apart, or else its number.

    >>> name_members(["en/train.txt", "hi/train.txt", "de.txt", ["some text"]])
    ['en/train.txt', 'hi/train.txt', 'de.txt', 'corpus 4']
    """
    sources = list(map(_unwrap, members))
    paths = [Path(each) if isinstance(each, str | os.PathLike) else None for each in sources]
    names = [path.name if path and path.name else f"{ONLY} {number}" for number, path in enumerate(paths, 1)]
    longer = [
        f"{path.parent.name}/{name}".lstrip("/") if path and names.count(name) > 1 else name
        for path, name in zip(paths, names, strict=True)
    ]
    return list(distinct((name, None) for name in longer)) if len(members) > 1 else [ONLY]


def mark_members(source: Any) -> tuple[Any, list[str]]:
    """Returns a corpus whose reader tells its members apart, if it is a list of a few corpora, and their names."""
    if isinstance(source, WithReading):
        marked, names = mark_members(source.source)
        return replace(source, source=marked), names
    if _is_dict_of_paths(source):
        return Members(source.values()), list(map(str, source))
    if _is_list_of_corpora(source) and len(source) <= _MOST:
        return Members(source), name_members(list(source))
    return source, [ONLY]


def take_apart(source: Any, column: Columns) -> dict[str, Any]:
    """Returns the corpora of a list or a dict by name. A list of documents, and a dict of columns, are one corpus."""
    if isinstance(source, WithReading):
        parts = take_apart(source.source, source.reading.column or column)
        return {name: replace(source, source=part) for name, part in parts.items()}
    if isinstance(source, Mapping) and not _is_table(source, column):
        if not source:
            raise ExplorerError("Give at least one corpus, as in {'news': 'news.txt'}.")
        return distinct(source.items())
    if _is_list_of_corpora(source) and (len(source) <= _MOST or is_path(_unwrap(source[0]))):
        return dict(zip(name_members(list(source)), source, strict=True))
    return {ONLY: source}


def _unwrap(source: Any) -> Any:
    return _unwrap(source.source) if isinstance(source, WithReading) else source


def _is_dict_of_paths(source: Any) -> bool:
    return isinstance(source, Mapping) and bool(source) and all(map(is_path, source.values()))


def _is_list_of_corpora(source: Any) -> bool:
    is_list = isinstance(source, list | tuple) and len(source) > 1
    return is_list and (all(map(is_path, source)) or all(map(_is_corpus, source)))


def _is_corpus(item: Any) -> bool:
    """Tells whether an item of a list is a corpus, and so is no document, row or conversation."""
    if isinstance(item, list | tuple) and item and isinstance(item[0], Mapping):
        return not {"role", "from"} & item[0].keys()
    return isinstance(item, os.PathLike | WithReading | Iterable) and not isinstance(item, str | bytes | Mapping)


def _is_table(mapping: Mapping[Any, Any], column: Columns) -> bool:
    has_splits = type(mapping) is not dict and any(hasattr(value, "select_columns") for value in mapping.values())
    names = [column] if isinstance(column, str) else column or ["text"]
    lengths = {len(value) if isinstance(value, list) else -1 for value in mapping.values()}
    if has_splits or names[0] not in mapping or len(lengths) > 1 or -1 in lengths:
        return has_splits
    # With no column named, texts under other names may be further corpora, and numbers cannot be.
    return bool(column) or not all(isinstance(each, str) for value in mapping.values() for each in value[:1])
