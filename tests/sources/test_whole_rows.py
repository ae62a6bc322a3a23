"""A row of conversations is read whole, or refused."""

import pytest

from explorer import ExplorerError
from explorer.sources.conversations.shapes import read_row
from explorer.sources.corpora.context import Context


def turn(role, content):
    return {"role": role, "content": content}


@pytest.mark.parametrize("answer", ['{"name": "Ann", "role": "admin"}', '[{"from": "Oslo", "value": 3}]'])
def test_an_answer_that_is_json_stays_an_answer(answer):
    [read] = read_row({"instruction": "Write JSON.", "output": answer}, Context())
    assert read.messages == [turn("user", "Write JSON."), turn("assistant", answer)]


def test_a_completion_may_start_with_a_tool():
    prompt, completion = [turn("user", "Q")], [turn("tool", "T"), turn("assistant", "A")]
    assert read_row({"prompt": prompt, "completion": completion}, Context())[0].messages == prompt + completion


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"instruction": "Be brief.", "question": "Why?", "answer": "So."}, "holds a part of a conversation too"),
        ({"system": "One.", "messages": [turn("system", "Two."), turn("user", "Hi")]}, "system message"),
        ({"instruction": "a", "output": "b", "history": 3}, "list of pairs"),
        ({"instruction": "a", "output": None}, "'output' is empty"),
    ],
)
def test_what_would_be_lost_is_refused(row, reason):
    with pytest.raises(ExplorerError, match=reason):
        read_row(row, Context())
