"""Tables that can be read in two ways."""

import csv
import io
import json
import random

import pandas as pd
import pytest

import explorer
from explorer import ExplorerError
from explorer.core.files import SAMPLE_CORPUS
from explorer.sources.corpora import Corpus
from tests.sources.corpora.saving import read_with_notes, saved

PLAIN = [f"This is row {number}." for number in range(300)]


def tsv(texts):
    return "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))


@pytest.mark.parametrize("between", [0, 1, 300])
@pytest.mark.parametrize("before", [0, 300])
def test_quotes_that_pair_up_hold_a_cell_together_with_a_note(tmp_path, before, between):
    texts = [*PLAIN[:before], '"I opened a quote', *PLAIN[:between], 'and he closed it."', "The end."]
    documents, notes = read_with_notes(tmp_path / "a.tsv", tsv(texts))
    assert documents == pd.read_csv(tmp_path / "a.tsv", sep="\t").text.tolist()
    assert f"lines {before + 2} to {before + between + 3}" in notes and "quotes=" in notes
    assert read_with_notes(tmp_path / "a.tsv", quotes="text")[0] == texts
    assert "quotes=" not in read_with_notes(tmp_path / "a.tsv", quotes="csv")[1]


@pytest.mark.parametrize("above", ["# Exported: 2021-01-18\n# By: the ferry\n", "Survey\n", "Survey\n\n"])
def test_a_title_above_a_single_column(tmp_path, above):
    assert read_with_notes(tmp_path / "a.csv", above + "\n".join(["text", *PLAIN]))[0] == PLAIN


@pytest.mark.parametrize("late", ['"Stop," she said.', '"It never closes'])
def test_a_late_quote_that_is_no_quoting_is_text(tmp_path, late):
    texts = [*PLAIN, late, *PLAIN]
    documents, notes = read_with_notes(tmp_path / "a.tsv", tsv(texts))
    assert documents == texts and "read as text" in notes


@pytest.mark.parametrize("title", ["Feedback,,,", "Feedback"])
def test_a_title_with_the_columns_name_is_no_header(tmp_path, title):
    table = f"{title}\n,,,\nID,Subject,Feedback,Reply\n1,Ferry,It was late.,Sorry.\n2,Bus,It was full.,Oh.\n"
    documents, notes = read_with_notes(tmp_path / "a.csv", table, column="Feedback")
    assert documents == ["It was late.", "It was full."]
    assert "row 3" in notes and "Skipped 2 title or empty rows" in notes


@pytest.mark.parametrize(
    "rows",
    [["今天天气很好", "我们去公园散步吧", "他昨天买了一本书"], ["apple", "pear", "text", "plum"], ["a", "banana"]],
)
def test_a_list_with_no_header_keeps_its_first_row(tmp_path, rows):
    documents, notes = read_with_notes(tmp_path / "a.csv", "\n".join(rows))
    assert documents == rows and "no header" in notes
    assert read_with_notes(tmp_path / "a.csv", header=1)[0] == rows[1:]


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ("No.,English,German\n1,A black cat,Eine Katze\n2,A dog,Ein Hund\n", ["No.", "English", "German"]),
        (
            "Product,2023,2024\nGreen tea,Sold well,Sold out\nRye bread,Was new,Sold badly\n",
            ["Product", "2023", "2024"],
        ),
        (
            "How was your stay?,What could we do better?\nIt was good.,Fix the tap.\nToo cold.,Heat the room.\n",
            ["How was your stay?", "What could we do better?"],
        ),
    ],
)
def test_unusual_headers_give_their_names(tmp_path, table, names):
    with pytest.raises(ExplorerError, match="which column") as asked:
        read_with_notes(tmp_path / "a.csv", table)
    assert asked.value.columns == names
    expected = pd.read_csv(io.StringIO(table))[names[-1]].tolist()
    assert read_with_notes(tmp_path / "a.csv", column=names[-1])[0] == expected


def test_the_person_overrules_the_header_and_the_separator(tmp_path):
    path = tmp_path / "a.csv"
    assert read_with_notes(path, "cat,Katze\ndog,Hund\n", header=0, column=2)[0] == ["Katze", "Hund"]
    assert read_with_notes(path, header=0, separator="none")[0] == ["cat,Katze", "dog,Hund"]
    with pytest.raises(ExplorerError, match="Row 9"):
        read_with_notes(path, header=9)


@pytest.mark.parametrize(("name", "content"), [("a.csv", "id,body\n1,A day\n"), ("a.jsonl", '{"body": "A day"}\n')])
def test_a_column_wins_over_whole_files(tmp_path, name, content):
    assert read_with_notes(tmp_path / name, content, column="body", document="file")[0] == ["A day"]
    documents, notes = read_with_notes(tmp_path / name, document="file")
    assert documents == [content] and "with its syntax" in notes


