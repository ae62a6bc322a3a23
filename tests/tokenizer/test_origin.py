"""A tokenizer from the Hub remembers where it came from, and equal tokenizers give equal ids."""

import json

import pytest
import tokenizers
from transformers.models.auto.tokenization_auto import MODEL_IDS_TO_TOKENIZERS_BACKEND

import explorer
from explorer.core.inputs import Input
from explorer.sources.tokenizers import hub
from explorer.tokenizer.snippets import explorer_lines, transformers_code
from explorer.tokenizer.value import files_of
from tests.sources.tokenizers.downloads import downloaded

BY_NAME = MODEL_IDS_TO_TOKENIZERS_BACKEND[0].replace("*", "1b")  # transformers gives it the generic class


@pytest.fixture
def files(trained, monkeypatch):
    """Served under any name. The file lower-cases, which GPT2Tokenizer does not, so the class shows in the ids."""
    own = files_of(trained("gpt2"))
    pipeline = own.json("tokenizer.json") | {"normalizer": {"type": "Lowercase"}}
    files = {**own, "tokenizer.json": json.dumps(pipeline).encode(), "config.json": b'{"model_type": "gpt2"}'}
    monkeypatch.setattr(hub, "download", lambda *_: downloaded(files))
    return files


@pytest.mark.parametrize("where", [{}, {"revision": "v2"}, {"subfolder": "tok"}])
def test_the_hub_name_chooses_the_class_wherever_the_files_are(files, trained, where, tmp_path):
    by_name, ordinary = explorer.load(BY_NAME, **where), explorer.load("me/ordinary", **where)
    as_the_file = tokenizers.Tokenizer.from_buffer(files["tokenizer.json"]).encode("THE").ids
    assert by_name.encode("THE").ids == by_name.with_token("<T>").encode("THE").ids == as_the_file
    assert ordinary.encode("THE").ids == trained("gpt2").encode("THE").ids != as_the_file

    folder = explorer.load(files_of(by_name).folder())
    assert ordinary == folder != by_name
    assert explorer.load(explorer.export(by_name, tmp_path, engines=[]).path).encode("THE").ids == as_the_file


@pytest.mark.slow
def test_snippets_and_the_card_name_the_revision(files, tmp_path):
    tokenizer = explorer.load("me/ordinary", revision="v2", subfolder="tok", add_prefix_space=True)
    arguments = "('me/ordinary', revision='v2', subfolder='tok', add_prefix_space=True)"
    assert explorer_lines(tokenizer) == [f"tok = explorer.load{arguments}"]
    assert f"from_pretrained{arguments}\n" in transformers_code(tokenizer, Input("a"))
    assert "revision='v2'" in (explorer.export(tokenizer, tmp_path, engines=[]).path / "README.md").read_text("utf-8")
