import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers.decoders import ByteLevel

import explorer
from explorer.core.errors import ExplorerError

STYLES = ["gpt2", "roberta", "llama3", "llama2", "bert", "t5"]
FRAGMENTS = [" ", "  ", "\n", "the", " river", "É", "e\u0301", "雨", "🙂", "\u200b", "1234", "<s>", "<mask>"]


def columns(result):
    cells = result.to_frame().groupby(["start", "text", "tokenizer"])["raw"].agg(" ".join)
    return [(text, cell.droplevel([0, 1]).to_dict()) for (_, text), cell in cells.groupby(level=[0, 1])]


def test_tokens_line_up_by_the_characters_they_cover(stock):
    names = {"gpt2": "openai-community/gpt2", "bert": "google-bert/bert-base-uncased"}
    result = explorer.side_by_side({key: stock(name) for key, name in names.items()}, "Tokenizers unbelievably")
    assert columns(result) == [
        ("Token", {"bert": "token", "gpt2": "Token"}),
        ("izers", {"bert": "##izer ##s", "gpt2": "izers"}),
        (" unbelievably", {"bert": "un ##bel ##ie ##va ##bly", "gpt2": "Ġunbelievably"}),
    ]


@pytest.mark.slow
def test_every_token_stands_once_and_under_its_own_characters(trained):
    tokenizers = {style: trained(style) for style in STYLES}

    @settings(max_examples=50)
    @given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=10).map("".join))
    def holds(text):
        result = explorer.side_by_side(tokenizers, text)
        frame = result.to_frame()
        for style, tokenizer in tokenizers.items():
            expected = tokenizer.encode(text, add_special_tokens=False).ids
            assert result.ids[style] == frame.id[frame.tokenizer == style].tolist() == expected
        for _, cell in frame[frame.tokenizer == "gpt2"].groupby("start"):
            assert ByteLevel().decode(cell.raw.tolist()) == cell.text.iloc[0]
        assert repr(result) and result._repr_html_()

    holds()


def test_the_one_that_loses_text_comes_last_and_has_no_star(trained):
    result = explorer.side_by_side({"bert": trained("bert"), "gpt2": trained("gpt2")}, "🙂🙂🙂")
    assert len(result.ids["bert"]) < len(result.ids["gpt2"])
    first, second, *_ = repr(result).splitlines()
    assert first.startswith("gpt2") and "★" in first and "✗ loses text: 1 unknown" in second


@pytest.mark.slow
def test_a_tokenizer_written_in_python_is_lined_up_too(trained, tmp_path):
    (tmp_path / "vocab.json").write_text(json.dumps({"<pad>": 0, "<s>": 1, "</s>": 2, "<unk>": 3, "|": 4, "A": 5}))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "Wav2Vec2CTCTokenizer"}))
    letters = explorer.load(tmp_path)
    frame = explorer.side_by_side({"letters": letters}, "A Az").to_frame()
    assert list(zip(frame.text, frame.raw, strict=True)) == [("A", "A"), (" ", "|"), ("A", "A"), ("z", "<unk>")]
    assert explorer.measure(letters, ["A Az"]).to_frame().unknown_rate[0] == 0.25
    assert explorer.trace(letters, "A Az").ids == [5, 4, 5, 3]
    assert len(explorer.vocabulary(letters)) == 6


def test_equal_names_are_told_apart_and_markup_stays_text(trained):
    result = explorer.side_by_side([trained("gpt2"), trained("gpt2").with_token("<img>")], "<img> " * 1000)
    assert list(result.ids) == [trained("gpt2").name, f"{trained('gpt2').name} (2)"]
    assert "<img" not in result._repr_html_() and "only the start is drawn" in result._repr_html_()
    with pytest.raises(ExplorerError, match="at least one tokenizer"):
        explorer.side_by_side([], "a")


def test_a_broken_tokenizer_is_named_and_the_others_are_shown(trained):
    broken = trained("bert").with_stage("normalizer", {"type": "NoSuchStep"})
    result = explorer.side_by_side([broken, trained("gpt2"), "./<missing>"], "the sea")
    assert (list(result.ids), set(result.failures)) == (["gpt2-600"], {"bert-600", "./<missing>"})
    assert all("bert-600 gave no answer" in shown for shown in (repr(result), result._repr_html_()))
    assert "<missing>" not in result._repr_html_()
    with pytest.raises(ExplorerError, match="bert-600 gave no answer"):
        explorer.side_by_side([broken], "the sea")
