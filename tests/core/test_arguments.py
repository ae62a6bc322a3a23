"""Each front names its own fields in a message."""

import io
import re
from pathlib import Path

import pytest

import explorer
from explorer.cli import main, shared
from explorer.core.wording import labelled
from explorer.session.fields import PAGE_LABELS
from explorer.sources.corpora import Corpus, text

PYTHON = re.compile(r"\w=|[a-z]_[a-z]|generator|iterator|\blist\b|None")
TWO_COLUMNS = [{"a": "one two three", "b": "four five six"}]
FAILURES = {  # by what Python, the command line and the page must say
    ("column=", "--column", "Text column"): lambda _: explorer.train(TWO_COLUMNS),
    ("another column=", "--column", "Text column"): lambda _: explorer.train([{"text": b"a"}]),
    ("with encoding=", "--encoding", "Encoding"): lambda _: explorer.train("latin.txt"),
    ("encoding='x'", "--encoding", "Encoding"): lambda _: explorer.train(["a"], encoding="x"),
    ("document='x'", "--document", "A document is a"): lambda _: explorer.train(["a"], document="x"),
    ("vocab_size", "--vocab-size", "Vocabulary size"): lambda _: explorer.train(["a"], vocab_size=0),
    ("min_frequency", "--min-frequency", "Min. frequency"): lambda _: explorer.train(["a"], min_frequency=-1),
    ("max_token_length", "--max-token-length", "Longest token"): lambda _: explorer.train(["a"], max_token_length=0),
    ("max_memory='x'", "--max-memory", "Memory budget"): lambda _: explorer.train(["a"], max_memory="x"),
    ("Set max_memory", "--max-memory", "Memory budget"): lambda _: explorer.train(["a"], max_memory="1MB"),
    ("sizes=", "--sweep", "Sizes to compare"): lambda _: explorer.sweep(["a"], sizes=[]),
    ("new_tokens", "--new-tokens", "New tokens"): lambda tok: explorer.extend(tok, ["a"], new_tokens=None),
    ("like=", "--like", "Retrain"): lambda tok: explorer.train(["a"], style="bert", like=tok),
    ("in a list", "Check the path", "Check the path"): lambda _: explorer.train("missing.txt"),
    ("generator", "is empty", "is empty"): lambda _: Corpus(iter([])).first(1),
}


def message(failing, tokenizer):
    with pytest.raises(explorer.ExplorerError) as raised:
        failing(tokenizer)
    return str(raised.value)


@pytest.mark.parametrize("expected", FAILURES, ids=lambda expected: expected[0])
def test_each_front_gets_its_own_words(expected, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("latin.txt").write_bytes("Un café, merci.".encode("cp1252"))
    in_python, *in_fronts = expected
    for labels, words in zip((shared.LABELS, PAGE_LABELS), in_fronts, strict=True):
        with labelled(labels):
            said = message(FAILURES[expected], trained("bert"))
        assert words in said and not PYTHON.search(said)
    assert in_python in message(FAILURES[expected], trained("bert"))


def test_the_command_line_sets_its_words(tmp_path, capsys):
    (tmp_path / "two.csv").write_text("a,b\none two three,four five six\n")
    assert main(["train", str(tmp_path / "two.csv"), "-o", str(tmp_path / "out")]) == 2
    assert "Name one or several with --column." in capsys.readouterr().err


def test_blank_text_is_not_taken_for_a_used_generator():
    with pytest.raises(explorer.ExplorerError, match="Skipped 2 empty rows"):
        Corpus(text.read(io.StringIO(" \n\n"), "line")).first(5)
