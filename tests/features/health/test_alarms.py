"""Sound tokenizers that resemble a fault get no alarm, and none is called healthy beyond what was checked."""

import json

import pytest
from bs4 import BeautifulSoup
from tokenizers import Tokenizer
from transformers import CLIPTokenizer

import explorer
from explorer.core.rules import Example
from explorer.engines.environments import Environment
from explorer.tokenizer.value import files_of
from tests.examples import tokenizer_of

pytestmark = pytest.mark.slow


def severities(source):
    return {finding.code: finding.severity for finding in explorer.check(source).findings}


def test_clip_may_pad_with_its_end_token():
    letters = [*"abc", "a</w>", "b</w>", "c</w>", "<|startoftext|>", "<|endoftext|>"]
    clip = CLIPTokenizer(vocab={token: number for number, token in enumerate(letters)}, merges=[])
    assert clip.pad_token == clip.eos_token
    assert "padding-is-eos" not in severities(clip)


@pytest.mark.parametrize(("head", "warns"), [("GPT2ForSequenceClassification", False), ("GPT2LMHeadModel", True)])
def test_padding_with_the_end_token_matters_only_to_a_model_that_generates(trained, head, warns):
    patches = {"config.json": {"architectures": [head]}, "tokenizer_config.json": {"pad_token": "<|endoftext|>"}}
    assert ("padding-is-eos" in severities(tokenizer_of(Example("gpt2", patches=patches), trained("gpt2")))) == warns


def test_type_ids_that_a_decoder_never_read_are_only_a_note(trained, tmp_path):
    Tokenizer.from_buffer(files_of(trained("llama3"))["tokenizer.json"]).save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "PreTrainedTokenizerFast"}))
    assert explorer.load(tmp_path).encode("a", "4.57-fast").type_ids is not None
    health = explorer.check(tmp_path)
    assert {finding.severity for finding in health.findings} == {"note"}
    assert "not quite the same in transformers 4.57 and 5" in str(health)
    assert BeautifulSoup(health._repr_html_(), "html.parser").select(".explorer > [data-fold=type-ids-change-in-5]")


def test_without_4_57_nothing_is_called_healthy(trained, monkeypatch):
    monkeypatch.setattr(Environment, "ready", False)
    health = explorer.check(trained("gpt2"))
    assert health.ok and not health.findings
    for shown in (str(health), health._repr_html_()):
        assert "Healthy" not in shown and "not installed" in shown
