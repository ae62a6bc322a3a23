"""Excel and OpenDocument workbooks. Each sheet is a table."""

from collections.abc import Iterator
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import first_few
from explorer.sources.corpora import tables
from explorer.sources.corpora.columns import holds_phrases, normalized_name
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.headers import find_header
from explorer.sources.corpora.options import option
from explorer.sources.corpora.sparse_sheets import refuse_sparse_sheets
from explorer.sources.corpora.splits import other_splits

_HEAD_ROWS = 100


def sheets(stream: IO[bytes], name: str, context: Context) -> Iterator[tuple[str, Iterator[dict[str, str]]]]:
    """Each with its name. Unless one is named, they are those that show and have text to read."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(stream)
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        titles = [sheet.name for sheet in listed]
        shown = [sheet.name for sheet in listed if sheet.visible == calamine.SheetVisibleEnum.Visible]
        wanted = shown if context.reading.sheet is None else [_named(context.reading.sheet, titles, name)]
        refuse_sparse_sheets(stream, wanted, name)
        heads = {title: head for title in wanted if (head := _head(book.get_sheet_by_name(title)))}
    except calamine.PasswordError:
        raise ExplorerError(f"{name} is locked with a password. Save it without one.") from None
    except calamine.CalamineError as error:
        raise ExplorerError(f"{name} could not be read as a workbook ({error}). Check it, or save it as CSV.") from None
    left_out = other_splits(heads)
    heads = {title: head for title, head in heads.items() if title not in left_out}
    chosen = [title for title, head in heads.items() if _has_text(head, context)] or list(heads)
    if context.reading.sheet is None and (len(heads) > 1 or left_out or len(shown) < len(titles)):
        others = [title for title in titles if title not in chosen]
        not_read = f", and not {first_few(map(repr, others), 5)}" if others else ""
        context.note(
            f"Of the sheets of {name}, read {first_few(map(repr, chosen), 5)}{not_read}. "
            f"Name one with {option('sheet')}."
        )
    for title in chosen:
        where = f"{name} ({title})" if len(titles) > 1 else name
        yield where, tables.rows(_records(book.get_sheet_by_name(title)), where, context)


def _named(wanted: str, titles: list[str], name: str) -> str:
    matching = [title for title in titles if title == wanted or normalized_name(title) == normalized_name(wanted)]
    if not matching:
        raise ExplorerError(f"{name} has no sheet {wanted!r}. Its sheets are {first_few(map(repr, titles), 20)}.")
    return wanted if wanted in matching else matching[0]


def _head(sheet: Any) -> list[list[str]]:
    return [list(map(_text, row)) for row in sheet.to_python(nrows=_HEAD_ROWS)]


def _has_text(head: list[list[str]], context: Context) -> bool:
    """That is a column that was asked for or, if none was, one that is called text or holds phrases."""
    header = find_header(head, context.reading.column)
    if context.reading.column or (header and header.is_named):
        return bool(header and header.is_named)
    rows = head[header.row + 1 :] if header else head
    columns = (list(filter(None, cells)) for cells in zip(*rows, strict=True))
    return any(cells and holds_phrases(cells) for cells in columns)


def _records(sheet: Any) -> Iterator[tables.Record]:
    """The library leaves out the empty columns on the left."""
    _, first_column = sheet.start
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield tables.Record(number, [""] * first_column + list(map(_text, row)))


def _text(cell: object) -> str:
    """
    >>> _text(2024.0), _text(2.5), _text("007")
    ('2024', '2.5', '007')
    """
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
