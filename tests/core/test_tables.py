import csv

import pytest

import explorer
from explorer.core.errors import ExplorerError

RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1+1", "\t=1", "\r=1", "007", "1e5", "1/2", "TRUE", "'quoted"]
HARMLESS = ["a=1", 'x,"y"', "two\nlines", "café 雨", "8k"]


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_tokens_stay_text_in_a_spreadsheet(trained, tmp_path):
    tokenizer = trained("gpt2")
    for token in RISKY + HARMLESS:
        tokenizer = tokenizer.with_token(token)
    path = explorer.vocabulary(tokenizer).search(kind="added").to_csv(tmp_path / "tokens.csv")
    expected = [f"'{token}" for token in RISKY] + HARMLESS
    assert [row["text"] for row in read(path)] == [row["raw"] for row in read(path)] == expected
    assert read(path)[0]["id"] == str(trained("gpt2").vocab_size)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")


def test_every_table_is_guarded(trained, tmp_path):
    tokenizer, path = trained("gpt2").with_token("=1+1"), tmp_path / "table.csv"
    assert read(explorer.measure({"=1+1": tokenizer}, ["a"]).to_csv(path))[0]["tokenizer"] == "'=1+1"
    assert read(explorer.side_by_side(tokenizer, "=1+1").to_csv(path))[0]["token"] == "'=1+1"
    last = read(explorer.vocabulary(trained("gpt2")).compare(tokenizer).to_csv(path))[-1]
    assert (last["text"], last["id"]) == ("'=1+1", "")
    with pytest.raises(ExplorerError, match="Choose another path"):
        explorer.side_by_side(tokenizer, "a").to_csv(tmp_path / "missing" / "table.csv")
