"""Segments, word groups, offsets and what truncation cut, as they are drawn and pointed out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

import explorer
from explorer.core.aspects import OFFSETS
from explorer.core.chips import marked_chips
from explorer.core.encodings import Encoding
from explorer.formats.styles import STYLES
from explorer.probing.faults import find_faults
from explorer.render.grid import grid_html, grid_of, grid_text
from explorer.render.layout import Look
from explorer.tokenizer.value import files_of

pytestmark = pytest.mark.usefixtures("fake_client")
FILE_FAST = ["file", "fast"]


def test_a_pair_is_drawn_with_its_segments_and_what_was_cut(trained):
    assert str(trained("bert").encode("a b", pair="c d e f", max_length=8)).splitlines() == [
        "tokens    [CLS] a b   [SEP] c d e  [✂f] [SEP]",
        "text            first       second",
        "type ids  0──────────────── 1────────────────",
    ]


@pytest.mark.parametrize(("side", "drawn"), [("right", "[CLS] a b [✂c] [SEP]"), ("left", "[CLS] [✂a] b c [SEP]")])
def test_the_cut_is_drawn_on_its_side(trained, side, drawn):
    assert str(trained("bert").with_options(truncation_side=side).encode("a b c", max_length=4)) == f"5-fast  {drawn}"


def test_words_are_drawn_as_groups(trained):
    encoding = trained("bert").encode(["a", "b,c"], add_special_tokens=False)
    assert [line.split() for line in str(encoding).splitlines()] == [
        ["tokens", "a", "b", ",", "c"],
        ["word", "ids", "0", "a", "1", "b,c"],
    ]


def test_offsets_are_drawn_with_the_characters_of_their_own_text(trained):
    grid = grid_of({"e": trained("bert").encode("A", pair=" <b", add_special_tokens=False)}, [OFFSETS])
    assert grid_text(grid).splitlines()[-1].split() == ["offsets", "0:1", "A", "1:2", "<", "2:3", "b"]
    assert "1:2 &lt;" in grid_html(grid, Look())


@pytest.mark.parametrize("style", STYLES)
def test_the_chips_hold_just_the_kept_tokens_and_sound_offsets_get_no_warning(trained, style):
    texts = st.text("ab É,\n字", max_size=14)

    @settings(max_examples=25)
    @given(texts, st.none() | texts, st.none() | st.integers(6, 9))
    def holds(text, pair, max_length):
        encoding = trained(style).encode(text, pair=pair, max_length=max_length)
        chips = marked_chips(encoding)
        assert [token.id for chip in chips for token in chip.tokens] == encoding.ids
        assert any(chip.kind == "cut" for chip in chips) == bool(encoding.tokens_cut)
        assert find_faults(encoding) == []

    holds()


@pytest.mark.parametrize(("word", "problem"), [("a", "Empty"), ("the", "Shifted")])
def test_offsets_that_miss_their_characters_are_pointed_out(trained, word, problem):
    """RoBERTa's post-processor trims off a prefix space that is not in the text."""
    real = AutoTokenizer.from_pretrained(files_of(trained("roberta")).folder(), add_prefix_space=True)
    real.add_tokens(["<p>"], special_tokens=True)
    start, end = real(f"<p>{word}", return_offsets_mapping=True)["offset_mapping"][2]
    assert (start, end) == (4, 3 + len(word))

    tokenizer = trained("roberta").with_options(add_prefix_space=True).with_token("<p>", special=True)
    [traced] = explorer.trace(tokenizer, f"<p>{word}").warnings
    [compared] = explorer.compare(tokenizer, f"<p>{word}", ["fast"]).warnings
    for warning in (traced, compared):
        assert warning.startswith(f"{problem} offsets")
        assert f"gets {start}:{end}" in warning and f"It stands at 3:{end}." in warning
    assert explorer.trace(tokenizer, f"<p> {word}").warnings == []


def test_a_normalized_character_is_no_shifted_offset():
    assert find_faults(Encoding("ﬁ", [1, 2], ["f", "i"], "", "e", {}, offsets=[(0, 1)] * 2, word_ids=[0, 0])) == []


def test_words_that_run_together_are_pointed_out(trained):
    result = explorer.compare(trained("roberta"), ["the", "ferry"], FILE_FAST)
    assert result.encodings["fast"].decoded == "<s>theferry</s>"
    assert "! Words run together in file and 5-fast: `the` and `ferry`" in str(result)
    assert explorer.compare(trained("roberta"), ["the", " ferry"], FILE_FAST).warnings == []
    for apart in (trained("roberta").with_options(add_prefix_space=True), trained("bert"), trained("t5")):
        assert explorer.compare(apart, ["the", "ferry"], ["fast"]).warnings == []
