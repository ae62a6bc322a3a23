"""`fit` on small checkpoints that safetensors itself writes and reads. tests/pytorch runs real models."""

import json
import shutil
import threading

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from transformers import AutoTokenizer

import explorer
from explorer.cli import main
from explorer.core import progress
from explorer.core.errors import Cancelled
from explorer.features.export import draft
from explorer.tokenizer.value import files_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("fake_client")]
INPUT, HEAD, LAYER = "model.embed_tokens.weight", "lm_head.weight", "model.layers.0.mlp.up_proj.weight"
CONFIG = {"model_type": "llama", "architectures": ["LlamaForCausalLM"], "vocab_size": 600, "eos_token_id": 0}
CONFIG |= {"bos_token_id": 0, "hidden_size": 8, "num_attention_heads": 1, "intermediate_size": 300}
TEXT = ["The ferry left the harbour."]


@pytest.fixture(autouse=True)
def quick_proof(monkeypatch):
    chosen = draft.chosen_engines(["fast"])
    monkeypatch.setattr(draft, "chosen_engines", lambda _: chosen)


@pytest.fixture
def save_model(trained, tmp_path):
    def save(config=(), generation=(), **more):
        folder = shutil.copytree(files_of(trained("gpt2")).folder(), tmp_path / "model")
        chance = np.random.default_rng(0)
        shards = {
            "model-00001-of-00002.safetensors": {
                INPUT: chance.normal(size=(600, 8)).astype(ml_dtypes.bfloat16),
                LAYER: chance.normal(size=(600, 8)).astype(np.float32),  # twice the intermediate size, by chance
            },
            "model-00002-of-00002.safetensors": {
                HEAD: chance.normal(size=(600, 8)).astype(np.float16),
                "final_logits_bias": chance.normal(size=(1, 600)).astype(np.float32),
                **more,
            },
        }
        for name, tensors in shards.items():
            save_file(tensors, folder / name, {"format": "pt"})
        places = {key: name for name, tensors in shards.items() for key in tensors}
        (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": places}))
        (folder / "config.json").write_text(json.dumps(CONFIG | dict(config)))
        (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": 0} | dict(generation)))
        return folder

    return save


def read_weights(folder):
    return {(path.name, name): each for path in folder.glob("*.safetensors") for name, each in load_file(path).items()}


def read_all(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_every_table_follows_in_its_type_and_shard_and_nothing_else_changes(save_model, tmp_path):
    old = AutoTokenizer.from_pretrained(source := save_model(generation={"bad_words_ids": [[599], [70]]}))
    before, smaller = read_all(source), explorer.prune(source, TEXT)
    fitted = explorer.fit(source, smaller, tmp_path / "out", {"own": TEXT, "other": iter(["Evening water"])})
    new = AutoTokenizer.from_pretrained(fitted.path)
    kept = old.convert_tokens_to_ids(new.convert_ids_to_tokens(range(len(new))))
    written = read_weights(fitted.path)
    assert written.keys() == read_weights(source).keys()
    for (file, name), table in read_weights(source).items():
        expected = table if name == LAYER else table.take(kept, axis=table.shape.index(600))
        assert written[file, name].dtype == table.dtype and np.array_equal(written[file, name], expected)
    index = json.loads((fitted.path / "model.safetensors.index.json").read_text())
    assert index["metadata"]["total_size"] == sum(each.nbytes for each in written.values())
    assert json.loads((fitted.path / "generation_config.json").read_text())["bad_words_ids"] == [[kept.index(70)]]
    assert fitted.tokens["other"] == tuple(len(each.encode("Evening water")) for each in (old, new))
    assert fitted.ok and not fitted.needs_training and read_all(source) == before
    assert explorer.check(fitted.path).ok and "embedding_map" not in (fitted.path / "TOKENIZER.md").read_text()


def test_a_token_that_takes_over_a_role_starts_from_its_row_and_stops_generation(save_model, tmp_path):
    source = save_model()
    new = explorer.load(source).with_token("<end>", special=True).with_token("ferryman").with_options(eos_token="<end>")
    fitted = explorer.fit(source, new, tmp_path / "out")
    [end], [word] = (new.encode(text).ids for text in ("<end>", "ferryman"))
    pieces = explorer.load(source).encode("ferryman").ids
    for (_, name), table in read_weights(fitted.path).items():
        if name in (INPUT, HEAD):
            assert np.array_equal(table[end], table[0])
            own = table[pieces].astype(np.float32)
            assert np.all((own.min(0) - 0.02 <= table[word]) & (table[word] <= own.max(0) + 0.02))
    assert json.loads((fitted.path / "generation_config.json").read_text())["eos_token_id"] == [end, 0]
    assert (
        fitted.needs_training and "needs training" in " ".join(str(fitted).split()) and "<table" in fitted._repr_html_()
    )


def test_a_renamed_token_keeps_its_row_after_an_export(save_model, tmp_path):
    source = save_model()
    renamed = explorer.export(
        explorer.load(source).with_renamed("<|endoftext|>", "<stop>"), tmp_path / "tok", engines=[]
    )
    fitted = explorer.fit(source, renamed.path, tmp_path / "out")
    assert all(np.array_equal(table, read_weights(source)[key]) for key, table in read_weights(fitted.path).items())


def test_a_cancel_leaves_nothing_and_only_overwrite_replaces_a_model(save_model, tmp_path):
    source, cancel = save_model(), threading.Event()
    smaller, out = explorer.prune(source, TEXT), tmp_path / "deep" / "out"
    watching = progress.watched_by(lambda step: step.label == "Writing the weights" and step.done and cancel.set())
    with pytest.raises(Cancelled), progress.interrupted_by(cancel), watching:
        explorer.fit(source, smaller, out)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    out.mkdir(parents=True)
    for name in ("model.safetensors", "notes.txt", "README.md"):
        (out / name).write_text("mine")
    with pytest.raises(explorer.ExplorerError, match=r"already holds model\.safetensors"):
        explorer.fit(source, smaller, out)
    explorer.fit(source, smaller, out, overwrite=True)
    assert [name for name, data in sorted(read_all(out).items()) if data == b"mine"] == ["README.md", "notes.txt"]


def spoil(folder, how):
    if how == "pickled":
        (folder / "model.safetensors.index.json").rename(folder / "pytorch_model.bin")
    elif how == "adapter":
        (folder / "adapter_config.json").write_text("{}")
    elif how == "cut short":
        shard = folder / "model-00002-of-00002.safetensors"
        shard.write_bytes(shard.read_bytes()[:-9])
    return folder


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"config": {"quantization_config": {"bits": 4}}}, "quantized"),
        ({"model.mixer.weight": np.zeros((600, 600), np.float32)}, "model.mixer.weight cannot be placed"),
        ({"config": {"vocab_size": 604}}, "cannot be placed"),
        ({"config": {"decoder_vocab_size": 77}}, "second vocabulary"),
        ({}, "pickled"),
        ({}, "adapter"),
        ({}, "cut short"),
    ],
)
def test_what_cannot_be_fitted_is_refused(save_model, trained, tmp_path, settings, reason):
    with pytest.raises(explorer.ExplorerError, match=reason):
        explorer.fit(spoil(save_model(**settings), reason), trained("gpt2").with_token("<T>"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_strange_tokenizer_the_source_itself_and_an_engine_without_pytorch_are_refused(save_model, trained, tmp_path):
    source = save_model()
    with pytest.raises(explorer.ExplorerError, match="not made from"):
        explorer.fit(source, trained("llama2"), tmp_path / "out")
    with pytest.raises(explorer.ExplorerError, match="own folder"):
        explorer.fit(source, trained("gpt2"), source, overwrite=True)
    with pytest.raises(explorer.ExplorerError, match="no PyTorch"):
        explorer.fit(source, trained("gpt2"), tmp_path / "out", engine="4.57-fast")


def test_the_verb(save_model, trained, sample_path, tmp_path, capsys):
    source, smaller = save_model(), tmp_path / "smaller"
    explorer.export(explorer.prune(source, TEXT), smaller, engines=[])
    assert (
        main(["fit", str(source), str(smaller), str(tmp_path / "out"), "--corpus", f"en={sample_path}", "--json"]) == 0
    )
    printed = json.loads(capsys.readouterr().out)
    assert printed["rows"] == [600, len(AutoTokenizer.from_pretrained(tmp_path / "out"))]
    assert printed["tokens"]["en"][0] < printed["tokens"]["en"][1]


def test_a_model_without_a_generation_config_still_stops_at_its_old_end_token(save_model, trained, tmp_path):
    source = save_model()
    (source / "generation_config.json").unlink()
    new = explorer.load(source).with_token("<|end|>", special=True).with_options(eos_token="<|end|>")
    written = explorer.fit(source, new, tmp_path / "out").path
    assert json.loads((written / "generation_config.json").read_bytes())["eos_token_id"] == [600, 0]
