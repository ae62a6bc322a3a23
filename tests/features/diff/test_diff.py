import json

import pytest
from transformers import AutoTokenizer

import explorer
from explorer.cli import main
from explorer.core.rules import Example
from explorer.tokenizer.value import files_of
from tests.examples import tokenizer_of

pytestmark = pytest.mark.slow


def with_model(tokenizer, change):
    model = files_of(tokenizer).json("tokenizer.json")["model"]
    return tokenizer_of(Example("", patches={"tokenizer.json": {"model": change(model)}}), tokenizer)


def last_ids_swapped(model):
    *_, first, second = sorted(model["vocab"], key=model["vocab"].get)
    return {"vocab": {first: model["vocab"][second], second: model["vocab"][first]}}


CHANGES = {
    "gained 1 added token": (lambda tok: tok.with_token("<T>"), True),
    "`lstrip=True` on: `</s>`": (lambda tok: tok.with_token("</s>", special=True, lstrip=True), True),
    "`eos_token` was `</s>`, and is now `<pad>`": (lambda tok: tok.with_options(eos_token="<pad>"), False),
    "normalizer now adds NFKC": (lambda tok: tok.with_stage("normalizer", {"type": "NFKC"}), True),
    "`add_prefix_space=True`": (lambda tok: tok.with_options(add_prefix_space=True), True),
    "now a chat template": (lambda tok: tok.with_options(chat_template="{{ messages[0].content }}"), False),
    "`padding_side` was `right`": (lambda tok: tok.with_options(padding_side="left"), False),
    "lost 1 merge": (lambda tok: with_model(tok, lambda model: {"merges": model["merges"][:-1]}), True),
    "another order": (lambda tok: with_model(tok, lambda model: {"merges": model["merges"][::-1]}), True),
    "id of 2 tokens changed": (lambda tok: with_model(tok, last_ids_swapped), True),
}


@pytest.mark.parametrize("words", CHANGES)
def test_a_change_is_named_and_shown_on_a_text(trained, words):
    change, changes_ids = CHANGES[words]
    old, new = trained("bart"), change(trained("bart"))
    found = explorer.diff(old, new)
    assert not found.same and words in " ".join(found.changes)
    of_ids = [example for example in found.examples if example.aspect == "ids"]
    assert bool(of_ids) == changes_ids
    for given in (example.input for example in of_ids):
        assert old.encode(given.argument, **given.options).ids != new.encode(given.argument, **given.options).ids


def test_a_changed_template_is_shown_at_its_line_and_on_a_conversation(trained):
    old, new = (trained("gpt2").with_options(chat_template=f"a\n{{{{ messages[0].content }}}}{end}") for end in ".!")
    found = explorer.diff(old, new)
    assert "line 2" in found.changes[0] and found.examples[0].input.messages


@pytest.mark.parametrize("style", ["gpt2", "llama2", "bert", "t5"])
def test_an_export_is_the_same(trained, tmp_path, style):
    edited = trained(style).with_token("<T>", lstrip=True)
    assert explorer.diff(edited, explorer.export(edited, tmp_path, engines=[]).path).same


def test_the_verb_counts_a_corpus_and_exits_with_1(trained, tmp_path, capsys):
    old, new, corpus = str(files_of(trained("gpt2")).folder()), str(tmp_path / "new"), tmp_path / "corpus.txt"
    library = AutoTokenizer.from_pretrained(old)
    library.add_tokens(["ferry"])
    library.save_pretrained(new)
    corpus.write_text("the ferry\nthe river\nthe sea\nat dawn\n")
    assert main(["diff", old, new, "--corpus", str(corpus), "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert (found["affected_share"], found["examples"][0]["input"]["text"]) == (0.25, "ferry")
    assert main(["diff", old, old]) == 0 and main(["diff", old, str(tmp_path / "none")]) == 2


@pytest.mark.parametrize("name", ["code.py", "code.txt"])
def test_a_lost_merge_of_a_line_break_counts_in_a_corpus(tmp_path, name):
    code = "if a:\n    b = 1\n    c = 2\n"
    old = explorer.train([code] * 9, vocab_size=280)
    new = with_model(old, lambda model: {"merges": [each for each in model["merges"] if "Ċ" not in str(each)]})
    assert old.encode(code).ids != new.encode(code).ids
    (tmp_path / name).write_text(code)
    assert explorer.diff(old, new, tmp_path / name).affected_share > 0
