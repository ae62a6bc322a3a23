import re
from html import unescape

import pytest

import explorer
from explorer.features.compare.view import decoded_html


def lines_of(html):
    return [unescape(re.sub(r"<[^>]+>", "", line)).strip() for line in str(html).split("</div>") if line]


@pytest.mark.slow
def test_the_input_and_the_decoded_text_each_read_whole(trained):
    html = decoded_html(trained("bert").encode("the ﬁne ferry", add_special_tokens=False))
    assert lines_of(html) == ["Input the␣ﬁne␣ferry", "Decoded the␣[UNK]␣ferry"]
    assert re.findall(r"<(del|ins)[^>]*>([^<]*)", html) == [("del", "ﬁne"), ("ins", "[UNK]")]


def test_the_end_of_a_long_decoded_text_is_not_called_lost(trained):
    html = decoded_html(trained("bart").encode("the ferry " * 200))
    assert re.findall(r"<(del|ins)[^>]*>([^<]*)", html) == [("ins", "&lt;s&gt;")]


@pytest.mark.slow
def test_a_report_names_each_engine_one_way(trained):
    tokenizer, engines = trained("gpt2").with_options(add_prefix_space=True), ["file", "fast"]
    compared, found = explorer.compare(tokenizer, "a", engines), explorer.hunt(tokenizer, engines)
    for result in (compared, found):
        assert set(re.findall(r"\S*fast\b", str(result))) == {"5-fast"}
    assert list(compared.encodings) == list(found.examples[0].encodings) == found.engines == engines
