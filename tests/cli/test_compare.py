import json
import os
import subprocess
import sys

import pytest

from explorer.cli import main
from explorer.tokenizer.value import files_of

TEXT = "I added a <NEW_TOKEN> in the vocabulary."
COMPARE = ["compare", "facebook/bart-large-cnn", TEXT, "--add", "<NEW_TOKEN>", "--engines", "4.33-slow,fast"]


@pytest.mark.slow
def test_a_disagreement_fails_and_its_fix_passes(capsys):
    assert main([*COMPARE, "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert result["encodings"]["4.33-slow"]["ids"] == [0, 100, 355, 10, 50265, 179, 5, 32644, 4, 2]
    assert result["causes"][0]["kind"] == "old-slow-always-strips"
    assert main([*COMPARE, "--flags", "lstrip,rstrip=true"]) == 0


@pytest.mark.parametrize("terminal", [False, True])
def test_colour_is_for_terminals_only(capsys, monkeypatch, terminal):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    main(["compare", "openai-community/gpt2", r"a\x1b[31m", "--escapes", "--engines", "fast"])
    out = capsys.readouterr().out
    assert ("\x1b[" in out) == terminal
    assert "⟨001B⟩" in out


def test_what_could_not_be_compared_is_status_2(trained, capsys):
    assert main(["compare", str(files_of(trained("llama3")).folder()), "a"]) == 2
    assert main(["compare", "./nowhere", "a"]) == 2
    assert "no file or folder" in capsys.readouterr().err


@pytest.mark.slow
def test_hunt(tmp_path, capsys):
    (tmp_path / "mine.txt").write_text("a  1\nplain\n")
    smol = ["hunt", "HuggingFaceTB/SmolLM2-135M-Instruct", "--engines", "file,fast", "--json"]
    assert main([*smol, "--corpus", str(tmp_path / "mine.txt")]) == 1
    assert json.loads(capsys.readouterr().out)["affected_share"] == 0.5
    assert main(["hunt", "openai-community/gpt2", "--engines", "file,fast"]) == 0


def test_engines_are_listed(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path))
    assert main(["engines", "--json"]) == 0
    installed = {entry["name"] for entry in json.loads(capsys.readouterr().out) if entry["installed"]}
    assert installed - {"llama.cpp"} == {"5-fast", "file", "sentencepiece", "tiktoken"}


@pytest.mark.slow
def test_an_ascii_console_gets_escapes(trained):
    command = [
        sys.executable,
        "-m",
        "explorer",
        "compare",
        files_of(trained("gpt2")).folder(),
        "a b",
        "--engines",
        "file",
    ]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert rb"\u2423b" in done.stdout
