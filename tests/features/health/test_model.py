"""The model beside a tokenizer. The figures of public models are those of their own headers and configs."""

import json
import shutil

import numpy as np
import pytest
from huggingface_hub import constants, get_safetensors_metadata, hf_hub_download
from safetensors.numpy import load_file, save_file

import explorer
from explorer.features.health.checks.model import describe_model, read_model
from explorer.tokenizer.value import files_of

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Some of the 26 that Land and Bartolo (2024) verify for GPT-2.
VERIFIED = {40241, 30905, 39752, 36173, 42089}


def found(tokenizer, **options):
    return {each.code: each for each in explorer.check(tokenizer, **options).findings}


def test_bart_has_no_row_for_its_mask(stock):
    rows = get_safetensors_metadata("facebook/bart-large-cnn").files_metadata["model.safetensors"].tensors
    finding = found(stock("facebook/bart-large-cnn"))["beyond-the-model"]
    assert "<mask>" in finding.message and f"{rows['model.decoder.embed_tokens.weight'].shape[0]:,}" in finding.evidence


def test_flan_t5s_head_is_not_tied(stock):
    findings = found(stock("google/flan-t5-small"))
    assert (
        "lm_head.weight" in findings["head-not-as-configured"].evidence and "28 spare" in findings["spare-rows"].message
    )


def test_the_limits_stand_side_by_side(stock):
    tokenizer = stock("sentence-transformers/all-MiniLM-L6-v2")
    said = describe_model(tokenizer, read_model(tokenizer, False))
    assert "512 by the model's positions" in said and "256 wins" in said
    roberta = stock("FacebookAI/roberta-base")
    assert "512 by the model's positions" in describe_model(roberta, read_model(roberta, False))


@pytest.mark.slow
def test_gpt2s_undertrained_rows_are_read_by_range(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    listed = explorer.vocabulary("openai-community/gpt2").undertrained()
    ids = listed.to_frame()["id"].tolist()
    assert set(ids) >= VERIFIED and 26 <= len(ids) <= 300
    assert sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()) < 20_000_000
    assert "Magikarp" in str(listed) and "<img" in listed._repr_html_()


def test_a_zeroed_marker_is_found_and_the_stock_model_has_none(stock, tmp_path):
    import ml_dtypes  # noqa: F401 - for the weights' type

    table = load_file(hf_hub_download(SMOLLM, "model.safetensors"))["model.embed_tokens.weight"].copy()
    assert not read_model(stock(SMOLLM), True).undertrained
    folder = shutil.copytree(files_of(stock(SMOLLM)).folder(), tmp_path / "model")
    [word] = stock(SMOLLM).encode("Green").ids
    table[[1, word]] = 0
    save_file({"model.embed_tokens.weight": table}, folder / "model.safetensors")
    chat = [{"role": "user", "content": "A colour?"}, {"role": "assistant", "content": "Green"}]
    evidence = found(folder, chats=[chat], weights=True)["undertrained-token"].evidence
    assert "`<|im_start|>` by the chat template" in evidence and "`Green` by your data" in evidence


@pytest.mark.slow
def test_damaged_weights_are_said_and_do_not_end_the_check(trained, tmp_path):
    folder = shutil.copytree(files_of(trained("gpt2")).folder(), tmp_path / "model")
    (folder / "config.json").write_text(json.dumps({"vocab_size": 600}))
    (folder / "model.safetensors").write_bytes(np.random.default_rng(0).bytes(500))
    assert "damaged" in explorer.check(folder).model
    with pytest.raises(explorer.ExplorerError, match="damaged"):
        explorer.check(folder, weights=True)
    with pytest.raises(explorer.ExplorerError, match="no safetensors"):
        explorer.vocabulary(trained("gpt2")).undertrained()
