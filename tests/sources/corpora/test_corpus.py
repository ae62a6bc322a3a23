import bz2
import csv
import gzip
import io
import json
import lzma
import random
import sqlite3
import tarfile
import zipfile
from contextlib import closing, suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer import ExplorerError
from explorer import corpus as documents
from explorer.core import hosting
from explorer.sources.corpora import Corpus, files, hub, text
from explorer.sources.corpora.columns import ColumnNeeded
from tests.sources.corpora.saving import saved

TEXTS = ["First, a plain one.", 'She said "no"; twice', "NA", "null", "007", " café 字\nsecond line"]
FRAME = pd.DataFrame({"id": range(len(TEXTS)), "text": TEXTS})


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(documents(tmp_path / name, **options))

    return read


@pytest.fixture
def hosted(monkeypatch):
    monkeypatch.setattr(hosting, "is_hosted", lambda: True)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_text_by_line_paragraph_and_file(read, ending):
    content = "\ufeff" + "one\n two\n\n \n\nthree\u2028four\n".replace("\n", ending)
    assert read("a.txt", content) == ["one", " two", " ", "three\u2028four"]
    assert read("a.txt", content, document="paragraph") == ["one\n two", "three\u2028four"]
    assert read("a.txt", content, document="file") == ["one\n two\n\n \n\nthree\u2028four\n"]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("header", ["text", " TEXT ", "Review"])
@pytest.mark.parametrize(
    "title", ["", "\ufeff", "My reviews\r\nExported 2024-01-02\r\n\r\n", "sep={0}\n", "Title{0}\n{0}\n"]
)
def test_tables_as_people_save_them(read, separator, header, title):
    table = title.format(separator) + FRAME.to_csv(sep=separator, index=False, header=["id", header])
    assert read("a.csv", table) == TEXTS
    assert read("a.csv", table, column=header.lower().strip()) == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "text\nHello, world\nBye, now\n", ["Hello, world", "Bye, now"]),
        ("a.csv", "review\nHello, world\nBye, now\n", ["Hello, world", "Bye, now"]),
        ("a.csv", "It is a fine day.\nIt rains, alas.\n", ["It is a fine day.", "It rains, alas."]),
        ("a.csv", "1,It is a fine day\n2,It rains\n", ["It is a fine day", "It rains"]),
        ("a.csv", ",body\n0,A fine day\n1,It rains\n", ["A fine day", "It rains"]),
        ("a.csv", 'id, text\n1, "A, b"\n', ["A, b"]),
        ("a.csv", "kind,body\ntext,Hi there\nimage,A red cat\n", ["Hi there", "A red cat"]),
        ("a.csv", ",About,\nid,body,day\n1,It rains a lot,2 May 2024\n", ["It rains a lot"]),
        ("a.txt", "a\0\n", ["a\0"]),
        ("a.tsv", 'id\ttext\n1\t"Hi" he said\n2\t"open\n', ['"Hi" he said', '"open']),
        ("a.jsonl", '{"meta": 1}\n{"text": 1.50}\n{"text": ["a", "b"]}\n', ["1.50", "a", "b"]),
        ("a.jsonl", '{"messages": [{"role": "user", "content": "Hi"}]}\n' * 2, ["Hi", "Hi"]),
        ("a.json", '{"version": 1, "data": [{"text": "a"}, {"text": "b"}]}', ["a", "b"]),
    ],
)
def test_odd_tables(read, name, content, expected):
    assert read(name, content) == expected


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_as_pandas_writes_it(read, orient):
    assert read("a.json", FRAME.to_json(orient=orient, indent=1)) == TEXTS


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1), st.booleans(), st.booleans())
def test_whatever_the_json_module_writes(tmp_path_factory, texts, as_array, as_rows):
    values = [{"text": t, "n": -1.5e10, "ok": False} for t in texts] if as_rows else texts
    path = tmp_path_factory.getbasetemp() / "written.json"
    path.write_text(json.dumps(values) if as_array else "\n".join(map(json.dumps, values)))
    assert list(documents(path)) == texts


