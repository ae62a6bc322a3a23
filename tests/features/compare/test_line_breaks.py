"""The line breaks of the user's files count in `hunt`, and its shares are still of lines."""

import json
import random

import pytest
import tokenizers

import explorer
from explorer.cli import main
from explorer.probing.corpus_survey import survey_probes_and_corpus
from explorer.sources.corpora import Corpus
from explorer.tokenizer.value import client

CODE = "if a:\n    b\nc\nd\n\n    e\nferry\n"


def bpe(*merges):
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokens = [*alphabet, "ĊĠ", "ĊĠĠ", "ĊĊ", "fe"]
    library = tokenizers.Tokenizer(tokenizers.models.BPE({token: at for at, token in enumerate(tokens)}, list(merges)))
    library.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    return explorer.load(library)


def counted(path, new, **options):
    found = survey_probes_and_corpus([client(bpe()), client(new)], [], Corpus(path, with_passages=True, **options))
    return found.affected_documents, found.documents


@pytest.mark.parametrize(
    ("name", "document", "expected"),
    [("a.txt", None, (2, 6)), ("a.py", None, (1, 1)), ("a.txt", "file", (1, 1)), ("a.py", "line", (0, 6))],
)
def test_a_merge_of_a_line_break_and_a_space(tmp_path, name, document, expected):
    (tmp_path / name).write_text(CODE)
    assert counted(tmp_path / name, bpe(("Ċ", "Ġ")), document=document) == expected


def test_a_line_that_differs_alone_does_not_count_for_its_neighbours(tmp_path):
    (tmp_path / "a.txt").write_text("a\nferry\nb\nc\n")
    assert counted(tmp_path / "a.txt", bpe(("f", "e"))) == (1, 4)


@pytest.mark.parametrize("text", ["a\n\n", "\n\n\na", "\n\n\na\n\n"])
def test_line_breaks_at_the_ends_of_a_file(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert counted(tmp_path / "a.txt", bpe(("Ċ", "Ċ"))) == (1, 1)


@pytest.mark.parametrize("seed", range(3))
def test_each_line_break_counts_once_wherever_a_block_ends(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("explorer.sources.corpora.text._BLOCK", 17)
    lines = random.Random(seed).choices(["a", "b c", "    d"], k=60)
    (tmp_path / "a.txt").write_text("\n".join(lines))
    assert counted(tmp_path / "a.txt", bpe(("Ċ", "Ġ"))) == (lines[1:].count("    d"), 60)


@pytest.mark.slow
def test_hunt_sees_the_line_breaks_of_a_text_file(stock, tmp_path, capsys):
    name, recipe = "HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "recipe.txt"
    recipe.write_text("Steps:\n\n1. Boil the eggs.\n\n2. Eat.\n")
    found = explorer.hunt(stock(name), ["file", "fast"], corpus=recipe)
    assert (found.affected_documents, found.documents) == (2, 3)
    main(["hunt", name, "--engines", "file,fast", "--corpus", str(recipe), "--document", "file", "--json"])
    assert json.loads(capsys.readouterr().out)["documents"] == 1
