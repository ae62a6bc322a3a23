"""Which columns hold the text."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, first_few, truncated
from explorer.sources.corpora.cells import is_missing, texts_in
from explorer.sources.corpora.context import Context

Row = Mapping[Any, Any]
Keys = tuple  # those that lead from a row to a cell, through any records inside it
SAMPLE_ROWS = 30
_USUAL_NAMES = ("text", "messages", "conversations")
_MOST_ROWS_SEARCHED = 10_000  # for a key that the first rows lack
_ABSENT = object()
_SAMPLE_BYTES = 2_000_000
_LETTER = re.compile(r"[^\W\d_]")
# Words with a space between them or in another script, but nothing short with a year in it.
_PHRASE = re.compile(r"(?!(?=.*\d{4}).{,24}$).*?(\S\s+\S|[^\0-\x7f])", re.DOTALL)


class ColumnNeeded(ExplorerError):
    def __init__(self, problem: str, columns: Sequence[str]) -> None:
        listed = first_few(map(repr, columns), 40, ", ")
        super().__init__(f"{problem} Its columns are {listed}. Name one or several with {argument('column=')}.")
        self.problem, self.columns = problem, list(columns)


def normalized_name(name: object) -> str:
    """
    >>> normalized_name(" Review_Text ")
    'reviewtext'
    """
    return re.sub(r"[\s_\-\ufeff\u200b]", "", str(name)).casefold()


def choose(sample: Sequence[Row], subject: str, context: Context, *, has_schema: bool = True) -> list[Keys]:
    """The keys that lead to the text in rows like these. Without a schema, later rows may have other keys.

    >>> choose([{"id": 1, "review": {"stars": 5, "body": "Very good."}}], "The table", Context())
    [('review', 'body')]
    """
    values: dict[Keys, list[Any]] = {}
    for row in sample:
        for keys, value in _leaves(row):
            values.setdefault(keys, []).append(value)
    names = {_name(keys): keys for keys in values}
    # The chunks of one table all use the columns that were chosen for the first.
    table = (frozenset(names), context.reading.column)
    if table in context.chosen_columns:
        return context.chosen_columns[table]
    context.columns = {name: _sample_of(values[keys]) for name, keys in names.items()}
    if context.reading.column:
        chosen = _named_columns(names, subject, context, has_schema)
    else:
        chosen = _guessed_columns(sample, names, values, subject, context)
    context.chosen_columns[table] = list(dict.fromkeys(chosen))
    return context.chosen_columns[table]


def _guessed_columns(
    sample: Sequence[Row], names: Mapping[str, Keys], values: Mapping[Keys, list[Any]], subject: str, context: Context
) -> list[Keys]:
    """For when none was named. Returns the text's column, and then any that may hold the text of other rows."""
    usual = next(filter(None, (_matching(name, names) for name in _USUAL_NAMES)), None)
    found = usual or _text_candidates({name: values[keys] for name, keys in names.items()})
    if len(found) != 1:
        raise ColumnNeeded(f"{subject} does not make clear which column holds the text.", list(names))
    [column] = found
    chosen = names[column]
    if len(names) > 1:
        context.note(f"Read the column {column!r}, out of {len(names)}.")
    if (first := context.columns[column]) and not any(_LETTER.search(str(each)) for each in values[chosen]):
        context.note(f"The column {column!r} of {subject} starts with no words, only such as {first!r}.")
    return [chosen, *_filled_only_elsewhere(sample, chosen, names)]


def _filled_only_elsewhere(sample: Sequence[Row], chosen: Keys, names: Mapping[str, Keys]) -> list[Keys]:
    """A table made from records with different keys has such columns. One that has no name is only padding."""
    filled = [row for row in sample if _is_filled(_cell_at(row, chosen))]
    others = {name: keys for name, keys in names.items() if keys != chosen and len(keys) == 1 and not name.isdecimal()}
    return [keys for keys in others.values() if filled and all(not _is_filled(row.get(keys[0], 0)) for row in filled)]


def is_row(record: Row, context: Context) -> bool:
    """Whether it has the text's column itself, and so is no wrapper around the rows."""
    named = {normalized_name(name) for name in context.reading.column or _USUAL_NAMES}
    return any(normalized_name(key) in named for key in record)


