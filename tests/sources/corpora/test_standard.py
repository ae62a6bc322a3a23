"""What the csv module, pandas and spreadsheets write is read as it was written."""

import cProfile
import csv
import io
import pstats
import random

import pandas as pd
import pytest

from explorer import ExplorerError
from explorer.sources.corpora.columns import ColumnNeeded
from tests.sources.corpora.saving import read_with_notes, saved

TEXTS = ["It was a fine day.", "It rained, alas.", "The ferry was late."]
CODE = ["\tif ready:", "\t\treturn low, high", "\tstop()"]
PARTS = [*'ab1é字 ,,;|\t\t""\'\\#', "\n", "\n", "\r\n", "\n\n", ", ", "text", "id", "NA", "007", "It rains.", "a b c"]
OTHER_COLUMNS = {
    "id": lambda chance, row: row,
    "score": lambda chance, row: chance.choice([1.5, -4, None]),
    "type": lambda chance, row: chance.choice(["text", "image"]),
    "Sent by": lambda chance, row: chance.choice(["Ann", "Doe, Jo", "a;b"]),
    "remark": lambda chance, row: make_text(chance) + "So.",
}


def make_text(chance):
    return "".join(chance.choices(PARTS, k=chance.choice([0, 1, 1, 3, 8, 20])))


def write_csv(rows, **options):
    file = io.StringIO()
    csv.writer(file, **options).writerows(rows)
    return file.getvalue()


def make_table(chance):
    """Returns the name and content of a random table, the options to read it with, and its documents."""
    column = chance.choice(["text", "Feedback"])
    texts = ["So it starts.", *(make_text(chance) for _ in range(chance.choice([1, 2, 5, 40])))]
    chance.shuffle(texts)
    others = chance.sample(list(OTHER_COLUMNS), chance.randrange(4))
    cells = {name: [OTHER_COLUMNS[name](chance, row) for row in range(len(texts))] for name in others} | {column: texts}
    frame = pd.DataFrame({name: cells[name] for name in chance.sample(list(cells), len(cells))})
    separator = chance.choice(",,;\t|")
    options = {"quoting": chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])}
    options["lineterminator"] = chance.choice(["\n", "\r\n"])
    if chance.random() < 0.5:
        content = write_csv([frame.columns, *frame.itertuples(index=False)], delimiter=separator, **options)
    else:
        content = frame.to_csv(sep=separator, index=chance.random() < 0.5, **options)
    name = "a.tsv" if separator == "\t" and chance.random() < 0.7 else "a.csv"
    named = {"column": column} if column != "text" or chance.random() < 0.5 else {}
    return name, content.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"])), named, list(filter(str.strip, texts))


@pytest.mark.parametrize("first_seed", range(0, 400, 50))
def test_random_tables_read_back_exactly(tmp_path, first_seed):
    for seed in range(first_seed, first_seed + 50):
        name, content, options, expected = make_table(random.Random(seed))
        assert read_with_notes(tmp_path / name, content, **options)[0] == expected, f"seed {seed}"


@pytest.mark.parametrize("kinds", [["image", "text", "text"], ["text", "image", "image"]])
def test_a_cell_with_the_columns_name_is_no_header(tmp_path, kinds):
    table = write_csv([("type", "content"), *zip(kinds * 33, TEXTS * 33, strict=True)])
    with pytest.raises(ColumnNeeded) as asked:
        read_with_notes(tmp_path / "a.csv", table, column="text")
    assert asked.value.columns == ["type", "content"]


@pytest.mark.parametrize("with_ids", [False, True])
@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
@pytest.mark.parametrize("texts", [["\n".join(["Well, yes"] * 5)] * 4, ["\n".join(CODE)] * 4, CODE, CODE[::2]])
def test_cells_that_look_like_rows_are_read_as_written(tmp_path, texts, name, separator, with_ids):
    rows = [("id", "code"), *enumerate(texts)] if with_ids else [[each] for each in ("code", *texts)]
    assert read_with_notes(tmp_path / name, write_csv(rows, delimiter=separator))[0] == texts


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize("names", [[("review", "text"), ("review", "stars")], [("text", "en"), ("meta", "stars")]])
def test_a_second_header_row_is_no_document(tmp_path, names, column, index):
    frame = pd.DataFrame(zip(TEXTS, [1, 2, 3], strict=True), columns=pd.MultiIndex.from_tuples(names))
    assert read_with_notes(tmp_path / "a.csv", frame.to_csv(index=index), column=column)[0] == TEXTS
    if index:  # pandas writes no other such sheet
        assert read_with_notes(tmp_path / "a.xlsx", saved(frame.to_excel), column=column)[0] == TEXTS


def test_excels_unicode_text_is_a_table(tmp_path):
    table = write_csv([("No.", "Feedback"), *enumerate(TEXTS)], dialect="excel-tab")
    assert read_with_notes(tmp_path / "a.txt", table.encode("utf-16"))[0] == TEXTS
    assert read_with_notes(tmp_path / "a.txt", document="line")[0] == table.splitlines()


def test_other_text_with_tabs_is_read_by_lines_and_says_so(tmp_path):
    lines = [f"{text}\t{text}" for text in TEXTS]
    documents, notes = read_with_notes(tmp_path / "a.txt", "\n".join(lines))
    assert documents == lines and "separator=" in notes
    assert read_with_notes(tmp_path / "a.txt", "\n".join(CODE)) == (CODE, "")


@pytest.mark.parametrize("cut", ['{"text": "It wa', '{"text": "It was"', '{"text":'])
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_cut_line_of_json_is_named_as_an_editor_counts_it(tmp_path, name, cut):
    whole = '{"text": "A day"}'
    with pytest.raises(ExplorerError, match="Line 4 of"):
        read_with_notes(tmp_path / name, "\n".join([whole, "", whole, cut, whole]))


def test_a_wrong_encoding_gets_the_codecs_reason(tmp_path):
    content = "One.\n“Two.”\n".encode()
    with pytest.raises(UnicodeDecodeError) as failure:
        content.decode("cp1252")
    with pytest.raises(ExplorerError, match=f"Line 2 .*CP1252.*{failure.value.reason}.*encoding="):
        read_with_notes(tmp_path / "a.txt", content, encoding="cp1252")


def test_a_wide_table_takes_work_in_step_with_its_width(tmp_path):
    def count_calls(width):
        rows = [[*(f"c{at}" for at in range(width)), "text"], *([*range(width), text] for text in TEXTS)]
        with cProfile.Profile() as profile:
            assert read_with_notes(tmp_path / "a.csv", write_csv(rows))[0] == TEXTS
        return pstats.Stats(profile).total_calls

    assert count_calls(1000) < 12 * count_calls(100)


def test_a_fenced_column_is_refused_with_its_cause(tmp_path):
    (tmp_path / "a.csv").write_text("```csv\ntext\nThe ferry left at dawn\n```\n")
    with pytest.raises(ExplorerError, match="fence"):
        read_with_notes(tmp_path / "a.csv")
