"""Excel and OpenDocument workbooks. Each sheet is a table."""

import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

from explorer.core.errors import ExplorerError
from explorer.core.wording import first_few
from explorer.sources.corpora import tables
from explorer.sources.corpora.cells import normalize_name
from explorer.sources.corpora.columns import holds_phrases
from explorer.sources.corpora.context import Context, NotText
from explorer.sources.corpora.folders import find_other_splits
from explorer.sources.corpora.headers import find_header
from explorer.sources.corpora.options import name_option


def is_workbook(archive: zipfile.ZipFile, name: str) -> bool:
    """Says whether the zip is a workbook. Raises NotText for another kind of document, such as Word's or an EPUB."""
    members = set(archive.namelist())
    media_type = archive.open("mimetype").read(100) if "mimetype" in members else b""
    if members & {"xl/workbook.xml", "xl/workbook.bin"} or b"spreadsheet" in media_type:
        return True
    if media_type or "[Content_Types].xml" in members:
        raise NotText(name)
    return False


def read_sheets(stream: IO[bytes], name: str, context: Context) -> Iterator[tuple[str, Iterator[tables.NumberedRow]]]:
    """Yields the name and the rows of the sheet that was named, or else of each that shows and has text."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(stream)
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        titles = [sheet.name for sheet in listed]
        shown = [sheet.name for sheet in listed if sheet.visible == calamine.SheetVisibleEnum.Visible]
        wanted = shown if context.reading.sheet is None else [_find_sheet(context.reading.sheet, titles, name)]
        heads = {title: head for title in wanted if (head := _read_head(book.get_sheet_by_name(title)))}
    except calamine.PasswordError:
        raise ExplorerError(f"{name} is locked with a password. Save it without one.") from None
    except calamine.CalamineError as error:
        advice = "Check that it is whole and has no stray cell far from a table, or save it as CSV."
        raise ExplorerError(f"{name} could not be read as a workbook ({error}). {advice}") from None
    left_out = find_other_splits(heads)
    heads = {title: head for title, head in heads.items() if title not in left_out}
    chosen = _choose_sheets(heads, context.reading.column) or list(heads)
    if context.reading.sheet is None and (len(heads) > 1 or left_out or len(shown) < len(titles)):
        others = [title for title in titles if title not in chosen]
        not_read = f", and not {first_few(map(repr, others), 5)}" if others else ""
        context.note(
            f"Of the sheets of {name}, read {first_few(map(repr, chosen), 5)}{not_read}. "
            f"Name one with {name_option('sheet')}."
        )
    for title in chosen:
        where = f"{name} ({title})" if len(titles) > 1 else name
        yield where, tables.name_cells(_number_rows(book.get_sheet_by_name(title)), where, context)


def _find_sheet(wanted: str, titles: list[str], name: str) -> str:
    matching = [title for title in titles if title == wanted or normalize_name(title) == normalize_name(wanted)]
    if not matching:
        raise ExplorerError(f"{name} has no sheet {wanted!r}. Its sheets are {first_few(map(repr, titles), 20)}.")
    return wanted if wanted in matching else matching[0]


def _read_head(sheet: Any) -> list[list[str]]:
    return [list(map(_format_cell, row)) for row in sheet.to_python(nrows=tables.HEAD_ROWS)]


def _choose_sheets(heads: dict[str, list[list[str]]], wanted: Sequence[str]) -> list[str]:
    """Returns the sheets with a column that was asked for or, if none was, with one called text or with phrases."""
    headers = {title: find_header(head, wanted) for title, head in heads.items()}
    named = [title for title, header in headers.items() if header and header.is_named]
    chosen = []
    for title, header in headers.items():
        rows = heads[title][header.end if header else 0 :]
        columns = [filled for cells in zip(*rows, strict=True) if (filled := list(filter(None, cells)))]
        is_remark = named and not header and len(columns) == 1  # such as a sheet "Read me"
        if title in named or (not wanted and not is_remark and any(map(holds_phrases, columns))):
            chosen.append(title)
    return chosen


def _number_rows(sheet: Any) -> Iterator[tables.NumberedCells]:
    """Yields each row with its number, and with the empty columns on the left that the library leaves out."""
    _, first_column = sheet.start
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield number, [""] * first_column + list(map(_format_cell, row))


def _format_cell(cell: object) -> str:
    """Returns the cell as text, and a whole number without a point.

    >>> _format_cell(2024.0), _format_cell(2.5), _format_cell("007")
    ('2024', '2.5', '007')
    """
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
