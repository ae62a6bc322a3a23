import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.core.inputs import Input
from explorer.core.rules import Example
from explorer.engines.client import Client
from explorer.features.compare.causes.passages import passages


@settings(max_examples=50)
@given(st.lists(st.tuples(st.text("ab 1\n.日", min_size=1, max_size=6), st.integers(1, 600)), max_size=6))
def test_passages_hold_all_of_a_text_but_the_spaces_between_them(runs):
    text = "".join(f"{unit * times}{number}" for number, (unit, times) in enumerate(runs))
    found = [passage.text for passage in passages(Input(text))]
    assert text.startswith(found[0]) and all(len(passage) <= 2000 for passage in found)
    covered = [False] * len(text)
    for passage in found:  # one that is repeated is given once
        start = text.find(passage)
        while start >= 0:
            covered[start : start + len(passage)] = [True] * len(passage)
            start = text.find(passage, start + 1)
    assert {letter for letter, is_in in zip(text, covered, strict=True) if not is_in} <= {" "}


def test_causes_far_apart_are_found_and_only_the_fix_runs_on_the_whole_text(stock, sample_path, monkeypatch):
    prose = sample_path.read_text("utf-8")
    text = f"{prose} (zorb) {prose} {unicodedata.normalize('NFD', 'café')} {prose}"
    tokenizer = stock("google-bert/bert-base-cased").with_token("zorb", single_word=True)
    result = explorer.compare(tokenizer, text)
    sizes = []
    encode = Client.encode

    def counting(client, inputs, *arguments):
        sizes.extend(len(each.text) for each in inputs)
        return encode(client, inputs, *arguments)

    monkeypatch.setattr(Client, "encode", counting)
    causes = [cause for cause in result.causes if cause.affects == "ids"]
    assert [cause.kind for cause in causes] == ["single-word-boundary", "bert-slow-composes-unicode"]
    runs_on_all = sum(size > 2000 for size in sizes) / len(result.engines)
    assert 1 <= runs_on_all <= len({cause.affects for cause in result.causes})
    assert all(explorer.compare(cause.fix.tokenizer, cause.fix.text).agree for cause in causes)


def test_a_difference_that_no_passage_shows_is_explained(from_example, sample_path):
    truncation = {"max_length": 3000, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    tokenizer = from_example(Example("bert", patches={"tokenizer.json": {"truncation": truncation}}))
    result = explorer.compare(tokenizer, sample_path.read_text("utf-8"), ["file", "fast"])
    assert [cause.kind for cause in result.causes] == ["file-stores-truncation"]
