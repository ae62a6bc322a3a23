import csv
import gzip
import json
from itertools import count, islice

import datasets
import pandas as pd
import pyarrow as pa
import pytest

from explorer.core.errors import ExplorerError
from explorer.sources.conversations import Conversations, DataRows
from explorer.sources.corpora import Corpus
from tests.chat_models import CALL, TOOLS, WITH_A_CALL, turns

CHATS = [turns("Où ?", 'There;\n"here", too'), turns("And\tnow?", "Now.", "So?", "So.")]
ROWS = [{"id": number, "messages": messages} for number, messages in enumerate(CHATS)]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
SHAREGPT = [[{"from": {"user": "human"}.get(m["role"], "gpt"), "value": m["content"]} for m in each] for each in CHATS]


def rows_of(source, **options):
    return Conversations(DataRows(source, **options))


def read(source, **options):
    return [conversation.messages for row in rows_of(source, **options) for conversation in row.conversations]


OBJECTS = {
    "lists": lambda: CHATS,
    "rows": lambda: iter(ROWS),
    "columns": lambda: {"messages": CHATS, "id": [0, 1]},
    "pandas": lambda: pd.DataFrame(ROWS),
    "a column of pandas": lambda: pd.DataFrame(ROWS)["messages"],
    "pandas from arrow": lambda: pa.Table.from_pylist(ROWS).to_pandas(),
    "arrow": lambda: pa.Table.from_pylist(ROWS),
    "datasets": lambda: datasets.Dataset.from_list(ROWS).with_format("numpy"),
    "a column of datasets": lambda: datasets.Dataset.from_list(ROWS)["messages"],
    "streamed splits": lambda: {"train": datasets.Dataset.from_list(ROWS).to_iterable_dataset()},
    "sharegpt": lambda: [{"conversations": each} for each in SHAREGPT],
    "prompt and completion": lambda: [{"prompt": each[:-1], "completion": each[-1:]} for each in CHATS],
    "a prompt as text": lambda: [{"prompt": each[0]["content"], "chosen": each[1:]} for each in CHATS],
    "another name": lambda: [{"title": "[draft] a", "dialogue": each} for each in CHATS],
}


@pytest.mark.parametrize("name", OBJECTS)
def test_objects(name):
    assert read(OBJECTS[name]()) == CHATS


FILES = {
    "a.jsonl": lambda path: path.write_text(LINES, "utf-8"),
    "A.JSONL": lambda path: path.write_text("\n" + LINES.replace("messages", "Messages") + "\n", "utf-8-sig"),
    "lines.txt": lambda path: path.write_text(LINES, "utf-8", newline="\r\n"),
    "a.jsonl.gz": lambda path: path.write_bytes(gzip.compress(LINES.encode())),
    "bare.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, CHATS))),
    "array.json": lambda path: path.write_text(json.dumps(ROWS, indent=2)),
    "bare.json": lambda path: path.write_text(json.dumps(CHATS)),
    "wrapped.json": lambda path: path.write_text(json.dumps({"version": 1, "data": ROWS})),
    "a.parquet": lambda path: pd.DataFrame(ROWS).to_parquet(path),
    "pandas.csv": lambda path: pd.DataFrame(ROWS).to_csv(path),
    "semicolons.csv": lambda path: pd.DataFrame(ROWS).to_csv(path, sep=";", index=False),
    "a.tsv": lambda path: pd.DataFrame(ROWS).to_csv(path, sep="\t", index=False, quoting=csv.QUOTE_ALL),
    "titled.csv": lambda path: path.write_text("My chats\n\n" + pd.DataFrame(ROWS).to_csv(index=False), "utf-8"),
}


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name):
    FILES[name](tmp_path / name)
    assert read(tmp_path / name) == read(str(tmp_path)) == CHATS


def test_tools_as_a_list_or_as_json_and_the_nulls_that_arrow_fills_in():
    for tools in (TOOLS, json.dumps(TOOLS)):
        [(_, [conversation], _)] = rows_of([{"messages": WITH_A_CALL, "tools": tools}])
        assert (conversation.messages, conversation.tools) == (WITH_A_CALL, TOOLS)
    table = datasets.Dataset.from_list([{"messages": WITH_A_CALL}])
    assert read(table) == [table[0]["messages"]]  # what the training will hand to the template


def test_a_system_column_comes_first():
    rows = [{"system": "[Be] brief.", "conversations": SHAREGPT[0]}, {"system": "", "conversations": SHAREGPT[1]}]
    assert read(rows) == [[{"role": "system", "content": "[Be] brief."}, *CHATS[0]], CHATS[1]]


def test_it_is_read_as_a_stream():
    endless = ({"messages": CHATS[0]} for _ in count())
    assert [row.where for row in islice(rows_of(endless), 2)] == ["row 1", "row 2"]


def test_two_columns_of_conversations_need_a_choice():
    rows = [{"first": CHATS[0], "second": CHATS[1]}]
    with pytest.raises(ExplorerError, match=r"More than one column.*first.*second"):
        read(rows)
    assert read(rows, column="Second") == CHATS[1:]


def test_a_row_is_refused_if_a_part_of_its_conversation_would_be_left_out():
    with pytest.raises(ExplorerError, match="'follow_up' holds a part"):
        read([{"messages": CHATS[0], "follow_up": CHATS[1]}])


