"""Which columns hold the text."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, first_few, listed, truncated
from explorer.sources.corpora.cells import is_missing, normalize_name, read_cell
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.training_rows import find_training_columns, read_training_row

Row = Mapping[Any, Any]
Keys = tuple  # those that lead from a row to a cell, through any records inside it
SAMPLE_ROWS = 30
NUMBER = re.compile(r"[-+$€£]?\d[\d.,:/ TZe%+-]*|true|false", re.IGNORECASE)  # or a date, or a truth value
USUAL_NAMES = ("text", "messages", "conversations")
_MOST_ROWS_SEARCHED = 10_000  # for a key that the first rows lack
_ABSENT = object()
_SAMPLE_BYTES = 2_000_000
_LETTER = re.compile(r"[^\W\d_]")
# Words with a space between them or in another script, but nothing short with a year in it.
_PHRASE = re.compile(r"(?!(?=.*\d{4}).{,24}$).*?(\S\s+\S|[^\0-\x7f])", re.DOTALL)


class ColumnNeeded(ExplorerError):
    """The person has to name the text column. `columns` are those to choose from."""

    def __init__(self, problem: str, columns: Sequence[str]) -> None:
        names = first_few(map(repr, columns), 40, ", ")
        super().__init__(f"{problem} Its columns are {names}. Name one or several with {argument('column=')}.")
        self.problem, self.columns = problem, list(columns)


def choose(sample: Sequence[Row], subject: str, context: Context, *, has_schema: bool = True) -> list[Keys]:
    """Returns the keys that lead to the text in rows like these. Without a schema, later rows may have other keys.

    >>> choose([{"id": 1, "review": {"stars": 5, "body": "Very good."}}], "The table", Context())
    [('review', 'body')]
    """
    values: dict[Keys, list[Any]] = {}
    for row in sample:
        for keys, value in _flatten(row):
            values.setdefault(keys, []).append(value)
    names = {_join_keys(keys): keys for keys in values}
    # The chunks of one table all use the columns that were chosen for the first.
    table = (frozenset(names), context.reading.column)
    if table in context.chosen_columns:
        return context.chosen_columns[table]
    context.columns = {name: _show_sample(values[keys]) for name, keys in names.items()}
    if context.reading.column:
        chosen = _find_named_columns(names, subject, context, has_schema)
    elif len(whole := find_training_columns(list(dict.fromkeys(keys[0] for keys in values)))) > 1:
        context.note(f"Read the columns {listed(map(repr, whole))}.")
        chosen = [(column,) for column in whole]
    else:
        chosen = _guess_columns(sample, names, values, subject, context)
    context.chosen_columns[table] = list(dict.fromkeys(chosen))
    return context.chosen_columns[table]


def _guess_columns(
    sample: Sequence[Row], names: Mapping[str, Keys], values: Mapping[Keys, list[Any]], subject: str, context: Context
) -> list[Keys]:
    """Returns the text's column where none was named, and then any that may hold the text of other rows."""
    usual = next(filter(None, (_match_name(name, names) for name in USUAL_NAMES)), None)
    found = usual or _find_text_candidates({name: values[keys] for name, keys in names.items()})
    if len(found) != 1:
        raise ColumnNeeded(f"{subject} does not make clear which column holds the text.", list(names))
    [column] = found
    chosen = names[column]
    if len(names) > 1:
        context.note(f"Read the column {column!r}, out of {len(names)}.")
    if (first := context.columns[column]) and not any(_LETTER.search(str(each)) for each in values[chosen]):
        context.note(f"The column {column!r} of {subject} starts with no words, only such as {first!r}.")
    return [chosen, *_find_spare_columns(sample, chosen, names)]


def _find_spare_columns(sample: Sequence[Row], chosen: Keys, names: Mapping[str, Keys]) -> list[Keys]:
    """Returns the named columns that are empty wherever the chosen one is filled, as in tables that were joined."""
    filled = [row for row in sample if _is_filled(_get_cell(row, chosen))]
    others = {name: keys for name, keys in names.items() if keys != chosen and len(keys) == 1 and not name.isdecimal()}
    return [keys for keys in others.values() if filled and all(not _is_filled(row.get(keys[0], 0)) for row in filled)]


def has_text_column(record: Row, context: Context) -> bool:
    """Says whether the record has the text's column itself, and so is no wrapper around the rows."""
    named = {normalize_name(name) for name in context.reading.column or USUAL_NAMES}
    return any(normalize_name(key) in named for key in record)


