import json

import pytest
import tokenizers

from explorer.cli import main
from explorer.tokenizer.value import files_of


@pytest.fixture
def folder(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for style in ("gpt2", "bert"):
        (tmp_path / f"{style}.json").write_bytes(files_of(trained(style))["tokenizer.json"])
    (tmp_path / "en.txt").write_text("The river is high.\n")
    (tmp_path / "de.csv").write_text("id;text\n1;Der Fluss steht hoch.\n")
    return tmp_path


def test_json_has_the_librarys_counts(folder, capsys):
    corpora = ["--corpus", "en.txt", "German=de.csv", "--reference", "en.txt"]
    assert main(["measure", "gpt2.json", *corpora, "--json"]) == 0
    peer = tokenizers.Tokenizer.from_file("gpt2.json")
    english, german = len(peer.encode("The river is high.")), len(peer.encode("Der Fluss steht hoch."))
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert [(row["corpus"], row["tokens"], row["premium"]) for row in rows] == [
        ("en.txt", english, 1),
        ("German", german, german / english),
    ]


@pytest.mark.slow
def test_the_sample_with_a_table_and_plots(folder, capsys):
    assert main(["measure", "gpt2.json", "bert.json", "--csv", "out.csv", "--plots", "plots"]) == 0
    assert "Fewest tokens with no text lost on every corpus: gpt2." in capsys.readouterr().out
    assert len((folder / "out.csv").read_text("utf-8").splitlines()) == 1 + 2 * 11
    assert {path.stem for path in (folder / "plots").glob("*.png")} == {"compression", "lengths", "ranks"}


def test_a_missing_corpus_is_named(folder, capsys):
    assert main(["measure", "gpt2.json", "--corpus", "missing.txt"]) == 2
    assert "missing.txt" in capsys.readouterr().err
