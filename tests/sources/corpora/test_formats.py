"""Formats, folders and encodings, as the libraries that make them write them."""

import gzip
import io
import json
import pickle
import shutil
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import datasets
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import explorer
from explorer import ExplorerError
from explorer.sources.corpora.context import NotText
from tests.sources.corpora.saving import read_with_notes, saved

TEXTS = ["A first one.", "Und ein zweiter, 字."]
FRAME = pd.DataFrame({"tags": [["a"], []], "text": TEXTS, "meta": [{"url": "x", "ids": [1]}, None]})
CHAT = [
    {"role": "user", "content": [{"type": "image", "url": "cat.png"}, {"type": "text", "text": "What is it?"}]},
    {"role": "assistant", "tool_calls": [{"type": "function", "function": {"name": "look", "arguments": '{"a":1}'}}]},
    {"role": "assistant", "reasoning_content": "It purrs.", "content": [{"type": "text", "text": "A cat."}]},
]


def tarred(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def arrow_stream():
    table, file = pa.Table.from_pandas(FRAME), io.BytesIO()
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write(table)
    return file.getvalue()


FILES = {
    "nested.parquet": FRAME.to_parquet,
    "pandas.parquet.gzip": lambda: FRAME.to_parquet(compression="gzip"),
    "parquet.tgz": lambda: tarred({"data/a.parquet": FRAME.to_parquet(), "README.md": b"About it."}),
    "a.feather": lambda: saved(FRAME.to_feather),
    "a.arrow": arrow_stream,
    "misnamed.csv": lambda: saved(FRAME[["text"]].to_excel),
    "misnamed.txt": lambda: gzip.compress("\n".join(TEXTS).encode()),
    "no-suffix": FRAME.to_parquet,
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_told_by_what_it_holds(tmp_path, name):
    assert read_with_notes(tmp_path / name, FILES[name]())[0] == TEXTS


def test_several_columns_and_nested_ones(tmp_path):
    records = [{"instruction": "Greet.", "input": "", "output": "Hi.", "meta": {"by": "Me"}}] * 2
    frame, columns = pd.DataFrame(records), ["instruction", "input", "output", "meta.by"]
    (tmp_path / "a.parquet").write_bytes(frame.to_parquet())
    (tmp_path / "a.json").write_text(json.dumps(records))
    for source in (records, frame, datasets.Dataset.from_list(records), tmp_path / "a.parquet", tmp_path / "a.json"):
        assert list(explorer.corpus(source, column=columns)) == ["Greet.", "Hi.", "Me"] * 2
    assert (
        "Read 6 documents from 2 rows"
        in read_with_notes(tmp_path / "a.json", json.dumps([*records, {}]), column=columns)[1]
    )


@pytest.mark.parametrize("name", ["chats.jsonl", "chats.parquet"])
def test_chats_with_tool_calls_and_parts(tmp_path, name):
    frame = pd.DataFrame({"messages": [CHAT], "tools": ["A tool that looks at things"]})
    content = frame.to_parquet() if name.endswith("parquet") else frame.to_json(orient="records", lines=True)
    documents, notes = read_with_notes(tmp_path / name, content)
    assert documents == ["What is it?", '{"name": "look", "arguments": {"a": 1}}', "It purrs.", "A cat."]
    assert "Skipped 1 part" in notes


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.slow
def test_what_datasets_saves(tmp_path, zipped):
    data = datasets.Dataset.from_dict({"id": [1, 2], "text": TEXTS})
    data.save_to_disk(tmp_path / "one", num_shards=2)
    datasets.load_from_disk(tmp_path / "one").map(lambda row: {"text": "A cached copy."})
    datasets.DatasetDict(train=data, test=data.take(1)).save_to_disk(tmp_path / "splits")
    for name in ("one", "splits"):
        source = shutil.make_archive(tmp_path / name, "zip", tmp_path, name) if zipped else tmp_path / name
        assert list(explorer.corpus(source)) == TEXTS
    (tmp_path / "one" / "data-00001-of-00002.arrow").unlink()
    assert "Only 1 of the 2 files" in read_with_notes(tmp_path / "one")[1]


def test_a_cloned_data_set_gives_its_data(tmp_path):
    clone = tmp_path / "reviews"
    (clone / "data").mkdir(parents=True)
    for name in ("README.md", "LICENSE", ".gitattributes", "reviews.py", "dataset_infos.json"):
        (clone / name).write_text("Not the data.")
    FRAME.to_parquet(clone / "data" / "train-00000-of-00001.parquet")
    documents, notes = read_with_notes(clone)
    assert documents == TEXTS and "README.md" in notes
    assert read_with_notes(clone / "README.md")[0] == ["Not the data."]


def test_source_code_is_read_whole_and_other_text_by_lines(tmp_path):
    code, prose = "if a:\n    b\n", "One.\nTwo.\n"
    for name in ("a.py", "b.RS", "c.cs", "Makefile", "package.json"):
        assert read_with_notes(tmp_path / name, code) == ([code], "")
        assert read_with_notes(tmp_path / "a.py", document="line")[0] == ["if a:", "    b"]
    assert read_with_notes(tmp_path / "a.py.gz", gzip.compress(code.encode()))[0] == [code]
    assert read_with_notes(tmp_path / "run", f"#!/bin/sh\n{code}")[0] == [f"#!/bin/sh\n{code}"]
    for name in ("a.txt", "czech.cs", "corpus"):
        assert read_with_notes(tmp_path / name, prose)[0] == ["One.", "Two."]
    assert read_with_notes(tmp_path / "a.txt", code)[0] == ["if a:", "    b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize(("name", "start"), [("a.txt", ""), ("a.tsv", "text\r\n"), ("no-suffix", "")])
def test_a_byte_order_mark_says_the_encoding(tmp_path, name, start, encoding):
    assert read_with_notes(tmp_path / name, ("\ufeff" + start + "\r\n".join(TEXTS)).encode(encoding))[0] == TEXTS


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.txt.gz"])
@pytest.mark.parametrize("good", ["Un café.", "Plain text."])
def test_one_bad_byte_is_found_by_its_line(tmp_path, name, good):
    content = f"{good}\n".encode() * 50_000 + b"A \xff here.\n" + "Noël.\n".encode()
    with pytest.raises(ExplorerError, match=r"Line 50,001 of a\.") as refused:
        read_with_notes(tmp_path / name, gzip.compress(content) if name.endswith("gz") else content)
    assert "cp1252" not in str(refused.value) and "errors=" in str(refused.value)
    assert read_with_notes(tmp_path / name, errors="replace")[0][-2:] == ["A \ufffd here.", "Noël."]


def test_a_format_that_is_not_read_is_refused_or_left_out(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        FRAME[["text"]].to_sql("rows", database)
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(TEXTS))
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.7\n")
    (tmp_path / "b.txt").write_text("A day")
    documents, notes = read_with_notes(tmp_path)
    assert documents == ["A day"]
    for name in ("a.db", "a.docx", "a.pkl", "a.pdf"):
        assert name in notes
        with pytest.raises(NotText, match=name):
            read_with_notes(tmp_path / name)


def test_a_file_that_is_packed_over_and_over_is_refused(tmp_path):
    content = b"text"
    for _ in range(20):
        content = gzip.compress(content)
    with pytest.raises(ExplorerError, match="Unpack it first"):
        read_with_notes(tmp_path / "a.gz", content)


def test_a_far_cell_that_is_only_formatted_or_not_very_far_is_no_obstacle(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["A20000"] = "text", "A day", "A night"
    book.active["XFD1048576"].number_format = "0.00"
    assert read_with_notes(tmp_path / "a.xlsx", saved(book.save))[0] == ["A day", "A night"]


def test_data_that_is_only_named_like_a_licence_is_read(tmp_path):
    (tmp_path / "citation_intent.csv").write_text("text\nOne.\n")
    (tmp_path / "license_plates.txt").write_text("Two.")
    assert list(explorer.corpus(tmp_path)) == ["One.", "Two."]