def _named_columns(names: Mapping[str, Keys], subject: str, context: Context, has_schema: bool) -> list[Keys]:
    """A table needs only one of them, since other tables may have the rest. See `refuse_missing_columns`."""
    chosen = []
    for wanted in context.reading.column:
        found = _named(wanted, names, subject)
        if not found and (not has_schema or wanted.partition(".")[0] in names):  # a later row may have it
            found = [tuple(wanted.split("."))]
        elif not found:
            context.missing_columns.setdefault(
                wanted, ColumnNeeded(f"{subject} has no column {wanted!r}.", list(names))
            )
        chosen += found
    if not chosen:
        raise ColumnNeeded(f"{subject} has no column {context.reading.column[0]!r}.", list(names))
    return chosen


def _named(wanted: str, names: Mapping[str, Keys], subject: str) -> list[Keys]:
    """The name of a record stands for all the columns inside it."""
    found = [wanted] if wanted in names else _matching(wanted, names)
    if len(found) > 1:
        raise ColumnNeeded(f"{subject} has more than one column {wanted!r}.", list(names))
    inside = [keys for name, keys in names.items() if normalized_name(name).startswith(f"{normalized_name(wanted)}.")]
    return [names[found[0]]] if found else inside


def refuse_missing_columns(context: Context) -> None:
    """Raises, once all is read, for a name that no table had."""
    for wanted, error in context.missing_columns.items():
        name = normalized_name(wanted)
        if not any(found == name or found.startswith(f"{name}.") for found in context.found_columns):
            raise error


def _name(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _sample_of(values: Iterable[Any]) -> str:
    filled = (str(value).strip() for value in values if not is_missing(value))
    return truncated(" ".join(next(filter(None, filled), "")[:200].split()), 60)


def _bytes_in(item: Any) -> int:
    return sum(map(sys.getsizeof, item.values() if isinstance(item, Mapping) else [item]))


def take_sample(items: Iterator[Any], most: int, size_of: Callable[[Any], int] = _bytes_in) -> list[Any]:
    """The next `most` items, or fewer if they are large: a row may be a whole book."""
    taken, size = [], 0
    for item in items:
        taken.append(item)
        size += size_of(item)
        if len(taken) == most or (size > _SAMPLE_BYTES and len(taken) > 1):
            break
    return taken


def from_rows(rows: Iterable[Row], subject: str, context: Context, *, has_schema: bool = True) -> Iterator[str]:
    rows = iter(rows)
    sample = take_sample(rows, SAMPLE_ROWS)
    while sample and not any(sample):
        yield from [""] * len(sample)
        sample = take_sample(rows, SAMPLE_ROWS)
    if sample:
        chosen = choose(sample, subject, context, has_schema=has_schema)
        yield from texts_of_rows(chain(sample, rows), chosen, subject, context)


def rows_of_mapping(mapping: Row) -> Iterator[Row]:
    """Lists of one length are a batch of columns, and anything else is one row.

    >>> list(rows_of_mapping({"id": [1, 2], "text": ["a", "b"]}))
    [{'id': 1, 'text': 'a'}, {'id': 2, 'text': 'b'}]
    """
    lengths = {len(cells) if isinstance(cells, list) else None for cells in mapping.values()}
    if (
        len(lengths) != 1
        or None in lengths
        or any(isinstance(cell, Mapping) for cells in mapping.values() for cell in cells[:1])
    ):
        return iter([mapping])
    return rows_of_columns(mapping)


def rows_of_columns(columns: Mapping[Any, Iterable[Any]]) -> Iterator[Row]:
    return (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))


