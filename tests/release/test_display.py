"""Every result prints as text and draws itself in a notebook."""

import html
import re

import pytest

import explorer

PAIR = ["file", "fast"]

# How to get each result, and something of its content that it must show.
RESULTS = {
    "tokenizer": (lambda tok, _: tok, "byte-level BPE"),
    "report": (lambda tok, _: tok.report, "bytes per token"),
    "encoding": (lambda tok, _: tok.encode("a <zq>"), "<zq>"),
    "compare": (lambda tok, _: explorer.compare(tok, "a <zq>", PAIR), "<zq>"),
    "hunt": (lambda tok, _: explorer.hunt(tok.with_options(add_prefix_space=True), PAIR), "add_prefix_space"),
    "spacing": (lambda tok, _: explorer.spacing(tok, "<zq>", engines=PAIR), "lstrip"),
    "sweep": (lambda *_: explorer.sweep(["the ferry leaves the harbour"], sizes=[263]), "263"),
    "trace": (lambda tok, _: explorer.trace(tok, "a <zq>"), "<zq>"),
    "why": (lambda tok, _: explorer.trace(tok, "in the").why("the"), "the"),
    "vocabulary": (lambda tok, _: explorer.vocabulary(tok).search("zq"), "<zq>"),
    "overlap": (lambda tok, _: explorer.vocabulary(tok).compare(tok.without_token("<zq>")), "600"),
    "side_by_side": (lambda tok, _: explorer.side_by_side({"mine": tok}, "a <zq>"), "<zq>"),
    "measure": (lambda tok, _: explorer.measure({"mine": tok}, {"en": ["a b"]}), "mine"),
    "check": (lambda tok, _: explorer.check(tok.with_options(pad_token="</s>")), "padding-is-eos"),
    "export": (lambda tok, path: explorer.export(tok, path, engines=[]), "tokenizer.json"),
    "proof": (lambda tok, path: explorer.export(tok, path, engines=["fast"]).proof, "5-fast"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", RESULTS)
def test_text_and_html(name, tok, tmp_path):
    make, content = RESULTS[name]
    result = make(tok.with_token("<zq>"), tmp_path / "out")
    assert content in str(result) and content in repr(result)
    drawn = result._repr_html_()
    assert isinstance(drawn, str) and "</" in drawn and "<zq>" not in drawn
    assert content in html.unescape(re.sub(r"<style.*?</style>|<[^>]*>", "", drawn, flags=re.DOTALL))
