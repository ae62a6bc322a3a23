import pytest
from bs4 import BeautifulSoup

import explorer
from explorer.core.errors import NotApplicable

TEXT = "I added a <NEW_TOKEN> in the vocabulary."
STRIPPED = [0, 100, 355, 10, 50265, 179, 5, 32644, 4, 2]
OTHERS = ["4.33-fast", "4.57-slow", "4.57-fast", "5-fast", "file", "tokenizers-1"]


@pytest.fixture
def bart(stock):
    return stock("facebook/bart-large-cnn")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, [0, 100, 355, 10, 1437, 50265, 11, 5, 32644, 4, 2]),
        ({"lstrip": True, "rstrip": False}, [0, 100, 355, 10, 50265, 11, 5, 32644, 4, 2]),
    ],
)
def test_ids_of_an_added_token(bart, flags, expected):
    result = explorer.compare(bart.with_token("<NEW_TOKEN>", **flags), TEXT, ["4.33-slow", *OTHERS])
    assert {name: e.ids for name, e in result.encodings.items()} == {"4.33-slow": STRIPPED} | dict.fromkeys(
        OTHERS, expected
    )
    assert not result.agree


def test_ids_of_a_prefix_space_before_bos(bart):
    result = explorer.compare(bart.with_options(add_prefix_space=True), "<s>", ["4.33-slow", "slow", "fast"], False)
    assert [encoding.ids for encoding in result.encodings.values()] == [[1437, 0], [1437, 0], [0]]


def test_a_result_names_what_really_ran(bart):
    slow, fast = explorer.compare(bart, "a").encodings.values()
    assert (slow.engine, slow.implementation, slow.versions) == (
        "4.57-slow",
        "BartTokenizer",
        {"transformers": "4.57.6"},
    )
    assert fast.versions["transformers"].startswith("5.")
    assert bart.encode("a", "tokenizers-1").versions == {"tokenizers": "1.0.0"}


def test_no_fast_tokenizer_stands_in_for_a_missing_slow_class(trained):
    result = explorer.compare(trained("llama3"), "a b")
    assert list(result.encodings) == ["fast"]
    assert isinstance(result.failures["slow"], NotApplicable)
    assert not result.agree
    assert "no slow class" in str(result)


@pytest.mark.parametrize(
    ("style", "library"),
    [("gpt2", "tiktoken"), ("llama3", "tiktoken"), ("llama2", "sentencepiece"), ("t5", "sentencepiece")],
)
def test_plain_libraries_run_on_the_files_made_for_them(trained, style, library):
    result = explorer.compare(trained(style), "The ferry, 1234  times é", [library, "fast"], add_special_tokens=False)
    assert result.agree
    assert result.encodings[library].tokens == result.encodings["fast"].tokens
    assert "adds no special tokens" in str(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a", ["quick"]), "no engine 'quick'"),
        (("a", []), "at least one engine"),
        ((None,), "must be a string"),
        (("a\ud800",), "lone surrogate"),
        (("a" * 1_000_001,), "text length limit"),
    ],
)
def test_bad_input(trained, arguments, message):
    with pytest.raises(explorer.ExplorerError, match=message):
        explorer.compare(trained("gpt2"), *arguments)


def test_its_python_reproduces_it(bart):
    tokenizer = bart.with_options(add_prefix_space=True).with_token("'''\n", special=True, rstrip=True)
    result = explorer.compare(tokenizer, "a'''\n b\")", ["4.33-slow", "fast"], add_special_tokens=False)
    printed = []
    exec(result.snippet, {"print": printed.append})
    assert printed[0].tokenizer == tokenizer
    assert printed[0].encodings == result.encodings


@pytest.mark.parametrize("engines", [["fast", "5-fast"], ["fast", "fast"], ["file", " FILE"]])
def test_two_names_of_one_engine_do_not_agree(trained, engines):
    result = explorer.compare(trained("gpt2"), "a b", engines)
    assert not result.agree and not result.failures
    assert "name the same engine, so nothing was compared" in str(result)
    assert explorer.compare(trained("gpt2"), "a b", [*engines, "tiktoken"]).agree


def test_the_two_texts_of_a_pair_are_drawn_apart(trained):
    result = explorer.compare(trained("bert"), "The", ["fast"], pair="River")
    assert "The │ River" in BeautifulSoup(result._repr_html_(), "html.parser").text
