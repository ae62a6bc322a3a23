"""A text file as documents: by its records if it has any, and otherwise by its lines."""

from collections.abc import Iterator

from explorer.core.wording import argument
from explorer.sources.corpora import columns, delimited, json_values, text
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.separators import HEAD_LINES, has_column
from explorer.sources.corpora.source_code import is_source
from explorer.sources.corpora.text_files import TextFile


def read(file: TextFile, name: str, context: Context) -> Iterator[str]:
    reading = context.reading
    is_laid_out = bool(reading.column or reading.separator or reading.quotes) or reading.header is not None
    document = reading.document or ("file" if is_source(name, file.suffix, file.head) else "line")
    if document == "file" and not is_laid_out:
        if reading.document and (file.is_json or file.is_table):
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
    is_cut_unasked = document == "line" and not reading.document
    return text.read(file.lines, document, with_passages=context.with_passages and is_cut_unasked)


def table_rows(file: TextFile, name: str, context: Context) -> Iterator[dict[str, str]]:
    return delimited.rows(file.with_line_ends(), name, context, is_tsv=file.suffix in (".tsv", ".tab"))
