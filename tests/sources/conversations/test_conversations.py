import csv
import gzip
import json
from itertools import count, islice

import datasets
import pandas as pd
import pyarrow as pa
import pytest

from explorer.core.errors import ExplorerError
from explorer.sources.conversations import Conversations
from tests.chat_models import TOOLS, WITH_A_CALL, turns

CHATS = [turns("Où ?", 'There;\n"here", too'), turns("And\tnow?", "Now.", "So?", "So.")]
ROWS = [{"id": number, "messages": messages} for number, messages in enumerate(CHATS)]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
SHAREGPT = [[{"from": {"user": "human"}.get(m["role"], "gpt"), "value": m["content"]} for m in each] for each in CHATS]


def read(source, **options):
    return [conversation.messages for _, conversation in Conversations(source, **options)]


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
        [(_, conversation)] = Conversations([{"messages": WITH_A_CALL, "tools": tools}])
        assert (conversation.messages, conversation.tools) == (WITH_A_CALL, TOOLS)
    table = datasets.Dataset.from_list([{"messages": WITH_A_CALL}])
    assert read(table) == [table[0]["messages"]]  # what the training will hand to the template


def test_a_system_column_comes_first():
    rows = [{"system": "[Be] brief.", "conversations": SHAREGPT[0]}, {"system": "", "conversations": SHAREGPT[1]}]
    assert read(rows) == [[{"role": "system", "content": "[Be] brief."}, *CHATS[0]], CHATS[1]]


def test_it_is_read_as_a_stream():
    endless = ({"messages": CHATS[0]} for _ in count())
    assert [where for where, _ in islice(Conversations(endless), 2)] == ["row 1", "row 2"]


def test_two_columns_of_conversations_need_a_choice():
    rows = [{"chosen": CHATS[0], "rejected": CHATS[1]}]
    with pytest.raises(ExplorerError, match=r"More than one column.*chosen.*rejected"):
        read(rows)
    assert read(rows, column="Rejected") == CHATS[1:]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (LINES + '{"messages": [{"content": "Hi"}]}\n', "line 3 of a.jsonl.*role"),
        (LINES + '\n{"messages": [{"content": "Hi"}]}\n', "line 4 of a.jsonl.*role"),
        (LINES + '{"messages": [{"role": "us', "Line 3"),
        ('{"text": "Hi"}\n', "No column holds"),
        ('{"role": "user", "content": "Hi"}\n{"role": "assistant", "content": "Ho"}\n', "single message"),
        ("\n", "no conversation|empty"),
    ],
)
def test_a_bad_file_names_the_place_and_the_cause(tmp_path, content, words):
    (tmp_path / "a.jsonl").write_text(content, "utf-8")
    with pytest.raises(ExplorerError, match=words):
        read(tmp_path / "a.jsonl")
