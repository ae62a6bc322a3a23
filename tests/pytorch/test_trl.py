"""TRL knows a chat template by its exact text, so default repairs and exports must leave each of its own usable."""

import pytest
from transformers import AutoTokenizer
from trl.chat_template_utils import add_response_schema, get_training_chat_template

import explorer
from explorer.features.chat.contents import MARKER
from explorer.tokenizer.value import files_of
from tests.pytorch.templates import SHIPPED

TEMPLATES = {name: source for name, source in SHIPPED.items() if "_training" not in name}


def in_trl(folder):
    """What TRL makes of the tokenizer: its template for training and its schema of a response, or its refusals."""
    outcomes = []
    for use in (get_training_chat_template, lambda tok: vars(add_response_schema(tok)).get("response_template")):
        try:
            outcomes.append(use(AutoTokenizer.from_pretrained(folder)))
        except Exception as error:
            outcomes.append(type(error))
    return outcomes


@pytest.mark.parametrize("name", sorted(TEMPLATES))
def test_a_template_works_in_trl_as_before(trained, tmp_path, monkeypatch, name):
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path / "no-engines"))  # older releases only take time here
    tok = AutoTokenizer.from_pretrained(files_of(trained("gpt2")).folder())
    tok.add_tokens(sorted(set(MARKER.findall(TEMPLATES[name]))), special_tokens=True)
    tok.chat_template = TEMPLATES[name]
    tok.save_pretrained(tmp_path / "source")
    repaired = explorer.export(explorer.check(tmp_path / "source").repaired(), tmp_path / "out", engines=[]).path
    assert AutoTokenizer.from_pretrained(repaired).chat_template == TEMPLATES[name]
    assert in_trl(repaired) == in_trl(tmp_path / "source")
    if name == "qwen3":
        assert not any(isinstance(outcome, type) for outcome in in_trl(repaired))
