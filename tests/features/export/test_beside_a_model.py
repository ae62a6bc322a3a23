"""A tokenizer that does not fit the model in a folder or a repository replaces nothing there."""

import json
import shutil

import pytest
from transformers import AutoTokenizer

import explorer
from explorer import ExplorerError
from tests.features.export.hub_mock import WRITER, Repo, hub_in_use

ROWS = 600


@pytest.fixture
def model(trained, tmp_path):
    """A folder with a tokenizer, and a config that has a row for each of its ids."""
    folder = explorer.export(trained("gpt2"), tmp_path / "model", engines=[]).path
    (folder / "model.safetensors").write_bytes(b"weights")
    return with_rows(folder, ROWS)


def with_rows(folder, rows):
    (folder / "config.json").write_text(json.dumps({"model_type": "gpt2", "vocab_size": rows}))
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


CHANGES = {
    "pruned": lambda model: explorer.prune(model, ["The ferry left at six."]),
    "extended": lambda model: explorer.extend(model, ["Die Fähre verließ den Hafen."] * 3, new_tokens=5),
    "with a new token": lambda model: explorer.load(model).with_token("<NEW>"),
    "retrained at the same size": lambda model: explorer.train(map(str, range(9000)), like=model),
    "another one": lambda model: explorer.train(["low lower lowest"], style="llama3", vocab_size=262),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_a_tokenizer_with_other_ids_is_refused(model, change):
    before = contents(model)
    with pytest.raises(ExplorerError, match="embedding_map"):
        explorer.export(CHANGES[change](model), model, overwrite=True, engines=[])
    assert contents(model) == before


@pytest.mark.slow
@pytest.mark.parametrize("change", ["pruned", "extended", "with a new token"])
def test_it_is_taken_once_the_model_has_its_size(model, change):
    tokenizer = CHANGES[change](model)
    explorer.export(tokenizer, with_rows(model, tokenizer.vocab_size), overwrite=True, engines=[])
    assert len(AutoTokenizer.from_pretrained(model)) == tokenizer.vocab_size
    assert explorer.check(model).ok


@pytest.mark.parametrize("change", ["pruned", "extended"])
def test_a_model_that_has_no_tokenizer_yet_must_fit_too(model, tmp_path, change):
    (tmp_path / "bare").mkdir()
    with pytest.raises(ExplorerError, match="does not fit"):
        explorer.export(CHANGES[change](model), with_rows(tmp_path / "bare", ROWS), engines=[])


def test_weights_without_a_config_count_as_a_model(model):
    pruned = CHANGES["pruned"](model)
    (model / "config.json").unlink()
    with pytest.raises(ExplorerError, match="does not fit"):
        explorer.export(pruned, model, overwrite=True, engines=[])


@pytest.mark.slow
def test_a_spare_row_a_rename_and_a_row_that_was_always_missing_are_no_obstacle(model):
    def export(tokenizer):
        explorer.export(tokenizer, model, overwrite=True, engines=[])
        return AutoTokenizer.from_pretrained(model)

    assert export(explorer.load(with_rows(model, ROWS + 40)).with_token("<NEW>", special=True)).encode("<NEW>") == [
        ROWS
    ]
    assert export(explorer.load(model).with_renamed("<NEW>", "<tool>")).encode("<tool>") == [ROWS]
    assert export(explorer.load(with_rows(model, ROWS), model_max_length=7)).model_max_length == 7


@pytest.mark.slow
@pytest.mark.parametrize("change", ["pruned", "extended", "with a new token"])
def test_the_check_of_a_folder_whose_model_was_not_fitted_is_an_error(model, tmp_path, change):
    tokenizer = CHANGES[change](model)
    assert explorer.check(tokenizer).ok
    shutil.copytree(explorer.export(tokenizer, tmp_path / "new", engines=[]).path, model, dirs_exist_ok=True)
    health = explorer.check(model)
    assert not health.ok and health.findings[0].code == "model-does-not-fit"


@pytest.mark.parametrize("change", ["pruned", "with a new token"])
def test_a_push_refuses_it_too(model, monkeypatch, tmp_path, change):
    tokenizer = CHANGES[change](model)
    with hub_in_use(monkeypatch, tmp_path) as hub:
        repo = hub.repos["me/model"] = Repo(files=contents(model))
        with pytest.raises(ExplorerError, match="does not fit"):
            explorer.push(tokenizer, "me/model", token=WRITER, engines=[], overwrite=True)
    assert (repo.files, repo.commits) == (contents(model), 0)


def test_a_config_that_would_choose_another_class_stops_an_export_and_a_push(trained, monkeypatch, tmp_path):
    files = {"config.json": b'{"model_type": "qwen2"}'}
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_bytes(files["config.json"])
    with pytest.raises(ExplorerError, match=r"beside the config\.json"):
        explorer.export(trained("llama2"), tmp_path / "model", engines=[])
    with hub_in_use(monkeypatch, tmp_path) as hub:
        repo = hub.repos["me/model"] = Repo(files=dict(files))
        with pytest.raises(ExplorerError, match=r"beside the config\.json"):
            explorer.push(trained("llama2"), "me/model", token=WRITER, engines=[])
    assert contents(tmp_path / "model") == repo.files == files


def test_a_models_own_tokenizer_class_is_not_unhooked(model):
    path = model / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"auto_map": {"AutoTokenizer": ["own.Own", None]}}))
    before = contents(model)
    with pytest.raises(ExplorerError, match="its own code"):
        explorer.export(model, model, overwrite=True, engines=[])
    assert contents(model) == before