def _find_named_columns(names: Mapping[str, Keys], subject: str, context: Context, has_schema: bool) -> list[Keys]:
    """Returns the columns that were named. A table needs only one, since other tables may have the rest."""
    chosen = []
    for wanted in context.reading.column:
        found = _find_column(wanted, names, subject)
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


def _find_column(wanted: str, names: Mapping[str, Keys], subject: str) -> list[Keys]:
    """Returns the column of that name, or all the columns inside the record of that name."""
    found = [wanted] if wanted in names else _match_name(wanted, names)
    if len(found) > 1:
        raise ColumnNeeded(f"{subject} has more than one column {wanted!r}.", list(names))
    inside = [keys for name, keys in names.items() if normalize_name(name).startswith(f"{normalize_name(wanted)}.")]
    return [names[found[0]]] if found else inside


def refuse_missing_columns(context: Context) -> None:
    """Raises, once all is read, for a name that no table had."""
    for wanted, error in context.missing_columns.items():
        name = normalize_name(wanted)
        if not any(found == name or found.startswith(f"{name}.") for found in context.found_columns):
            raise error


def _join_keys(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _show_sample(values: Iterable[Any]) -> str:
    filled = (str(value).strip() for value in values if not is_missing(value))
    return truncated(" ".join(next(filter(None, filled), "")[:200].split()), 60)


def _measure_bytes(item: Any) -> int:
    return sum(map(sys.getsizeof, item.values() if isinstance(item, Mapping) else [item]))


def take_sample(items: Iterator[Any], most: int, size_of: Callable[[Any], int] = _measure_bytes) -> list[Any]:
    """Returns the next `most` items, or fewer if they are large: a row may be a whole book."""
    taken, size = [], 0
    for item in items:
        taken.append(item)
        size += size_of(item)
        if len(taken) == most or (size > _SAMPLE_BYTES and len(taken) > 1):
            break
    return taken


def read_table(rows: Iterable[Row], subject: str, context: Context, *, has_schema: bool = True) -> Iterator[str]:
    """Chooses the text columns by the first rows, and yields their texts."""
    rows = iter(rows)
    sample = take_sample(rows, SAMPLE_ROWS)
    while sample and not any(sample):
        yield from [""] * len(sample)
        sample = take_sample(rows, SAMPLE_ROWS)
    if sample:
        chosen = choose(sample, subject, context, has_schema=has_schema)
        yield from read_columns(chain(sample, rows), chosen, subject, context)


def split_batch(mapping: Row) -> Iterator[Row]:
    """Yields the rows of a batch, which is columns as lists of one length. Any other mapping is one row.

    >>> list(split_batch({"id": [1, 2], "text": ["a", "b"]}))
    [{'id': 1, 'text': 'a'}, {'id': 2, 'text': 'b'}]
    """
    lengths = {len(cells) if isinstance(cells, list) else None for cells in mapping.values()}
    if (
        len(lengths) != 1
        or None in lengths
        or any(isinstance(cell, Mapping) for cells in mapping.values() for cell in cells[:1])
    ):
        return iter([mapping])
    return zip_columns(mapping)


def zip_columns(columns: Mapping[Any, Iterable[Any]]) -> Iterator[Row]:
    return (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))


def read_columns(rows: Iterable[Row], chosen: Sequence[Keys], subject: str, context: Context) -> Iterator[str]:
    """Yields each text of the chosen columns, row by row, and "" for a row that has none.

    >>> list(read_columns([{"q": "a"}, {"q": None}, {"r": "Its own."}], [("q",)], "The table", Context()))
    ['a', '', 'Its own.']
    """
    is_guessed = not context.reading.column
    if is_guessed and len(find_training_columns([keys[0] for keys in chosen])) > 1:
        for row in rows:
            yield from _count_documents(read_training_row(row, subject, context), context)
        return
    chosen, spare = (chosen[:1], chosen[1:]) if is_guessed else (chosen, [])
    unseen, lacking, names = list(chosen), "", dict.fromkeys(context.columns)
    only = chosen[0][0] if len(chosen) == len(chosen[0]) == 1 and not spare else _ABSENT
    beside: set[Any] = set()  # the keys of the first row that has the column; these hold no other table's text
    for number, row in enumerate(rows):
        if not unseen and type(text := row.get(only)) is str:  # nearly every row of nearly every corpus
            yield "" if text.isspace() else text
            continue
        cells = {keys: cell for keys in chosen if (cell := _get_cell(row, keys)) is not _ABSENT}
        unseen = [keys for keys in unseen if keys not in cells]
        beside = beside or (set(row) if cells else set())
        if is_guessed and not any(map(_is_filled, cells.values())):
            others = {keys: _get_cell(row, keys) for keys in spare} if cells else _find_phrases(row, but=beside)
            cells |= _find_own_text(others, context)
        if cells or not any(map(_is_filled, row.values())):
            texts = (text for cell in cells.values() for text in read_cell(cell, subject, context))
            yield from _count_documents(texts, context)
            continue
        lacking = lacking or _explain_skip(row, chosen)
        context.left_out["row", lacking] += 1
        if unseen and len(names) < 100:
            names |= dict.fromkeys(_join_keys(keys) for keys, _ in _flatten(row))
        if number >= _MOST_ROWS_SEARCHED and len(unseen) == len(chosen):
            subject = f"{subject}, in its first {_MOST_ROWS_SEARCHED:,} rows,"
            break
    context.found_columns.update(normalize_name(_join_keys(keys)) for keys in chosen if keys not in unseen)
    for keys in unseen:
        error = ColumnNeeded(f"{subject} has no column {_join_keys(keys)!r}.", list(names))
        if len(unseen) == len(chosen):
            raise error
        context.missing_columns.setdefault(_join_keys(keys), error)