def test_rows_with_another_key_are_accounted_for(tmp_path):
    rows = [{"text": "a"}] * 40 + [{"content": "b"}] * 400 + [{"text": ""}] * 3
    path = tmp_path / "a.jsonl"
    documents, notes = read_with_notes(path, "\n".join(map(json.dumps, rows)))
    assert documents == ["a"] * 40
    assert "Read 40 documents. Skipped 3 empty rows. Skipped 400 rows without the key 'text'" in notes
    assert "'content'" in notes
    assert read_with_notes(path, column="content")[0] == ["b"] * 400
    assert read_with_notes(path, column=["text", "content"])[0] == ["a"] * 40 + ["b"] * 400
    with pytest.raises(ExplorerError, match=r"no column 'contents'\. Its columns are 'text', 'content'"):
        read_with_notes(path, column="contents")


def test_each_corpus_of_a_list_has_its_own_options():
    first, second = [{"a": "one two", "b": "three four"}], [{"a": "five six", "b": "seven eight"}]
    assert list(Corpus([explorer.corpus(first, column="b"), second], column="a")) == ["three four", "five six"]


@pytest.mark.slow
def test_a_hunt_a_diff_and_an_export_say_how_they_read(trained, tmp_path):
    (tmp_path / "a.csv").write_text("Private title,\n\nid,text\n1,A day\n")
    tok, corpus = trained("gpt2"), tmp_path / "a.csv"
    written = explorer.export(tok, tmp_path / "out", engines=["file"], corpus=corpus)
    for result in (explorer.hunt(tok, ["file", "fast"], corpus), explorer.diff(tok, tok, corpus), written):
        assert "Took row 3 of a.csv" in str(result)
    assert "a.csv" not in (tmp_path / "out" / "README.md").read_text()


SENTENCES = [
    each.strip() + "." for each in SAMPLE_CORPUS.read_text("utf-8").replace("\n", " ").split(".") if len(each) > 25
]
ODDITIES = [", ", "; ", "\n", "\t", " | ", '"', ' "so" ', "字", "\n\n", "'", "\\"]
OTHERS = {
    "id": lambda chance, row: row + 1,
    "No.": lambda chance, row: 100 + row,
    "Stars": lambda chance, row: chance.choice([1.5, 4.0, None]),
    "2024": lambda chance, row: chance.randrange(500),
    "Day": lambda chance, row: f"2020-01-{row % 28 + 1:02}",
    "Mood": lambda chance, row: chance.choice(["good", "bad"]),
}


def random_table(chance):
    def text():
        words = chance.choice(SENTENCES)[:160].split(" ")
        for _ in range(chance.choice([0, 0, 1, 3])):
            words.insert(chance.randrange(len(words)), chance.choice(ODDITIES))
        return " ".join(words).strip()

    name = chance.choice(["text", "Text", "Feedback", "Kommentar", "What did you think?", "评论"])
    count = chance.randrange(name.endswith("?"), 4)  # above a lone column, a question is read as text, with a note
    names = chance.sample([name, *chance.sample(list(OTHERS), count)], count + 1)
    texts = [text() if row < 2 or chance.random() > 0.05 else None for row in range(chance.choice([3, 10, 250]))]
    columns = {
        each: texts if each == name else [OTHERS[each](chance, row) for row in range(len(texts))] for each in names
    }
    return pd.DataFrame(columns), name, [each for each in texts if each]


def as_people_save_it(frame, chance):
    has_header, index = chance.random() > 0.2, chance.random() > 0.7
    title = chance.choice([0, 0, 2]) if has_header and len(frame.columns) > 1 else 0
    if chance.random() < 0.1:
        file = io.BytesIO()
        with pd.ExcelWriter(file, engine="openpyxl") as book:
            frame.to_excel(book, header=has_header, index=index, startrow=title, startcol=chance.randrange(2))
            if title:
                book.book.active["A1"] = "Survey of the ferry"
        return "a.xlsx", file.getvalue(), has_header
    separator, ending = chance.choice(",;\t"), chance.choice(["\n", "\r\n"])
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    table = frame.to_csv(sep=separator, header=has_header, index=index, lineterminator=ending, quoting=quoting)
    padding = separator * (len(frame.columns) + index - 1) * chance.randrange(2)
    above = f"Survey of the ferry{padding}{ending}{padding}{ending}" if title else ""
    name = chance.choice(["a.tsv", "a.csv"]) if separator == "\t" else "a.csv"
    return name, (above + table).encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"])), has_header


@pytest.mark.slow
def test_random_tables_give_their_documents_or_name_the_doubt(tmp_path):
    doubts = []
    for seed in range(400):
        chance = random.Random(seed)
        frame, column, expected = random_table(chance)
        name, content, has_header = as_people_save_it(frame, chance)
        named = {"column": column} if has_header and chance.random() > 0.5 else {}
        try:
            assert read_with_notes(tmp_path / name, content, **named)[0] == expected, f"seed {seed}"
        except ExplorerError as error:
            assert any(option in str(error) for option in ("quotes=", "header=", "separator=", "column=")), seed
            doubts.append(seed)
    assert len(doubts) < 20, doubts


