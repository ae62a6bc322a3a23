"""Addresses, adapters, failures and the cache, with the real client against a mock on loopback."""

import json
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import pytest
from transformers import AutoTokenizer

import explorer
from explorer import ExplorerError
from explorer.core import limits
from explorer.tokenizer.snippets import explorer_lines
from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import WRITER, Repo, hub_in_use
from tests.ggufs import write_gguf


@pytest.fixture
def hub(monkeypatch, tmp_path, trained):
    with hub_in_use(monkeypatch, tmp_path) as hub:
        monkeypatch.setenv("HF_TOKEN", WRITER)
        inner = {f"text/{name}": data for name, data in files_of(trained("t5")).items()}
        branches = {"v2": Repo(files=dict(files_of(trained("gpt2"))))}
        hub.repos["me/tok"] = Repo(files={**files_of(trained("bert")), **inner}, branches=branches)
        yield hub


@pytest.mark.slow
@pytest.mark.parametrize(
    ("address", "style"),
    [
        ("https://huggingface.co/me/tok/tree/v2", "gpt2"),
        ("huggingface.co/me/tok/blob/v2/tokenizer.json", "gpt2"),
        ("me/tok/tree/v2/", "gpt2"),
        ("https://hf.co/me/tok/tree/main/text", "t5"),
        ("https://huggingface.co/me/tok/resolve/main/text/tokenizer.json?download=true", "t5"),
    ],
)
def test_an_address_keeps_its_revision_and_subfolder(hub, trained, address, style):
    assert explorer.load(address) == trained(style)


@pytest.mark.slow
def test_a_push_keeps_them_too(hub, trained):
    before = dict(hub.repos["me/tok"].files)
    pushed = explorer.push(trained("llama2"), "https://huggingface.co/me/tok/tree/v3/new", engines=["fast"])
    assert hub.repos["me/tok"].files == before
    assert before.items() <= hub.repos["me/tok"].branches["v3"].files.items()
    assert pushed.url.endswith("/me/tok/tree/v3/new") and "revision='v3', subfolder='new'" in pushed.snippet
    assert explorer.load("me/tok/tree/v3/new").encode("a b").ids == trained("llama2").encode("a b").ids
    with pytest.raises(ExplorerError, match="already has a tokenizer"):
        explorer.push(trained("llama2"), "me/tok/tree/main/text", engines=["fast"])


def test_an_adapter_leads_to_its_base(hub, trained):
    config = json.dumps({"base_model_name_or_path": "me/tok"}).encode()
    hub.repos["me/lora"] = Repo(files={"adapter_config.json": config, "adapter_model.safetensors": b"\0"})
    loaded = explorer.load("me/lora")
    assert loaded == trained("bert") and "base model, me/tok" in loaded.notes[0]
    assert not any(path.endswith(".safetensors") for path, _ in hub.requests)


def test_a_gguf_is_read_by_range_and_never_downloaded(hub, trained, tmp_path):
    data = write_gguf(trained("gpt2"), tmp_path / "a.gguf", pre="gpt-2").read_bytes() + bytes(20_000_000)
    parts = {"q4/m-00001-of-00002.gguf": data, "q4/m-00002-of-00002.gguf": b"GGUF"}
    hub.repos["me/gguf"] = Repo(files=parts | {"config.json": b'{"model_type": "llama"}'})
    for address in ("me/gguf", "https://huggingface.co/me/gguf/blob/main/q4/m-00002-of-00002.gguf"):
        assert explorer.load(address).encode("The ferry").ids == trained("gpt2").encode("The ferry").ids
    assert sum(path.endswith(".gguf") for path, _ in hub.requests) == 2
    assert not list((tmp_path / "hub-cache").rglob("*.gguf"))


def test_a_vocabulary_under_its_own_classs_name_is_fetched(hub, trained, tmp_path):
    files = {
        "prophetnet.tokenizer": files_of(trained("bert"))["vocab.txt"],
        "config.json": b'{"model_type": "prophetnet"}',
    }
    hub.repos["me/prophetnet"] = Repo(files=files)
    loaded = explorer.load("me/prophetnet")
    assert dict(files_of(loaded)) == files
    assert loaded.encode("the ferry").ids == AutoTokenizer.from_pretrained(files_of(loaded).folder()).encode(
        "the ferry"
    )


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (401, "log in"),
        (402, "paid plan"),
        (403, "rights"),
        (404, "no repository"),
        (429, "limiting"),
        (503, "out of order"),
    ],
)
def test_each_status_says_what_to_do(hub, status, message):
    hub.outages["/"] = status
    with pytest.raises(ExplorerError, match=message):
        explorer.load("me/tok")


@pytest.mark.slow
def test_a_stall_and_a_failure_of_xet(hub, monkeypatch):
    monkeypatch.setattr(limits, "HUB_TRANSFER_TIME", replace(limits.HUB_TRANSFER_TIME, value=1))
    with hub.stalled_at("/resolve/"), pytest.raises(ExplorerError, match="did not finish a transfer"):
        explorer.load("me/tok")

    def fail(*_, **__):
        raise RuntimeError("Data processing error: CAS service error")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    with pytest.raises(ExplorerError, match="HF_HUB_DISABLE_XET=1"):
        explorer.load("me/tok")


@pytest.mark.slow
def test_one_file_that_fails_is_an_error(hub):
    hub.outages["tokenizer_config.json"] = 503
    with pytest.raises(ExplorerError, match=r"\(503\)"):
        explorer.load("me/tok")


def test_the_cache_is_used_whole_and_with_a_note_or_not_at_all(hub, trained):
    explorer.load("me/tok")
    cached = Path(huggingface_hub.try_to_load_from_cache("me/tok", "special_tokens_map.json"))
    hub.outages["/"] = 503
    loaded = explorer.load("me/tok")
    assert loaded == trained("bert") and "cache" in loaded.notes[-1]
    cached.unlink()
    with pytest.raises(ExplorerError, match=r"only partly.*special_tokens_map"):
        explorer.load("me/tok")


def test_a_cache_that_another_program_half_filled_is_refused(hub):
    huggingface_hub.hf_hub_download("me/tok", "tokenizer.json")
    hub.outages["/"] = 503
    with pytest.raises(ExplorerError, match=r"only partly.*tokenizer_config"):
        explorer.load("me/tok")


def test_the_address_of_another_tokenizer_in_a_repository_means_that_file(hub, trained):
    hub.repos["me/tok"].files["tokenizer_32k.json"] = files_of(trained("gpt2"))["tokenizer.json"]
    loaded, namespace = (
        explorer.load("https://huggingface.co/me/tok/blob/main/tokenizer_32k.json"),
        {"explorer": explorer},
    )
    exec("\n".join(explorer_lines(loaded)), namespace)
    assert loaded.kind == "byte-level BPE" and namespace["tok"] == loaded
