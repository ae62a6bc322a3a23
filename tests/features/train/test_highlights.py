"""What a report shows of the vocabulary, and what the new tokenizer is called."""

import json
from html import escape

import msgspec
import pytest
import tokenizers

import explorer
from explorer.features.train.result import Report
from explorer.tokenizer.value import files_of, with_origin

pytestmark = pytest.mark.slow

TEXTS = ["the <i>ferry</i> left the harbour", "the ferry came back to the harbour"]


def library(tokenizer):
    return tokenizers.Tokenizer.from_buffer(files_of(tokenizer)["tokenizer.json"])


def raws(entries):
    return [entry.raw for entry in entries]


@pytest.mark.parametrize("style", ["gpt2", "roberta", "llama3", "llama2", "bert", "t5"])
def test_documents_are_split_as_the_library_does_and_the_report_can_be_stored(style):
    tokenizer = explorer.train(TEXTS, style=style, vocab_size=400)
    report = tokenizer.report
    expected = [library(tokenizer).encode(text, add_special_tokens=False).tokens for text in TEXTS]
    assert sorted(map(raws, report.highlights.documents)) == sorted(expected)
    assert any("harbour" in entry.raw for entry in report.highlights.longest[:3])
    assert "harbour" in report._repr_html_() and "harbour" in str(report)
    assert "<i>" not in report._repr_html_() and escape("<") in report._repr_html_()
    assert msgspec.json.decode(msgspec.json.encode(report), type=Report) == report
    assert json.loads(json.dumps(report.to_dict()))["highlights"]["first"]


def test_the_first_tokens_are_those_of_the_first_merges(trained, sample_path):
    def merged(tokenizer):
        return ["".join(pair) for pair in json.loads(library(tokenizer).to_str())["model"]["merges"]]

    old = trained("llama2")
    extended = explorer.extend(old, TEXTS, new_tokens=4)
    like = explorer.train(sample_path, like=trained("bart"), vocab_size=300)
    swept = explorer.sweep(sample_path, sizes=[260, 300]).tokenizer(260)
    for tokenizer in (old, like, swept):
        assert raws(tokenizer.report.highlights.first) == merged(tokenizer)[:16]
    assert raws(extended.report.highlights.first) == merged(extended)[len(merged(old)) :]


def test_names_do_not_pile_up(trained, tmp_path):
    def name_after(source):
        return explorer.train(TEXTS, like=source, vocab_size=270).name

    twice = explorer.extend(explorer.extend(trained("gpt2"), TEXTS, new_tokens=1), TEXTS, new_tokens=1)
    assert (twice.name, name_after(twice)) == ("gpt2-600-extended", "gpt2-270")
    saved = explorer.load(explorer.export(trained("gpt2"), tmp_path / "mine-600", engines=[]).path)
    assert name_after(saved) == "mine-270"
    assert name_after(with_origin(saved, name="maker/phi-2")) == "phi-2-270"
