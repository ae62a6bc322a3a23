import pytest

import explorer
from tests.release import real, shapes


def test_one_private_commit_that_loads(tok, folder, hub, write_token, tmp_path):
    result = explorer.push(tok, "me/tok", token=write_token, engines=["fast"])
    repo = hub.repos["me/tok"]
    assert (repo.private, repo.commits) == (True, 1)
    assert result.url.startswith(f"{hub.url}/me/tok")
    assert result.files == {name: len(data) for name, data in repo.files.items()}
    assert result.proof.ok and result.proof.rows["5-fast"].status == "identical"
    for name, data in repo.files.items():
        (tmp_path / name).write_bytes(data)
    assert real.auto(tmp_path).encode("The ferry") == real.auto(folder).encode("The ferry")
    for shown in (str(result), result._repr_html_()):
        assert "me/tok" in shown and write_token not in shown


def test_a_public_repository_and_overwrite(tok, trained, hub, write_token):
    options = {"repo": "me/tok", "token": write_token, "engines": ["fast"]}
    explorer.push(tokenizer=tok, private=False, corpus=[{"a": "one two", "b": "three four"}], column="b", **options)
    repo = hub.repos["me/tok"]
    for too_little in ({"private": False}, {"overwrite": True}):
        with pytest.raises(explorer.ExplorerError):
            explorer.push(trained("bert"), **too_little, **options)
    assert (repo.private, repo.commits) == (False, 1)
    explorer.push(trained("bert"), private=False, overwrite=True, **options)
    assert "vocab.txt" in repo.files and "merges.txt" not in repo.files


def test_the_command(cli, folder, hub, write_token, monkeypatch):
    command = ["push", folder, "me/tok", "--engines", "fast"]
    assert (cli(*command)[0], hub.repos) == (2, {})  # there is no login yet
    monkeypatch.setenv("HF_TOKEN", write_token)
    status, pushed = cli(*command, "--json")
    shapes.assert_keys(pushed, "repo url private files proof notes")
    shapes.assert_proof(pushed["proof"])
    assert (status, pushed["repo"], pushed["private"], hub.repos["me/tok"].private) == (0, "me/tok", True, True)
    assert cli(*command)[0] == 2
    assert cli(*command, "--overwrite", "--add", "<T>")[0] == 0
    assert b"<T>" in hub.repos["me/tok"].files["tokenizer.json"]


def test_the_command_with_an_error_in_the_tokenizer(cli, no_decoder, hub, write_token, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", write_token)
    assert cli("push", no_decoder, "me/broken", "--engines", "fast")[0] == 1
    assert cli("push", no_decoder, "me/mended", "--engines", "fast", "--repair", "--public")[0] == 0
    assert not hub.repos["me/mended"].private
