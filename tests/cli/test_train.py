import json
import signal
import subprocess
import sys

import pandas as pd
import psutil
import pytest
import tokenizers

import explorer
from explorer.cli import main
from tests.signals import restore_signals


def vocabulary(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab()


@pytest.mark.slow
def test_train_then_extend_from_a_data_set(sample_path, tmp_path, capsys):
    first, second, data = tmp_path / "first", tmp_path / "second", tmp_path / "data"
    assert main(["train", str(sample_path), "--vocab-size", "400", "--special", "<X>", "-o", str(first)]) == 0
    assert capsys.readouterr().out.startswith("Bytes per token")
    assert (len(vocabulary(first)), vocabulary(first)["<X>"]) == (400, 1)

    data.mkdir()
    pd.DataFrame({"id": [1, 2], "text": ["zqzq zqzq", "zqzq"]}).to_parquet(data / "train.parquet")
    extending = ["--dataset", str(data), "--extend", str(first), "--new-tokens", "2"]
    assert main(["train", *extending, "-o", str(second), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["report"]["documents"] == 2
    assert vocabulary(second) == vocabulary(first) | {"zq": 400, "zqzq": 401}


@pytest.mark.slow
def test_options_then_prune(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("AB 12\n" * 100)
    (tmp_path / "b.txt").write_text("cd")
    choices = ["--digits", "1", "--lowercase"]
    assert main(["train", *choices, "--preview", "AB 12"]) == 0
    assert capsys.readouterr().out.startswith("ab ␣ 1 2\nThe fast tokenizers follow --digits, but")
    assert main(["train", "a.txt", "b.txt", "--weights", "1,9", *choices, "-o", "first"]) == 0
    assert (vocabulary(tmp_path / "first")["cd"], len(vocabulary(tmp_path / "first"))) == (257, 259)
    capsys.readouterr()
    assert main(["train", "a.txt", "--prune", "first", "-o", "second", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["report"]["rows_saved"] == 1
    assert vocabulary(tmp_path / "second")["ab"] == 257
    assert json.loads((tmp_path / "second" / "embedding_map.json").read_text())["rows"][257] == [258]


def test_sweep(sample_path, capsys):
    assert main(["train", str(sample_path), "--sweep", "300,900", "--json"]) == 0
    small, large = json.loads(capsys.readouterr().out)["points"]
    assert (small["vocab_size"], large["vocab_size"]) == (300, 900)
    assert small["bytes_per_token"] < large["bytes_per_token"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o out", "Give files"),
        ("a.txt", "where to write"),
        ("a.txt -o out", "no file or folder"),
        ("a.txt -o taken", "already holds"),
        ("a.txt -o out --new-tokens 5", "goes with --extend"),
        ("a.txt -o out --extend x --vocab-size 5", "takes --new-tokens"),
        ("a.txt -o out --prune x --digits 1", "cannot be used with --digits"),
        ("a.txt -o out --old-text b.txt", "goes with --extend"),
        ("a.txt -o out --sweep 5", "only prints"),
    ],
)
def test_refusals(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "tokenizer.json").write_text("{}")
    assert main(["train", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_ctrl_c_leaves_nothing(tmp_path):
    (tmp_path / "numbers.txt").write_text(" ".join(map(str, range(1_000_000))))
    command = [sys.executable, "-m", "explorer", "train", "numbers.txt", "--style", "t5", "-o", "out"]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=restore_signals) as process:
        next(line for line in process.stderr if line.startswith(b"Fitting"))
        (learner,) = process.children()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert not learner.is_running()
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_verbs_extend_and_prune_and_a_sweep_measure_each_file(trained, sample_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    explorer.export(trained("gpt2"), "old", engines=[])
    (tmp_path / "hi.txt").write_text("हिंदी में\n", "utf-8")
    (tmp_path / "en.txt").write_text("The boat was late.\n")
    held_out = ["--held-out", "hindi=hi.txt", "en.txt"]
    assert main(["extend", "old", "hi.txt", "--new-tokens", "30", "--join-marks", *held_out, "-o", "more"]) == 0
    assert "fewer tokens on hindi, no change on en.txt" in capsys.readouterr().out.splitlines()[0]
    assert len(tokenizers.Tokenizer.from_file("more/tokenizer.json").encode("हिंदी में")) == 2
    assert main(["prune", "more", "en.txt", *held_out, "-o", "fewer", "--json"]) == 0
    corpora = json.loads(capsys.readouterr().out)["report"]["corpora"]
    assert corpora["hindi"]["cost"] > corpora["en.txt"]["cost"] == 0
    assert main(["train", str(sample_path), "--sweep", "300,2000", "--baseline", "old", *held_out]) == 0
    assert capsys.readouterr().out.startswith("Take 300 tokens")