def texts_of_rows(rows: Iterable[Row], chosen: Sequence[Keys], subject: str, context: Context) -> Iterator[str]:
    """Each text of the chosen columns, row by row, and "" for a row that has none.

    >>> list(texts_of_rows([{"q": "a"}, {"q": None}, {"r": "Its own."}], [("q",)], "The table", Context()))
    ['a', '', 'Its own.']
    """
    is_guessed = not context.reading.column
    chosen, spare = (chosen[:1], chosen[1:]) if is_guessed else (chosen, [])
    unseen, lacking, names = list(chosen), "", dict.fromkeys(context.columns)
    only = chosen[0][0] if len(chosen) == len(chosen[0]) == 1 and not spare else _ABSENT
    beside: set[Any] = set()  # the keys of the first row that has the column; these hold no other table's text
    for number, row in enumerate(rows):
        if not unseen and type(text := row.get(only)) is str:  # nearly every row of nearly every corpus
            yield "" if text.isspace() else text
            continue
        cells = {keys: cell for keys in chosen if (cell := _cell_at(row, keys)) is not _ABSENT}
        unseen = [keys for keys in unseen if keys not in cells]
        beside = beside or (set(row) if cells else set())
        if is_guessed and not any(map(_is_filled, cells.values())):
            others = {keys: _cell_at(row, keys) for keys in spare} if cells else _phrases_in(row, but=beside)
            cells |= _only_text(others, context)
        if cells or not any(map(_is_filled, row.values())):
            texts = [text for cell in cells.values() for text in texts_in(cell, subject, context) if text]
            context.further_documents += max(len(texts) - 1, 0)
            yield from texts or [""]
            continue
        lacking = lacking or _why_skipped(row, chosen)
        context.left_out["row", lacking] += 1
        if unseen and len(names) < 100:
            names |= dict.fromkeys(_name(keys) for keys, _ in _leaves(row))
        if number >= _MOST_ROWS_SEARCHED and len(unseen) == len(chosen):
            subject = f"{subject}, in its first {_MOST_ROWS_SEARCHED:,} rows,"
            break
    context.found_columns.update(normalized_name(_name(keys)) for keys in chosen if keys not in unseen)
    for keys in unseen:
        error = ColumnNeeded(f"{subject} has no column {_name(keys)!r}.", list(names))
        if len(unseen) == len(chosen):
            raise error
        context.missing_columns.setdefault(_name(keys), error)


def _phrases_in(row: Row, but: set[Any]) -> dict[Keys, Any]:
    cells = ((keys, cell) for keys, cell in _leaves(row) if keys[0] not in but and isinstance(cell, str | list))
    return {keys: cell for keys, cell in cells if _PHRASE.match(str(cell)[:200])}


def _only_text(cells: Mapping[Keys, Any], context: Context) -> dict[Keys, Any]:
    """Returns the cell with the text, where that is clear, of a row that came from another table."""
    filled = {_name(keys): keys for keys, cell in cells.items() if _is_filled(cell) and _LETTER.search(str(cell))}
    found = [name for name in _USUAL_NAMES if name in filled][:1]
    found = found or _text_candidates({name: [cells[keys]] for name, keys in filled.items()})
    if len(found) != 1:
        return {}
    context.note(f"Read {found[0]!r} in the rows that have their text there.")
    return {filled[found[0]]: cells[filled[found[0]]]}


def _is_filled(cell: Any) -> bool:
    return cell is not _ABSENT and not is_missing(cell) and not (isinstance(cell, str) and not cell.strip())


def _cell_at(row: Any, keys: Keys) -> Any:
    for depth, key in enumerate(keys):
        if isinstance(row, list):  # of records, each of which may have the key
            return [cell for item in row if (cell := _cell_at(item, keys[depth:])) is not _ABSENT] or _ABSENT
        if not isinstance(row, Mapping):
            return None
        if key not in row:
            key = next((other for other in row if normalized_name(other) == normalized_name(key)), _ABSENT)
        if key is _ABSENT:
            return _ABSENT
        row = row[key]
    return row


def _why_skipped(row: Row, chosen: Sequence[Keys]) -> str:
    wanted = " or ".join(repr(_name(keys)) for keys in chosen)
    others = first_few((repr(_name(keys)) for keys, _ in _leaves(row)), 6)
    return (
        f"without the key {wanted}. The first of them has {others}. Name all that hold text with {argument('column=')}."
    )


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
    phrases = [name for name, values in texts.items() if holds_phrases(values)]
    if not phrases:
        return list(texts)
    longest = max(texts, key=lambda name: sum(map(len, texts[name])))
    return list({*phrases, longest})


def holds_phrases(values: list[str]) -> bool:
    """Whether at least a third of the values are phrases.

    >>> holds_phrases(["Very good", "ok"]), holds_phrases(["positive", "1 May 2020"])
    (True, False)
    """
    phrases = [value for value in values if _PHRASE.match(value[:200])]
    return 3 * len(phrases) >= len(values)
