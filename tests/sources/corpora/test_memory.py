"""One bound on memory covers every format, and the child process that keeps it changes nothing else."""

import gzip
import io
import zipfile
from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas as pd
import psutil
import pytest

import explorer
from explorer import ExplorerError
from explorer.core import hosting, limits
from explorer.core.wording import MB, labelled
from explorer.sources.conversations import Conversations, DataRows
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.sources.corpora.options import FileInMemory
from tests.sources.corpora.saving import read_with_notes, saved

pytestmark = pytest.mark.slow
FRAME = pd.DataFrame({"text": ["A day", "A night"]})


def rewrite(content, end, inserted, added=None):
    """Returns the zip with XML inserted before an end tag, and with the members that are added."""
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        members = {name: old.read(name).decode().replace(end, inserted + end) for name in old.namelist()}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name, xml in (members | (added or {})).items():
            new.writestr(name, xml)
    return file.getvalue()


def make_ods_with_a_far_cell():
    far = (
        '<table:table-row table:number-rows-repeated="90000"><table:table-cell/></table:table-row><table:table-row>'
        '<table:table-cell table:number-columns-repeated="1000"/>'
        '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell></table:table-row>'
    )
    return rewrite(saved(FRAME.to_excel, engine="odf"), "</table:table>", far)


def make_xlsx_with_a_far_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["XFD6000"] = "text", "A day", "x"
    return saved(book.save)


def make_xlsx_that_repeats_a_text():
    strings = {"xl/sharedStrings.xml": f"<sst><si><t>{'low ' * 8000}</t></si></sst>"}
    rows = '<row><c t="s"><v>0</v></c></row>' * 100_000
    return rewrite(saved(openpyxl.Workbook().save), "</sheetData>", rows, strings)


def pack_a_huge_cell(start):
    return gzip.compress(start) + gzip.compress(b"a" * MB) * 1000


SMALL_FILES = {
    "far.ods": make_ods_with_a_far_cell,
    "far.xls": (Path(__file__).parent / "far.xls").read_bytes,  # by xlwt, with cells at A1, A2 and IV65536
    "far.xlsx": make_xlsx_with_a_far_cell,
    "repeated.xlsx": make_xlsx_that_repeats_a_text,
    "cell.csv.gz": lambda: pack_a_huge_cell(b"text\n"),
    "cell.jsonl.gz": lambda: pack_a_huge_cell(b'{"text": "'),
    "cell.parquet": lambda: pd.DataFrame({"text": ["a" * 60 * MB]}).to_parquet(compression="zstd"),
}


@pytest.mark.parametrize("hosted", [False, True])
@pytest.mark.parametrize("name", SMALL_FILES)
def test_a_small_file_cannot_take_much_memory(tmp_path, monkeypatch, name, hosted):
    monkeypatch.setattr(limits, "READER_MEMORY", replace(limits.READER_MEMORY, value=150 * MB))
    (tmp_path / name).write_bytes(SMALL_FILES[name]())
    with hosting.serving(hosted=hosted), pytest.raises(ExplorerError, match="reader memory"):
        Corpus(tmp_path / name).first(1)


def test_chats_have_the_same_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "READER_MEMORY", replace(limits.READER_MEMORY, value=150 * MB))
    (tmp_path / "a.jsonl.gz").write_bytes(pack_a_huge_cell(b'{"messages": "'))
    with pytest.raises(ExplorerError, match="reader memory"):
        list(Conversations(DataRows(tmp_path / "a.jsonl.gz")))


@pytest.mark.parametrize("name", ["a.txt.gz", "a.jsonl.gz"])
def test_a_small_upload_cannot_unpack_without_end(tmp_path, name):
    content = gzip.compress(b" " * MB + b"\n") * (limits.HOSTED_CORPUS.value // MB + 1)
    with hosting.serving(hosted=True), pytest.raises(ExplorerError, match="hosted corpus size"):
        read_with_notes(tmp_path / name, content)


def test_a_small_parquet_file_cannot_unpack_past_the_hosted_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HOSTED_CORPUS", replace(limits.HOSTED_CORPUS, value=MB))
    with hosting.serving(hosted=True), pytest.raises(ExplorerError, match="hosted corpus size"):
        read_with_notes(tmp_path / "a.parquet", pd.DataFrame({"text": ["word " * 10_000] * 50}).to_parquet())


def test_the_child_gives_the_same_documents_and_notes():
    table = "Survey\n\nid,text\n" + "".join(f"{row},Row {row}.\n{row},\n" for row in range(20_000))
    here, there = (Corpus(FileInMemory("a.csv", table.encode())) for _ in range(2))
    expected = list(here)
    with hosting.serving(hosted=True):
        assert (list(there), there.notes) == (expected, here.notes)


def test_an_error_of_the_child_is_in_the_fronts_words(tmp_path):
    with labelled({"column": "--column"}), pytest.raises(ColumnNeeded, match="--column") as asked:
        read_with_notes(tmp_path / "a.csv.gz", gzip.compress(FRAME.to_csv(index=False).encode()), column="body")
    assert asked.value.columns == ["text"]


def test_the_child_ends_when_the_reading_is_given_up(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"text\n" + b"It rains.\n" * 100_000))
    before = set(psutil.Process().children())
    assert next(iter(explorer.corpus(tmp_path / "a.csv.gz"))) == Corpus(tmp_path / "a.csv.gz").first(1)[0]
    assert set(psutil.Process().children()) <= before
