"""The embedding map's snippet, with the old model as the oracle."""

import torch
import transformers

import explorer


def test_an_added_token_leaves_the_old_logits():
    old = explorer.load("distilbert/distilgpt2")
    found = explorer.embedding_map(old, old.with_token("<note>"))
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    ids = torch.tensor([old.encode("The ferry left.").ids])
    before = model(ids).logits
    exec(found.snippet, {"model": model, "rows": found.rows})
    torch.testing.assert_close(model(ids).logits[..., :-1], before)
