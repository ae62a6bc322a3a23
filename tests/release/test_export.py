import json
import zipfile

import pytest

import explorer
from tests.release import real

FILES = {"tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "README.md"}


@pytest.fixture(scope="module")
def result(tok, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "out"
    return explorer.export(tok.with_token("<T>"), str(path), engines=["fast", "file"])


def test_the_files(result, folder):
    assert result.files == {path.name: path.stat().st_size for path in result.path.iterdir()}
    family = {"vocab.json", "merges.txt", "ranks.tiktoken", "tiktoken.json"}
    assert {*FILES, *family, "added_tokens.json"} <= set(result.files)
    assert json.loads((result.path / "tokenizer_config.json").read_bytes())["explorer_format_version"] >= 1
    assert real.auto(result.path).encode("a <T> b") == real.with_added(folder, "<T>").encode("a <T> b")


@pytest.mark.parametrize(
    ("style", "name"), [("bert", "vocab.txt"), ("t5", "spiece.model"), ("llama2", "tokenizer.model")]
)
def test_the_files_of_other_families(style, name, trained, written):
    assert {*FILES, name} <= {path.name for path in written(trained(style)).iterdir()}


def test_the_proof(result):
    assert result.proof.ok
    for name in ("5-fast", "file"):
        row = result.proof.rows[name]
        assert (row.status, list(row.differences)) == ("identical", []) and row.probes > 5200
    assert result.proof.rows["4.33-slow"].status == "not run"
    assert {"engine", "status", "probes", "differing", "differences", "remark", "ran"} <= set(result.proof.to_frame())


def test_all_engines(tok, tmp_path):
    proof = explorer.export(tok, tmp_path / "out", engines="all").proof
    assert proof.ok
    assert len(proof.rows) >= 9 and "not run" not in {row.status for row in proof.rows.values()}


def test_a_proof_that_finds_a_difference(trained, tmp_path):
    proof = explorer.export(trained("t5"), tmp_path / "out", engines=["fast", "slow", "tiktoken"]).proof
    assert not proof.ok
    assert (proof.rows["4.57-slow"].status, proof.rows["tiktoken"].status) == ("differs", "not applicable")
    assert "t5-eos-deduplicated" in [difference.kind for difference in proof.rows["4.57-slow"].differences]


@pytest.mark.parametrize("library", ["transformers", "tokenizers", "tiktoken"])
def test_the_snippets_run(library, result, folder, capsys):
    assert result.snippet == result.snippets["transformers"] and "transformers 4, slow" in result.snippets
    exec(result.snippets[library], {})
    ids = json.loads(capsys.readouterr().out)
    assert ids == real.plain(folder).encode("Hello, world!", add_special_tokens=library != "tiktoken").ids


def test_a_corpus_adds_probes(result, tok, tmp_path):
    corpus = [{"a": "one two", "b": f"document {number}"} for number in range(400)]
    edited = tok.with_token("<T>")
    proof = explorer.export(tokenizer=edited, path=tmp_path / "out", engines=["fast"], corpus=corpus, column="b").proof
    assert proof.ok and proof.rows["5-fast"].probes > result.proof.rows["5-fast"].probes


def test_a_zip_is_replaced_only_with_overwrite(tok, folder, trained, tmp_path):
    path = explorer.export(trained("bert"), tmp_path / "out.zip", engines=[]).path
    with pytest.raises(explorer.ExplorerError):
        explorer.export(tok, path, engines=[])
    explorer.export(tok, path, overwrite=True, engines=[])
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files == {each.name: each.read_bytes() for each in folder.iterdir()}


def test_a_stored_truncation_is_left_out_with_a_note(folder, tmp_path):
    truncating = real.plain(folder)
    truncating.enable_truncation(8)
    truncating.save(str(tmp_path / "tokenizer.json"))
    result = explorer.export(tmp_path / "tokenizer.json", tmp_path / "out", engines=[])
    assert real.plain(result.path).truncation is None
    assert any("truncation" in note for note in result.notes)