ASKED, GOOD, BAD = turns("Far?"), turns("Far?", "Yes."), turns("Far?", "No.")
SYSTEM = {"role": "system", "content": "Be brief."}
SHAPES = {
    "alpaca": ({"instruction": "Far?", "input": "", "output": "Yes."}, [GOOD]),
    "alpaca with all": (
        {"System": "Be brief.", "history": [["Hi", "Ho"]], "Instruction": "Far?", "input": "Oslo", "output": "Yes."},
        [[SYSTEM, *turns("Hi", "Ho", "Far?\nOslo", "Yes.")]],
    ),
    "dolly": ({"instruction": "Far?", "context": "", "response": "Yes.", "category": "qa"}, [GOOD]),
    "completion as texts": ({"prompt": "Far?", "completion": "Yes."}, [GOOD]),
    "pair": ({"prompt": ASKED, "chosen": GOOD[1:], "rejected": BAD[1:]}, [GOOD, BAD]),
    "pair as texts": ({"prompt": "Far?", "chosen": "Yes.", "rejected": "No."}, [GOOD, BAD]),
    "pair as whole texts": (
        {"chosen": "Far? Yes.", "rejected": "Far? No."},
        [turns("Far?", " Yes."), turns("Far?", " No.")],
    ),
    "pair that repeats its prompt": (
        {"prompt": "Far?", "chosen": GOOD, "rejected": BAD, "messages": GOOD},
        [GOOD, BAD],
    ),
    "pair with a question": (
        {"system": "Be brief.", "question": "Far?", "chosen": "Yes.", "rejected": "No."},
        [[SYSTEM, *GOOD], [SYSTEM, *BAD]],
    ),
    "sharegpt pair": (
        {
            "conversations": [{"from": "human", "value": "Far?"}],
            "chosen": {"from": "gpt", "value": "Yes."},
            "rejected": {"from": "gpt", "value": "No."},
        },
        [GOOD, BAD],
    ),
    "openai pair": (
        {"input": {"messages": ASKED}, "preferred_output": GOOD[1:], "non_preferred_output": BAD[1:]},
        [GOOD, BAD],
    ),
    "sharegpt with tools": (
        {
            "conversations": [
                {"from": "human", "value": WITH_A_CALL[0]["content"]},
                {"from": "function_call", "value": json.dumps(CALL["function"])},
                {"from": "observation", "value": "14:05"},
                {"from": "gpt", "value": WITH_A_CALL[3]["content"]},
            ]
        },
        [WITH_A_CALL],
    ),
    "openai with tools": (
        {
            "messages": [
                WITH_A_CALL[0],
                WITH_A_CALL[1]
                | {
                    "content": None,
                    "tool_calls": [CALL | {"function": {"name": "tide", "arguments": '{"port": "Bergen", "day": 3}'}}],
                },
                *WITH_A_CALL[2:],
            ]
        },
        [WITH_A_CALL],
    ),
}
WRITERS = {
    "a.jsonl": lambda rows, path: pd.DataFrame(rows).to_json(path, orient="records", lines=True),
    "a.json": lambda rows, path: path.write_text(json.dumps(rows, indent=1)),
    "a.parquet": lambda rows, path: pd.DataFrame(rows).to_parquet(path),
}


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_of_row(name):
    row, expected = SHAPES[name]
    assert read([row]) == read(pd.DataFrame([row])) == expected
    assert read([{key: json.dumps(cell) if isinstance(cell, list) else cell for key, cell in row.items()}]) == expected


@pytest.mark.parametrize("file", WRITERS)
@pytest.mark.parametrize("name", SHAPES)
def test_as_a_corpus_a_row_gives_all_its_text(tmp_path, name, file):
    row, expected = SHAPES[name]
    WRITERS[file]([row, row], tmp_path / file)
    text = "\n".join(Corpus(tmp_path / file))
    for message in (message for messages in expected for message in messages):
        assert all(line.strip() in text for line in message["content"].splitlines())
        assert "Bergen" in text or "tool_calls" not in message


def test_what_a_row_keeps_out_of_the_loss():
    def unlearned(row):
        return [list(each.unlearned) for found in rows_of([row]) for each in found.conversations]

    assert unlearned({"prompt": CHATS[1][:3], "completion": CHATS[1][3:]}) == [[0, 1, 2]]
    assert unlearned({"chosen": CHATS[1], "rejected": [*CHATS[1][:3], BAD[1]]}) == [[0, 1, 2]] * 2
    assert unlearned({"messages": [ASKED[0], GOOD[1] | {"weight": 0}, *GOOD]}) == [[1]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"messages": [{"content": "Hi"}]}', "role"),
        ('{"messages": [{"role": "us', "not valid JSON"),
        (json.dumps({"messages": turns("a" * 1_000_001)}), "limit"),
        (json.dumps({"messages": CHATS[0], "chat_template_kwargs": {"tokenize": True}}), "no variable"),
    ],
    ids=range(4),
)
def test_a_bad_row_names_its_line_and_the_rest_is_read(tmp_path, line, words):
    (tmp_path / "a.jsonl").write_text(f"{LINES}\n{line}\n{LINES}", "utf-8")
    [bad] = [row for row in rows_of(tmp_path / "a.jsonl") if row.problem]
    assert bad.where == "line 4 of a.jsonl" and words in bad.problem
    assert read(tmp_path / "a.jsonl") == CHATS * 2


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"messages": [{"content": "Hi"}]}\n' * 2, "line 1 of a.jsonl.*role"),
        ('{"text": "Hi"}\n', "No column holds"),
        ('{"role": "user", "content": "Hi"}\n{"role": "assistant", "content": "Ho"}\n', "single message"),
        ("\n", "no conversation|empty"),
    ],
)
def test_a_bad_file_names_the_place_and_the_cause(tmp_path, content, words):
    (tmp_path / "a.jsonl").write_text(content, "utf-8")
    with pytest.raises(ExplorerError, match=words):
        read(tmp_path / "a.jsonl")
