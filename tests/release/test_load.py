import shutil

import huggingface_hub
import pytest
from sentencepiece import SentencePieceProcessor

import explorer
from tests.release import real

TEXT = "The ferry leaves at dawn, café."


@pytest.mark.parametrize(
    "source",
    [
        lambda folder, _: folder,
        lambda folder, _: str(folder),
        lambda folder, tmp: shutil.make_archive(tmp / "tok", "zip", folder.parent),
        lambda folder, tmp: shutil.copy(folder / "tokenizer.json", tmp / "any-name.json"),
        lambda folder, _: [folder / "vocab.json", folder / "merges.txt"],
        lambda folder, _: folder / "merges.txt",
        lambda folder, _: real.auto(folder),
        lambda folder, _: real.plain(folder),
    ],
    ids=["path", "string", "zip", "tokenizer.json", "two files", "one of two", "transformers", "tokenizers"],
)
def test_sources(source, folder, tmp_path):
    loaded = explorer.load(source(folder, tmp_path))
    assert isinstance(loaded, explorer.Tokenizer)
    assert loaded.encode(TEXT).ids == real.auto(folder).encode(TEXT)


def test_a_wordpiece_vocabulary_says_what_was_assumed(trained, written, tmp_path):
    folder = written(trained("bert"))
    loaded = explorer.load(shutil.copy(folder / "vocab.txt", tmp_path))
    assert loaded.encode(TEXT).ids == real.auto(folder).encode(TEXT)
    assert loaded.notes and all(isinstance(note, str) for note in loaded.notes)


def test_a_sentencepiece_model(trained, written, tmp_path):
    path = shutil.copy(written(trained("t5")) / "spiece.model", tmp_path)
    processor = SentencePieceProcessor(model_file=str(path))
    for source in (path, processor):
        assert explorer.load(source).encode(TEXT, add_special_tokens=False).ids == processor.encode(TEXT)


def test_a_hub_name(stock):
    name = "openai-community/gpt2"
    assert "gpt2" in stock(name).name
    assert stock(name).encode(TEXT).ids == real.auto(name).encode(TEXT)


def test_revision_subfolder_and_token_with_the_hub_out_of_reach(folder, hub, write_token, tmp_path, monkeypatch):
    cached, commit = tmp_path / "cache" / "models--me--tok", "1" * 40
    shutil.copytree(folder, cached / "snapshots" / commit / "inner")
    (cached / "refs").mkdir()
    (cached / "refs" / "v2").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(cached.parent))
    hub.outages["/"] = 502
    loaded = explorer.load("me/tok", revision="v2", subfolder="inner", token=write_token)
    assert loaded.encode(TEXT).ids == real.auto(folder).encode(TEXT)
    assert any("v2" in path and token == write_token for path, token in hub.requests)


def test_other_arguments_reach_from_pretrained(folder):
    expected = real.auto(folder, add_prefix_space=True).encode(TEXT)
    assert explorer.load(folder, add_prefix_space=True).encode(TEXT).ids == expected != real.auto(folder).encode(TEXT)


def test_attributes(folder):
    loaded = explorer.load(source=folder)
    assert (loaded.name, loaded.kind, loaded.report) == (folder.name, "byte-level BPE", None)
    assert loaded.vocab_size == len(real.auto(folder))
