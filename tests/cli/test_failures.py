"""Whatever is no verdict exits with 2, and without a traceback."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import explorer
from explorer.cli import check, main
from explorer.tokenizer.value import files_of

CLEAR_SCREEN = "\x1b[2J"


@pytest.fixture
def folder(trained):
    return str(files_of(trained("gpt2")).folder())


@pytest.mark.slow
def test_a_closed_pipe(folder):
    readable, writable = os.pipe()
    os.close(readable)
    command = [sys.executable, "-m", "explorer", "compare", folder, "a", "--engines", "fast,file"]
    done = subprocess.run(command, stdout=writable, stderr=subprocess.PIPE, text=True)
    os.close(writable)
    assert done.returncode == 2 and "Error" not in done.stderr


def test_a_full_temporary_folder(folder, monkeypatch, capsys):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), "/some/temporary/path")

    monkeypatch.setattr(Path, "mkdir", fail)
    assert main(["compare", folder, "a"]) == 2
    said = capsys.readouterr().err
    assert "TMPDIR" in said and "/some/" not in said


def test_bad_arguments(folder, capsys):
    assert main(["compare", folder, "a", "--option", "source=x"]) == main(["app", "--port", "99999"]) == 2
    said = capsys.readouterr().err
    assert "source is not taken" in said and "99999 in --port" in said


def test_a_fault_of_ours_is_no_verdict(folder, monkeypatch, capsys):
    monkeypatch.setattr(check, "check", lambda *_, **__: 1 / 0)
    assert main(["check", folder, "--json"]) == 2
    assert "ZeroDivisionError" in json.loads(capsys.readouterr().out)["error"]


@pytest.mark.slow
def test_no_control_character_reaches_the_terminal(folder, tmp_path, capsys):
    (tmp_path / f"{CLEAR_SCREEN}.csv").write_text("One line.\nAnother.\n")
    assert main(["compare", folder, CLEAR_SCREEN, "--add", CLEAR_SCREEN, "--engines", "fast,file"]) == 0
    assert main(["measure", folder, "--corpus", str(tmp_path / f"{CLEAR_SCREEN}.csv")]) == 0
    assert main(["train", str(tmp_path / f"{CLEAR_SCREEN}.csv"), "--column", "x", "-o", str(tmp_path / "out")]) == 2
    said = "".join(capsys.readouterr())
    assert "⟨001B⟩[2J.csv" in said and "\x1b" not in said


def test_a_vocabularys_csv_has_no_nul(trained, tmp_path):
    path = explorer.vocabulary(trained("gpt2")).to_csv(tmp_path / "a.csv")
    assert b"\0" not in path.read_bytes() and len(pd.read_csv(path)) == trained("gpt2").vocab_size


def test_the_flags_overrule_how_a_table_is_read(folder, tmp_path, capsys):
    (tmp_path / "a.tsv").write_text('q\ta\n"One\tTwo\nThree"\tFour\n')
    measuring = ["measure", folder, "--corpus", str(tmp_path / "a.tsv"), "--column", "q", "--column", "a", "--json"]
    assert main(measuring) == 0
    assert "--quotes" in capsys.readouterr().out
    assert main([*measuring, "--quotes", "text"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"][0]["documents"] == 4


def test_ranks_take_their_pattern_and_special_tokens(trained, tmp_path, capsys):
    (tmp_path / "a.tiktoken").write_bytes(files_of(trained("gpt2"))["ranks.tiktoken"])
    flags = ["--pattern", "gpt2", "--special", "<|endoftext|>=0", "--engines", "fast,file", "--json"]
    assert main(["compare", str(tmp_path / "a.tiktoken"), "a<|endoftext|>", *flags]) == 0
    assert (
        json.loads(capsys.readouterr().out)["encodings"]["fast"]["ids"] == trained("gpt2").encode("a<|endoftext|>").ids
    )
