import json

import pytest
from transformers import AutoTokenizer

from explorer.cli import main
from explorer.tokenizer.value import files_of


@pytest.mark.slow
def test_edits_are_exported_and_nothing_is_overwritten_unasked(trained, tmp_path, capsys):
    source, out = str(files_of(trained("bart")).folder()), str(tmp_path / "out")
    command = ["export", source, out, "--add", "<NEW>", "--flags", "lstrip", "--engines", "slow,fast"]
    assert main([*command, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [row["engine"] for row in report["rows"] if row["status"] == "identical"] == ["5-fast", "4.57-slow"]
    assert AutoTokenizer.from_pretrained(out).tokenize("a <NEW>") == ["a", " <NEW>"]
    assert main(command) == 2
    assert "overwrite" in capsys.readouterr().err
    assert main([*command, "--overwrite"]) == 0


@pytest.mark.slow
def test_a_broken_file_fails_until_it_is_repaired(trained, tmp_path, capsys):
    broken = tmp_path / "tokenizer.json"
    broken.write_text(json.dumps(files_of(trained("gpt2")).json("tokenizer.json") | {"decoder": None}))
    command = ["export", str(broken), str(tmp_path / "out"), "--engines", "fast", "--overwrite"]
    assert main(command) == 1
    assert "error no-decoder" in capsys.readouterr().err
    assert main([*command, "--repair"]) == 0
    assert "Repaired no-decoder" in capsys.readouterr().err
    reloaded = AutoTokenizer.from_pretrained(tmp_path / "out")
    assert reloaded.decode(reloaded("in the end")["input_ids"]) == "in the end"
