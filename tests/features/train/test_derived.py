"""What `train(like=)` and `extend` keep of their source, as real transformers loads it."""

import json
from dataclasses import replace

import pytest
from transformers import AutoTokenizer

import explorer
from explorer.engines import pool
from explorer.tokenizer.rebuild import definition_of, from_definition
from explorer.tokenizer.value import Origin, files_of

WHISPER = "openai/whisper-tiny"
MPNET = "sentence-transformers/all-mpnet-base-v2"


def reloaded(tokenizer, folder, **options):
    return AutoTokenizer.from_pretrained(explorer.export(tokenizer, folder, engines=[]).path, **options)


def under_class(tokenizer, class_name):
    return from_definition(replace(definition_of(tokenizer), class_name=class_name), Origin("source"))


@pytest.mark.parametrize("how", ["extend", "like"])
def test_whisper_keeps_its_class_and_its_spellings(how, stock, sample_path, tmp_path):
    if how == "extend":
        new = explorer.extend(stock(WHISPER), sample_path, new_tokens=10)
    else:
        new = explorer.train(sample_path, like=stock(WHISPER), vocab_size=2500)
    original = AutoTokenizer.from_pretrained(WHISPER, language="french")
    real = reloaded(new, tmp_path / "new", language="french")
    assert type(real) is type(original)
    assert (tmp_path / "new" / "normalizer.json").read_bytes() == files_of(stock(WHISPER))["normalizer.json"]
    tokens = real.convert_ids_to_tokens(real.encode(""))
    assert "<|fr|>" in tokens
    assert tokens == original.convert_ids_to_tokens(original.encode(""))
    assert real.normalize("Colour") == original.normalize("Colour") == "color"


def test_extend_keeps_the_models_config_and_the_settings(stock, sample_path, tmp_path):
    settings = {"padding_side": "left", "chat_template": "{{ messages[0].content }}"}
    old = stock("openai-community/gpt2").with_options(**settings)
    new = explorer.extend(old, sample_path, new_tokens=10)
    assert files_of(new)["config.json"] == files_of(old)["config.json"]
    assert "beyond-the-model" not in [finding.code for finding in explorer.check(old).findings]
    assert "beyond-the-model" in [finding.code for finding in explorer.check(new).findings]
    real, original = reloaded(new, tmp_path / "new"), AutoTokenizer.from_pretrained("openai-community/gpt2", **settings)
    for name in ("model_max_length", *settings):
        assert getattr(real, name) == getattr(original, name)


@pytest.mark.parametrize("whose", ["mpnet", "ours"])
def test_like_does_not_depend_on_earlier_calls(whose, stock, trained, sample_path, tmp_path):
    if whose == "mpnet":
        source = stock(MPNET)
    else:
        live = reloaded(trained("bert"), tmp_path).backend_tokenizer
        live.enable_padding(length=16)
        live.enable_truncation(16)
        live.save(str(tmp_path / "tokenizer.json"))
        source = explorer.load(tmp_path)
    stored = files_of(source).json("tokenizer.json")
    assert stored["padding"] and stored["truncation"]

    pool.stop_workers()
    before = explorer.train(sample_path, like=source, vocab_size=500)
    source.encode("hi")
    assert explorer.train(sample_path, like=source, vocab_size=500) == before
    written = json.loads(files_of(before)["tokenizer.json"])
    assert (written["padding"]["strategy"], written["truncation"]) == (
        stored["padding"]["strategy"],
        stored["truncation"],
    )


@pytest.mark.slow
def test_a_recent_class_is_kept(trained, sample_path, tmp_path):
    qwen = reloaded(under_class(trained("gpt2"), "Qwen2Tokenizer"), tmp_path / "seed")
    qwen.save_pretrained(tmp_path / "qwen")
    new = explorer.train(sample_path, like=tmp_path / "qwen", vocab_size=500)
    written = explorer.export(new, tmp_path / "new", engines=["fast", "4.57-fast", "slow"])
    assert written.proof.ok
    assert type(AutoTokenizer.from_pretrained(written.path)) is type(qwen)


@pytest.mark.slow
def test_a_class_that_would_lack_its_sentencepiece_model_is_not_kept(trained, sample_path, tmp_path):
    """With legacy=False, as in Mistral's tokenizer, the folder gets no SentencePiece model."""
    llama = reloaded(under_class(trained("llama2"), "LlamaTokenizer"), tmp_path / "seed", legacy=False)
    llama.save_pretrained(tmp_path / "llama")
    new = explorer.train(sample_path, like=tmp_path / "llama", vocab_size=500)
    assert "tokenizer.model" not in files_of(new)
    assert any(note.startswith("LlamaTokenizer is not kept, since its slow version") for note in new.notes)
    assert explorer.export(new, tmp_path / "new", engines=["fast", "slow"]).proof.ok
