"""A text file as documents: by its records if it has any, and otherwise by its lines."""

from collections.abc import Iterator

from explorer.core.arguments import argument
from explorer.sources.corpora import columns, delimited, json_values, text
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.separators import HEAD_LINES, has_column
from explorer.sources.corpora.text_files import TextFile

_CODE = (
    ".py .js .ts .tsx .jsx .c .h .cc .cpp .hpp .cs .java .kt .go .rs .rb .php .sh .sql .swift .lua .r .scala .yaml .yml"
)


def read(file: TextFile, name: str, context: Context) -> Iterator[str]:
    reading = context.reading
    is_laid_out = bool(reading.column or reading.separator or reading.quotes) or reading.header is not None
    if reading.document == "file" and not is_laid_out:
        if file.is_json or file.is_table:
            context.note(
                f"{name} was read whole, with its syntax. For its text alone, name it with {argument('column=')}."
            )
        return text.read(file.lines, "file")
    if file.is_json or (reading.column and file.looks_like_json):
        return json_values.read(file.lines, name, context)
    is_set_as_table = reading.separator or reading.header is not None
    if (
        file.is_table
        or is_set_as_table
        or (reading.column and has_column(file.head.splitlines()[:HEAD_LINES], reading.column))
    ):
        return columns.from_rows(table_rows(file, name, context), name, context)
    if reading.column:
        context.note(f"{name} has no column {reading.column[0]!r}, and was read as plain text.")
    elif file.looks_like_json:
        context.note(
            f"{name} looks like JSON, and was read as plain text. For its text alone, use {argument('column=')}."
        )
    if reading.document == "line" and file.suffix in _CODE.split():
        context.note(
            "Each line of the source code was read as a document, so no token with a newline is learned or counted. "
            f"Set {argument('document=')} to 'file' to keep the files whole."
        )
    return text.read(file.lines, reading.document)


def table_rows(file: TextFile, name: str, context: Context) -> Iterator[dict[str, str]]:
    return delimited.rows(file.with_line_ends(), name, context, is_tsv=file.suffix in (".tsv", ".tab"))
