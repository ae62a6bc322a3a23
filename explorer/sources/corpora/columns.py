"""Which column holds the text, and what a cell's text is."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Number
from typing import Any

from explorer.core.arguments import argument
from explorer.core.errors import ExplorerError
from explorer.sources.corpora.context import Context

SAMPLE_ROWS = 30
_SAMPLE_BYTES = 2_000_000
_LETTER = re.compile(r"[^\W\d_]")
# Words with a space between them or in another script, but nothing short with a year in it.
_PHRASE = re.compile(r"(?!(?=.*\d{4}).{,24}$).*?(\S\s+\S|[^\0-\x7f])", re.DOTALL)


class ColumnNeeded(ExplorerError):
    def __init__(self, problem: str, columns: Sequence[str]) -> None:
        listed = ", ".join(map(repr, columns[:40])) + (", …" if len(columns) > 40 else "")
        super().__init__(f"{problem} Its columns are {listed}. Name one with {argument('column=')}.")
        self.problem, self.columns = problem, list(columns)


def normalized_name(name: object) -> str:
    """
    >>> normalized_name(" Review_Text ")
    'reviewtext'
    """
    return re.sub(r"[\s_\-\ufeff\u200b]", "", str(name)).casefold()


def choose(sample: Sequence[Mapping[Any, Any]], subject: str, context: Context) -> tuple:
    """The keys that lead to the text in rows like these.

    >>> choose([{"id": 1, "review": {"stars": 5, "body": "Very good."}}], "The table", Context())
    ('review', 'body')
    """
    values: dict[tuple, list[Any]] = {}
    for row in sample:
        for keys, value in _leaves(row):
            values.setdefault(keys, []).append(value)
    names = {".".join(map(str, keys)): keys for keys in values}
    context.columns = list(names)
    # The chunks of one table all use the column that was chosen for the first.
    if keys := context.chosen_columns.get(frozenset(names), ()):
        return keys
    if context.column is not None:
        found = [context.column] if context.column in names else _matching(context.column, names)
        if len(found) != 1:
            how_many = "more than one" if found else "no"
            raise ColumnNeeded(f"{subject} has {how_many} column {context.column!r}.", list(names))
    else:
        found = _matching("text", names) or _text_candidates({name: values[keys] for name, keys in names.items()})
        if len(found) != 1:
            raise ColumnNeeded(f"{subject} does not make clear which column holds the text.", list(names))
        if len(names) > 1:
            context.note(f"Read the column {found[0]!r}, out of {len(names)}.")
    context.chosen_columns[frozenset(names)] = names[found[0]]
    return names[found[0]]


def take_sample(items: Iterator[Any], most: int) -> list[Any]:
    """The next `most` items, or fewer if they are large: a row may be a whole book."""
    taken, size = [], 0
    for item in items:
        taken.append(item)
        values = item.values() if isinstance(item, Mapping) else [item]
        size += sum(map(sys.getsizeof, values))
        if len(taken) == most or (size > _SAMPLE_BYTES and len(taken) > 1):
            break
    return taken


def from_rows(rows: Iterable[Mapping[Any, Any]], subject: str, context: Context) -> Iterator[str]:
    rows = iter(rows)
    sample = take_sample(rows, SAMPLE_ROWS)
    keys = choose(sample, subject, context) if any(sample) else ("text",)
    return from_cells(chain(sample, rows), keys, subject)


def from_cells(cells: Iterable[Any], keys: tuple, subject: str) -> Iterator[str]:
    """The text under `keys` in each cell, and "" for a cell with none. A list gives each of its items.

    >>> list(from_cells([{"text": "a"}, {"text": None}, {"text": ["b", 3]}], ("text",), "The table"))
    ['a', '', 'b', '3']
    """
    for cell in cells:
        for key in keys:
            cell = cell.get(key) if isinstance(cell, Mapping) else None
        if isinstance(cell, str):
            yield "" if cell.isspace() else cell
        elif is_missing(cell):
            yield ""
        elif isinstance(cell, Number):
            yield str(cell)
        elif isinstance(cell, Mapping):  # such as a chat message
            yield from from_cells([cell], _message_key(cell, subject), subject)
        elif isinstance(cell, Iterable) and not isinstance(cell, bytes):
            yield from from_cells(list(cell) or [""], (), subject)
        else:
            raise _not_text(subject, f"{type(cell).__name__} values")


def is_missing(value: object) -> bool:
    is_nan = isinstance(value, Number) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _leaves(row: Mapping[Any, Any]) -> Iterator[tuple[tuple, Any]]:
    """
    >>> list(_leaves({"id": 1, "translation": {"en": "cat"}}))
    [(('id',), 1), (('translation', 'en'), 'cat')]
    """
    for key, value in row.items():
        if isinstance(value, Mapping) and value:
            for inner_keys, leaf in _leaves(value):
                yield (key, *inner_keys), leaf
        else:
            yield (key,), value


def _matching(wanted: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if normalized_name(name) == normalized_name(wanted)]


def _text_candidates(columns: dict[str, list[Any]]) -> list[str]:
    """The columns that could be the text: those with phrases and the longest one, leaving out numbers."""
    if len(columns) == 1:
        return list(columns)
    texts = {}
    for name, values in columns.items():
        strings = [str(value) for value in values if isinstance(value, str | list)]
        if with_letters := [string for string in strings if _LETTER.search(string)]:
            texts[name] = with_letters
    phrases = [name for name, values in texts.items() if _holds_phrases(values)]
    if not phrases:
        return list(texts)
    longest = max(texts, key=lambda name: sum(map(len, texts[name])))
    return list({*phrases, longest})


def _holds_phrases(values: list[str]) -> bool:
    """Whether at least a third of the values are phrases.

    >>> _holds_phrases(["Very good", "ok"]), _holds_phrases(["positive", "1 May 2020"])
    (True, False)
    """
    phrases = [value for value in values if _PHRASE.match(value[:200])]
    return 3 * len(phrases) >= len(values)


def _message_key(message: Mapping[Any, Any], subject: str) -> tuple:
    for key in ("text", "content", "value"):
        if key in message:
            return (key,)
    raise _not_text(subject, f"records with the keys {list(message)}")


def _not_text(subject: str, held: str) -> ExplorerError:
    return ExplorerError(f"{subject} holds {held}, not text. Choose another {argument('column=')}.")