@pytest.mark.slow
def test_random_lines_give_documents_or_our_error(tmp_path):
    chance, refused = random.Random(0), 0
    parts = ["text", "a b.", "1", "", " ", '"', '""', ",", ",", ";", "\t", "\n", "\n", "\r", "sep=", "2024", "\0", "é"]
    for _ in range(1500):
        content = "".join(chance.choices(parts, k=chance.randrange(25)))
        options = chance.choice(
            [{}, {}, {"column": "text"}, {"column": 2}, {"header": 0}, {"header": 2}, {"quotes": "text"}]
        )
        try:
            assert all(read_with_notes(tmp_path / chance.choice(["a.csv", "a.tsv"]), content, **options)[0])
        except ExplorerError:
            refused += 1
    assert 0 < refused < 1500


@pytest.mark.slow
def test_workbooks(tmp_path):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        pd.DataFrame({"About": ["Made for a survey."]}).to_excel(book, sheet_name="Notes", index=False)
        for name in ("May", "June", "Secret"):
            frame = pd.DataFrame({"Reply": [f"It rained in {name}.", 2024]})
            frame.to_excel(book, sheet_name=name, startrow=2, startcol=1)
        book.book["Secret"].sheet_state = "hidden"
    documents, notes = read_with_notes(tmp_path / "a.xlsx", file.getvalue(), column="reply")
    assert documents == ["It rained in May.", "2024", "It rained in June.", "2024"]
    assert "read 'May' 'June', and not 'Notes' 'Secret'" in notes and "Took row 3" in notes
    assert read_with_notes(tmp_path / "a.xlsx", sheet="secret", header=3)[0] == ["It rained in Secret.", "2024"]
    with pytest.raises(ExplorerError, match="no sheet 'July'"):
        read_with_notes(tmp_path / "a.xlsx", sheet="July")
    frame = pd.DataFrame({"text": ["One line\nand another", "007"]})
    assert read_with_notes(tmp_path / "a.ods", saved(frame.to_excel, engine="odf"))[0] == frame.text.tolist()


@pytest.mark.parametrize(
    "table",
    [
        "\n".join(["text", '"I opened', *PLAIN, 'and closed it."', '"a, b"', '"c, d"']),
        'id,text\n1,"I opened\n2,Plain.\n3,and closed it."\n',
    ],
)
def test_lines_that_quotes_hold_together_are_always_named(tmp_path, table):
    assert "lines 2 to" in read_with_notes(tmp_path / "a.csv", table)[1]


def test_a_later_row_is_no_header_if_a_table_stands_above_it(tmp_path):
    rows = "1,It was a fine day.\n2,It rained all day.\n3,It was far too cold.\n"
    assert (
        read_with_notes(tmp_path / "a.csv", f"No,Remarks\n{rows}Total,\nid,text\n{rows}")[0][0] == "It was a fine day."
    )


def test_a_column_that_fills_the_gaps_of_the_chosen_one_is_read(tmp_path):
    frame = pd.DataFrame([{"text": "a"}] * 40 + [{"content": "b"}] * 400)
    assert read_with_notes(tmp_path / "a.parquet", frame.to_parquet())[0] == ["a"] * 40 + ["b"] * 400


def test_json_rows_as_lists_do_not_give_their_numbers(tmp_path):
    frame = pd.DataFrame({"id": [0, 1], "text": PLAIN[:2]})
    assert read_with_notes(tmp_path / "a.json", frame.to_json(orient="values"))[0] == PLAIN[:2]
    assert read_with_notes(tmp_path / "a.json", json.dumps([PLAIN[:2], PLAIN[2:4]]))[0] == PLAIN[:4]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("r.tsv", '"text"\t"label"\n"1"\t"A day"\t"pos"\n"2"\t"A night"\t"neg"\n', {}),
        ("title.csv", "Customer survey,2024,Q1\nid,comment,score\n1,A day,3\n2,A night,4\n", {}),
        ("series.json", pd.Series(["A day", "A night"]).to_json(), {}),
        ("lists.jsonl", '{"qa": [{"q": "A day"}]}\n{"qa": [{"q": "A night", "a": "No."}]}', {"column": "qa.q"}),
    ],
)
def test_what_other_programs_write(tmp_path, name, content, options):
    assert read_with_notes(tmp_path / name, content, **options)[0] == ["A day", "A night"]


def test_text_in_a_frames_index_is_found():
    assert list(Corpus(pd.DataFrame({"text": PLAIN[:2], "label": [0, 1]}).set_index("text"))) == PLAIN[:2]


def test_a_comma_that_may_have_cut_a_text_is_named(tmp_path):
    assert "Line 3" in read_with_notes(tmp_path / "a.csv", "id,text,label\n1,Hi,a\n2,Hi, there,\n3,Bye,b\n")[1]


def test_a_long_cell_does_not_hide_the_separator_from_a_programs_first_read(tmp_path):
    texts = ["\n".join(["A long line of a book. " * 200] * 30), "It rains today.", "It is late now."]
    table = pd.DataFrame({"a": texts, "b": [1, 2, 3]}).to_csv(sep=";", index=False, header=False)
    csv.field_size_limit(131_072)  # as Python starts
    assert read_with_notes(tmp_path / "a.csv", table)[0] == texts