def _count_documents(texts: Iterable[str], context: Context) -> list[str]:
    """Returns those of one row's texts that are not empty, or else "" for the row."""
    filled = list(filter(None, texts))
    context.further_documents += max(len(filled) - 1, 0)
    return filled or [""]


def _find_phrases(row: Row, but: set[Any]) -> dict[Keys, Any]:
    cells = ((keys, cell) for keys, cell in _flatten(row) if keys[0] not in but and isinstance(cell, str | list))
    return {keys: cell for keys, cell in cells if _PHRASE.match(str(cell)[:200])}


def _find_own_text(cells: Mapping[Keys, Any], context: Context) -> dict[Keys, Any]:
    """Returns the cell with the text, where that is clear, of a row that came from another table."""
    filled = {_join_keys(keys): keys for keys, cell in cells.items() if _is_filled(cell) and _LETTER.search(str(cell))}
    found = [name for name in USUAL_NAMES if name in filled][:1]
    found = found or _find_text_candidates({name: [cells[keys]] for name, keys in filled.items()})
    if len(found) != 1:
        return {}
    context.note(f"Read {found[0]!r} in the rows that have their text there.")
    return {filled[found[0]]: cells[filled[found[0]]]}


def _is_filled(cell: Any) -> bool:
    return cell is not _ABSENT and not is_missing(cell) and not (isinstance(cell, str) and not cell.strip())


def _get_cell(row: Any, keys: Keys) -> Any:
    for depth, key in enumerate(keys):
        if isinstance(row, list):  # of records, each of which may have the key
            return [cell for item in row if (cell := _get_cell(item, keys[depth:])) is not _ABSENT] or _ABSENT
        if not isinstance(row, Mapping):
            return None
        if key not in row:
            key = next((other for other in row if normalize_name(other) == normalize_name(key)), _ABSENT)
        if key is _ABSENT:
            return _ABSENT
        row = row[key]
    return row


def _explain_skip(row: Row, chosen: Sequence[Keys]) -> str:
    wanted = " or ".join(repr(_join_keys(keys)) for keys in chosen)
    others = first_few((repr(_join_keys(keys)) for keys, _ in _flatten(row)), 6)
    return (
        f"without the key {wanted}. The first of them has {others}. Name all that hold text with {argument('column=')}."
    )


def _flatten(row: Mapping[Any, Any]) -> Iterator[tuple[tuple, Any]]:
    """Yields each value of the row, however deep it is nested, with the keys that lead to it.

    >>> list(_flatten({"id": 1, "translation": {"en": "cat"}}))
    [(('id',), 1), (('translation', 'en'), 'cat')]
    """
    for key, value in row.items():
        if isinstance(value, Mapping) and value:
            for inner_keys, leaf in _flatten(value):
                yield (key, *inner_keys), leaf
        else:
            yield (key,), value


def _match_name(wanted: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if normalize_name(name) == normalize_name(wanted)]


def _find_text_candidates(columns: dict[str, list[Any]]) -> list[str]:
    """Returns the columns that could be the text: those with phrases and the longest one, leaving out numbers."""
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
    """Says whether at least a third of the values are phrases.

    >>> holds_phrases(["Very good", "ok"]), holds_phrases(["positive", "1 May 2020"])
    (True, False)
    """
    phrases = [value for value in values if _PHRASE.match(value[:200])]
    return 3 * len(phrases) >= len(values)
