"""What the tests of the embedding map's snippet share."""

import copy
from contextlib import contextmanager

import pytest
import torch

import explorer


def fit(model, found):
    exec(found.snippet, {"model": model, "rows": found.rows})


def run_the_card(model, tokenizer, folder):
    explorer.export(tokenizer, folder, engines=[])
    code = (folder / "README.md").read_text("utf-8").split("## How to fit")[1].split("```")[1].removeprefix("python")
    exec(code.replace("path/to/this/folder", folder.as_posix()), {"model": model})


def logits(model, ids):
    ids = torch.tensor([ids])
    with torch.no_grad():
        return model(input_ids=ids, **({"decoder_input_ids": ids} if model.config.is_encoder_decoder else {})).logits


def reloaded(model, folder):
    model.save_pretrained(folder)
    return type(model).from_pretrained(folder)


def _settings(model):
    numbers = [{name: each for name, each in vars(part).items() if isinstance(each, int)} for part in model.modules()]
    return copy.deepcopy((numbers, model.config.to_dict(), getattr(model, "generation_config", None)))


@contextmanager
def refused(model, cause):
    """The block must raise with that cause, and leave the model as it was."""
    settings, weights = _settings(model), copy.deepcopy(model.state_dict())
    with pytest.raises(AssertionError, match=cause):
        yield
    assert _settings(model) == settings
    torch.testing.assert_close(model.state_dict(), weights, rtol=0, atol=0)