@given(st.lists(st.text('ab ,;"\n\t|é', min_size=1).filter(str.strip), min_size=1), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert list(documents(path)) == texts


@pytest.mark.slow
def test_compressed_and_archived(read):
    rows = FRAME.to_json(orient="records", lines=True).encode()
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("in/a.jsonl", rows)
        archive.writestr("__MACOSX/in/._a.jsonl", b"\0\5")
    with tarfile.open(fileobj=tarred, mode="w:gz") as archive:
        entry = tarfile.TarInfo("./a.jsonl")
        entry.size = len(rows)
        archive.addfile(entry, io.BytesIO(rows))
    packed = {
        "a.JSONL.GZ": gzip.compress(rows),
        "a.jsonl.bz2": bz2.compress(rows),
        "a.jsonl.xz": lzma.compress(rows),
        "a.jsonl.zst": pa.compress(rows, "zstd", asbytes=True),
        "a.zip": zipped.getvalue(),
        "a.tar.gz": tarred.getvalue(),
        "a.parquet": FRAME.to_parquet(),
        "a.parquet.gz": gzip.compress(FRAME.to_parquet()),
    }
    assert {name: read(name, content) for name, content in packed.items()} == dict.fromkeys(packed, TEXTS)


def test_folders_lists_and_patterns(tmp_path):
    for name, content in {"b.txt": b"two", "a/a.py": b"one", ".git/c": b"no", "d.png": b"\x89PNG\0\0"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    corpus = Corpus(tmp_path)
    assert list(filter(None, corpus.batches())) == [["one", "two"]]
    assert "d.png" in " ".join(corpus.notes)
    assert list(documents([str(tmp_path / "b.txt"), str(tmp_path / "a/a.py")])) == ["two", "one"]
    assert list(documents(tmp_path.glob("*.txt"))) == list(documents(str(tmp_path / "*.txt"))) == ["two"]


def test_objects():
    import datasets

    dataset = datasets.Dataset.from_pandas(FRAME)
    with closing(sqlite3.connect(":memory:")) as database:
        FRAME.to_sql("rows", database, index=False)
        sources = {
            "frame": FRAME,
            "series": FRAME.text,
            "array": np.array(TEXTS),
            "arrow": pa.Table.from_pandas(FRAME),
            "batches": iter([TEXTS[:2], tuple(TEXTS[2:])]),
            "series batches": (FRAME.text[at : at + 2] for at in (0, 2, 4)),
            "rows": FRAME.to_dict("records"),
            "column batches": dataset.iter(2),
            "read_sql": pd.read_sql("select * from rows", database, chunksize=2),
            "cursor": database.execute("select * from rows"),
            "dataset": dataset.with_format("numpy"),
            "stream": dataset.to_iterable_dataset(),
            "splits": datasets.DatasetDict(train=dataset, test=dataset.take(1)),
        }
        assert {name: list(documents(s)) for name, s in sources.items()} == dict.fromkeys(sources, TEXTS)


def test_a_data_set_by_name(tmp_path):
    FRAME.to_parquet(tmp_path / "train.parquet")
    assert list(documents(hub.rows(str(tmp_path)))) == TEXTS
    with pytest.raises(ExplorerError, match=r"Available splits.*train"):
        list(hub.rows(str(tmp_path), split="test"))


def test_a_visitor_names_no_file_of_the_server(tmp_path, hosted):
    (tmp_path / "train.txt").write_text("private")
    assert list(documents([str(tmp_path / "train.txt")])) == [str(tmp_path / "train.txt")]
    for name in (str(tmp_path), "text", "../x"):
        with pytest.raises(ExplorerError, match="owner/name"):
            list(hub.rows(name))


def test_an_unclear_column_is_asked_for():
    frame = pd.DataFrame({"question": ["Why so?"], "The Answer": ["Just so."], "n": [1]})
    for options in ({}, {"column": "body"}):
        with pytest.raises(ColumnNeeded, match="'question', 'The Answer', 'n'"):
            list(documents(frame, **options))
    assert list(documents(frame, column="the_answer")) == ["Just so."]
    assert list(documents([{"pair": {"en": "A cat", "de": "Eine Katze"}}], column="pair.de")) == ["Eine Katze"]


def test_empty_cells_are_counted():
    corpus = Corpus(pd.DataFrame({"text": ["a", None, "", np.nan, " ", pd.NA, "b"]}))
    assert list(filter(None, corpus.batches())) == [["a", "b"]]
    assert (corpus.documents, corpus.notes) == (2, ["Read 2 documents.", "Skipped 5 empty rows."])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
@pytest.mark.parametrize("name", ["old.txt", "old.csv"])
def test_other_encodings_must_be_named(read, name, encoding):
    content = "Un café, merci.\n".encode(encoding)
    with pytest.raises(ExplorerError, match=rf"{name}.*encoding="):
        read(name, content)
    assert read(name, content, encoding=encoding) == ["Un café, merci."]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "empty"),
        ("a.txt", " \n\n", "empty"),
        ("a.csv", "id,text\n", "empty"),
        ("a.json", "[]", "empty"),
        ("a.csv", "id,text\n1,one\n2,two, three\n", "Line 3 of a.csv has 3 cells"),
        ("a.csv", 'id,text\n1,"one\n2,two\n', "unclosed quote"),
        ("a.csv", "text,Text\na b,c d\n", "which column"),
        ("a.jsonl", '{"text": "a"}\n{"text": b}\n{"text": "c"}', "Line 2 of a.jsonl"),
        ("a.json", '["a", "b"', "not valid JSON"),
        ("a.json", '{"a":' * 100_000, "nested too deeply"),
        ("a.txt.gz", gzip.compress(b"text" * 99, mtime=0)[:-9], "a.txt.gz could not be read"),
        ("a.parquet", "PAR1", "Parquet"),
        ("a.xlsx", "PK", "as a workbook"),
        ("a.csv", "version https://git-lfs.github.com/spec/v1\n", "LFS"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(read, name, content, message):
    with pytest.raises(ExplorerError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("source", "message"),
    [(iter([]), "only once"), ("Some text " * 99, "put it in a list"), (None, "cannot be"), ([b"a"], "Decode")],
    ids=["spent", "bare string", "None", "bytes"],
)
def test_bad_objects(source, message):
    with pytest.raises(ExplorerError, match=message):
        list(documents(source))


@pytest.mark.parametrize("line", ["word  word " * 70_000, "x" * 700_000], ids=["spaces", "none"])
def test_an_enormous_line_comes_in_the_same_parts_from_anywhere(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"short\n{line}\n")
    corpus = Corpus(tmp_path / "a.txt")
    short, *parts = [part for batch in corpus.batches() for part in batch]
    assert (short, "".join(parts), corpus.documents) == ("short", line, 2)
    assert max(map(len, parts)) <= text.LONGEST_PART
    assert parts == list(documents([line]))
    assert " " not in line or all(part.startswith(" w") for part in parts[1:])


@pytest.mark.slow
def test_damaged_files_give_text_or_a_clear_error(read, monkeypatch):
    monkeypatch.setattr(files, "_is_safe", lambda *_: True)  # a child process would hide a raw exception
    chance, refused = random.Random(0), 0
    rows = FRAME.to_json(orient="records", lines=True).encode()
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jsonl", rows)
    whole = {
        "a.csv": FRAME.to_csv().encode(),
        "a.jsonl": rows,
        "a.json": FRAME.to_json(orient="split").encode(),
        "a.parquet": FRAME.to_parquet(),
        "a.zip": zipped.getvalue(),
        "a.jsonl.zst": pa.compress(rows, "zstd", asbytes=True),
        "a.tsv": FRAME.to_csv(sep="\t").encode("utf-16"),
        "a.feather": saved(FRAME.to_feather, compression="uncompressed"),
        "a.xlsx": saved(FRAME.to_excel),
    }
    for name, content in list(whole.items()) * 100:
        damaged = bytearray(content)
        at = chance.randrange(len(damaged))
        damaged[at : at + chance.choice([0, 1, 1, 1, 9])] = [chance.choice(b'\0\n",[]{}1\xff')]
        refused += 1
        with suppress(ExplorerError):
            assert all(isinstance(document, str) for document in read(name, bytes(damaged)))
            refused -= 1
    assert 0 < refused < 900


def test_a_mistyped_name_in_a_list_of_files_is_no_document(tmp_path):
    (tmp_path / "a.txt").write_text("text")
    with pytest.raises(ExplorerError, match="no file or folder"):
        list(documents([str(tmp_path / "a.txt"), str(tmp_path / "b.txt")]))


def test_the_word_text_between_commas_is_no_header(tmp_path):
    reviews = ["It was a good day", "See name, text, label", "It was a bad day"]
    (tmp_path / "a.csv").write_text("id;review\n" + "".join(f"{n};{text}\n" for n, text in enumerate(reviews)))
    assert list(documents(tmp_path / "a.csv")) == reviews
