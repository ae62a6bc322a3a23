"""Every expected failure is an ExplorerError that says something."""

import pytest

import explorer

FAILURES = {
    "load an empty folder": lambda tok, empty: explorer.load(empty),
    "load with use_fast": lambda tok, _: explorer.load(tok, use_fast=False),
    "load with remote code": lambda tok, _: explorer.load(tok, trust_remote_code=True),
    "an option that names a path": lambda tok, _: tok.with_options(vocab_file="vocab.json"),
    "an unknown engine": lambda tok, _: tok.encode("a", "no-such-engine"),
    "an engine that does not apply": lambda tok, _: tok.encode("a", "sentencepiece"),
    "no text": lambda tok, _: tok.encode(None),
    "an empty token": lambda tok, _: tok.with_token(""),
    "a token never added": lambda tok, _: tok.without_token("<T>"),
    "an unknown stage": lambda tok, _: tok.with_stage("no-such-stage", {"type": "NFC"}),
    "a wrong decoding": lambda tok, _: tok.with_decoding(clean_up_tokenization_spaces="yes"),
    "compare": lambda tok, _: explorer.compare(tok, "a", []),
    "hunt": lambda tok, _: explorer.hunt(tok, ["fast", "no-such-engine"]),
    "spacing": lambda tok, _: explorer.spacing(tok, ""),
    "train on no file": lambda _, empty: explorer.train(empty / "missing.txt"),
    "train in no style": lambda *_: explorer.train(["a"], style="no-such-style"),
    "train in no memory": lambda *_: explorer.train(["a"], max_memory="1MB"),
    "train on no evident column": lambda *_: explorer.train([{"a": "one two three", "b": "four five six"}]),
    "extend": lambda tok, _: explorer.extend(tok, ["a"], max_memory="1MB"),
    "sweep": lambda *_: explorer.sweep(["a"], sizes=[]),
    "trace": lambda tok, _: explorer.trace(tok, [{"role": "user", "content": "There is no template."}]),
    "why": lambda tok, _: explorer.trace(tok, "a").why("absent"),
    "unused with no corpus": lambda tok, _: explorer.vocabulary(tok).unused(),
    "side_by_side": lambda tok, _: explorer.side_by_side([tok], None),
    "measure": lambda tok, _: explorer.measure([tok], {"en": ["a"]}, reference="de"),
    "repaired": lambda tok, _: explorer.check(tok).repaired("no-decoder"),
    "export": lambda tok, _: explorer.export(tok, ""),
    "launch": lambda _, empty: explorer.launch(empty, block=False),
}


@pytest.mark.parametrize("name", FAILURES)
def test_failure(name, tok, tmp_path):
    with pytest.raises(explorer.ExplorerError, match=r"\w"):
        FAILURES[name](tok, tmp_path)
