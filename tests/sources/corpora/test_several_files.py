"""Of several files or sheets, all of the user's text is read, and no test split."""

import io
import shutil

import datasets
import pandas as pd
import pytest

import explorer
from explorer import ExplorerError
from tests.sources.corpora.saving import read_with_notes

# The files that are read, and those that are not.
LAYOUTS = [
    ("train-a.txt", "test-a.txt validation-a.txt"),
    (
        "data/train-00000-of-00002-0a1b2c3d.csv data/train-00001-of-00002-9f8e7d6c.csv",
        "data/test-00000-of-00001-ab12cd34.csv",
    ),
    ("train/pos/1.txt train/neg/2.txt", "test/pos/3.txt val/4.txt"),
    ("wiki.train.raw", "wiki.valid.raw wiki.test.raw"),
    ("en/train.csv de/Train.csv", "en/dev.csv de/Test.csv fr/test.csv"),
    ("train.csv extra.csv", "test_matched.csv eval.txt"),
    ("news_train_1.txt news_train_2.txt", "news_test.txt"),
    ("train_sft.csv", "test_sft.csv"),
    ("train_test_split/trainset.txt", "train_test_split/testset.txt"),
    ("train/a.py", "test/b.py"),
    ("train.py test.py test_foo.py tests/test_a.py", ""),
    ("main.py train/loop.py test/test_loop.py", ""),
    ("train.txt test_drive.txt contest.txt latest.csv value.csv", ""),
    ("train_times.csv test_results.csv", ""),
    ("docs/train.md docs/test.md", ""),
    ("test.txt dev.txt", ""),
    ("dev/train.csv dev/more.csv", "dev/test.csv"),
]


@pytest.mark.parametrize("packing", ["", "zip", "gztar", "pattern"])
@pytest.mark.parametrize(("read", "left_out"), LAYOUTS)
def test_only_the_training_split_is_read(tmp_path_factory, read, left_out, packing):
    folder = tmp_path_factory.mktemp("layout") / "test"
    for name in f"{read} {left_out}".split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"text\n{name}" if name.endswith("csv") else name)
    source = {"": folder, "pattern": folder / "**"}.get(packing) or shutil.make_archive(folder, packing, folder)
    documents, notes = read_with_notes(source)
    assert sorted(documents) == sorted(read.split())
    assert ("splits" in notes) == bool(left_out)


def test_a_split_that_is_named_is_read(tmp_path):
    for name in ("train", "test"):
        (tmp_path / f"{name}.txt").write_text(name)
    assert list(explorer.corpus(tmp_path / "test*")) == ["test"]
    assert list(explorer.corpus([tmp_path / "train.txt", tmp_path / "test.txt"])) == ["train", "test"]


def test_a_tar_of_saved_splits(tmp_path):
    splits = {name: datasets.Dataset.from_dict({"text": [name]}) for name in ("train", "test", "unlabelled")}
    datasets.DatasetDict(splits).save_to_disk(tmp_path / "data")
    assert list(explorer.corpus(shutil.make_archive(tmp_path / "a", "gztar", tmp_path, "data"))) == ["train"]


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
    return file.getvalue()


ENGLISH, GERMAN = ["It rains a lot.", "The sun is out."], ["Es regnet sehr viel.", "Die Sonne scheint heute."]


@pytest.mark.parametrize("column", [None, ["text", "Satz"]])
def test_sheets_whose_text_columns_have_other_names(tmp_path, column):
    sums = {"year": [2023, 2024], "total": [5, 7]}
    content = workbook(en={"id": [1, 2], "text": ENGLISH}, sums=sums, de={"Nr": [1, 2], "Satz": GERMAN})
    assert read_with_notes(tmp_path / "a.xlsx", content, column=column)[0] == ENGLISH + GERMAN


def test_a_sheet_of_remarks_beside_the_table_is_left_out(tmp_path):
    content = workbook(About={"It was exported by the ferry.": ["It is from last May."]}, Data={"text": ENGLISH})
    documents, notes = read_with_notes(tmp_path / "a.xlsx", content)
    assert documents == ENGLISH and "not 'About'" in notes
    assert len(read_with_notes(tmp_path / "a.xlsx", sheet="About")[0]) == 2


def test_sheets_that_are_splits(tmp_path):
    content = workbook(Train={"text": ENGLISH}, Test={"text": GERMAN})
    assert read_with_notes(tmp_path / "a.xlsx", content)[0] == ENGLISH
    assert read_with_notes(tmp_path / "a.xlsx", sheet="Test")[0] == GERMAN


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "frames"])
@pytest.mark.slow
def test_tables_whose_text_columns_have_other_names(tmp_path, kind):
    source = [pd.DataFrame({"id": [1, 2], "sentence": ENGLISH}), pd.DataFrame({"Nr": [1, 2], "Satz": GERMAN})]
    if kind != "frames":
        for number, frame in enumerate(source):
            path = tmp_path / f"{number}.{kind}"
            if kind == "jsonl":
                frame.to_json(path, orient="records", lines=True)
            else:
                getattr(frame, f"to_{kind}")(path, index=False)
        source = tmp_path
    assert (
        list(explorer.corpus(source)) == list(explorer.corpus(source, column=["sentence", "satz"])) == ENGLISH + GERMAN
    )
    with pytest.raises(ExplorerError, match="no column 'Sats'"):
        list(explorer.corpus(source, column=["sentence", "satz", "Sats"]))
    with pytest.raises(ExplorerError, match="no column 'sentence'"):
        list(explorer.corpus(source, column="sentence"))


def test_tables_that_were_joined_into_one(tmp_path):
    records = [{"text": text} for text in ENGLISH * 20] + [{"Satz": text, "score": 0.5} for text in GERMAN]
    pd.DataFrame(records).to_csv(tmp_path / "a.csv", index=False)
    for source in (records, pd.DataFrame(records), tmp_path / "a.csv"):
        assert list(explorer.corpus(source)) == ENGLISH * 20 + GERMAN
        assert list(explorer.corpus(source, column="text")) == ENGLISH * 20
    assert list(explorer.corpus([{"title": "A title", "text": "A text"}, {"title": "Only a title"}])) == ["A text"]
