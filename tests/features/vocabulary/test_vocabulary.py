from collections import Counter

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import decoders, models, normalizers, pre_tokenizers

import explorer
from explorer.core.errors import ExplorerError
from explorer.tokenizer.value import files_of


@pytest.fixture(scope="module")
def gpt2(stock):
    return explorer.vocabulary(stock("openai-community/gpt2"))


def column(found, name):
    return found.to_frame()[name].tolist()


def numbered(*pieces):
    return {piece: number for number, piece in enumerate(pieces)}


def reasons(made):
    return explorer.vocabulary(made).unreachable().to_frame().set_index("raw")["reason"].to_dict()


def test_gpt2_has_216_partial_tokens_and_none_unreachable(gpt2):
    assert (len(gpt2), len(gpt2.partial()), len(gpt2.search(kind="byte"))) == (50257, 216, 128)
    assert len(gpt2.unreachable()) == 0
    assert "No token matches" in gpt2.unreachable()._repr_html_()


@pytest.mark.parametrize("typed", [" the", "␣the", "Ġthe"])
def test_search_takes_any_form_and_leads_with_the_exact_match(gpt2, typed):
    assert column(gpt2.search(typed), "id")[0] == 262


def test_search_is_literal_and_ignores_case(gpt2):
    assert column(gpt2.search("CAFÉ"), "raw") == ["ĠcafÃ©", "ĠCafÃ©"]
    assert all(".*" in text for text in column(gpt2.search(".*"), "text"))


def test_filters(gpt2):
    assert column(gpt2.search(id=50256), "kind") == ["special"]
    assert column(gpt2.search(id=range(3)), "text") == ["!", '"', "#"]
    assert "и" in column(gpt2.search(script="cyrillic", max_length=1), "text")
    assert "の" in column(gpt2.search(script="Hiragana"), "text")
    assert len(gpt2.search(script="Ogham")) == 0
    lengths = column(gpt2.search(min_length=20, max_length=40, order="length"), "length")
    assert lengths == sorted(lengths, reverse=True) and lengths[0] <= 40 and lengths[-1] >= 20


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"kind": "odd"}, "plain, special"),
        ({"script": "Elvish"}, "Latin"),
        ({"id": "x"}, "whole number"),
        ({"order": "count"}, "needs a corpus"),
    ],
)
def test_bad_filters(gpt2, filters, message):
    with pytest.raises(ExplorerError, match=message):
        gpt2.search(**filters)


def test_changing_a_frame_does_not_change_the_vocabulary(gpt2):
    frame = gpt2.to_frame()
    frame.loc[0, "text"] = "changed"
    assert column(gpt2, "text")[0] == "!"


def test_counts_and_unused_tokens(trained, sample_path):
    peer = tokenizers.Tokenizer.from_str(files_of(trained("roberta"))["tokenizer.json"].decode())
    lines = sample_path.read_text("utf-8").split("\n")
    counts = Counter(i for each in peer.encode_batch(lines, add_special_tokens=False) for i in each.ids)
    found = explorer.vocabulary(trained("roberta"), sample_path)
    assert column(found, "count") == [counts[i] for i in range(peer.get_vocab_size())]
    assert set(column(found.unused(), "id")) == set(range(peer.get_vocab_size())) - set(counts)
    assert column(found.search(order="count"), "id")[0] == counts.most_common(1)[0][0]


def test_each_stage_can_make_a_token_unreachable():
    pieces = numbered("a", "b", "c", "A", "!", "ab", "bc", "abc", "a!", "cc", "ca", "cca")
    merges = [("a", "b"), ("b", "c"), ("a", "bc"), ("a", "!"), ("c", "c"), ("c", "a"), ("cc", "a")]
    made = tokenizers.Tokenizer(models.BPE(pieces, merges))
    made.normalizer, made.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    made.add_tokens(["ca"])
    assert reasons(made) == {
        "A": "the normalizer changes it",
        "abc": "the model splits it into ab c",
        "a!": "the pre-tokenizer cuts it apart",
        "cca": "the added token ca is cut out of it first",
    }


def test_pieces_from_inside_a_word_are_reachable():
    pieces = numbered("[UNK]", "a", "##s", "!", "##!", "[unused0]")
    made = tokenizers.Tokenizer(models.WordPiece(pieces, unk_token="[UNK]"))
    made.pre_tokenizer, made.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    assert set(reasons(made)) == {"##!", "[unused0]"}


@pytest.mark.parametrize("style", ["gpt2", "llama3", "llama2", "bert", "t5"])
def test_no_text_gives_a_token_that_is_called_unreachable(trained, style, sample_path):
    found = explorer.vocabulary(trained(style), sample_path)
    unreachable = found.unreachable()
    assert not any(column(unreachable, "count"))
    never = set(column(unreachable, "id"))

    @settings(max_examples=30)
    @given(st.lists(st.sampled_from(column(unreachable, "text") + column(found, "text")), max_size=20))
    def holds(parts):
        assert never.isdisjoint(trained(style).encode("".join(parts), add_special_tokens=False).ids)

    holds()


def test_overlap():
    first, second = (tokenizers.Tokenizer(models.BPE(numbered(*letters), [])) for letters in ("abcd", "acbe"))
    overlap = explorer.vocabulary(first).compare(second)
    frame = overlap.to_frame().set_index("text")
    statuses = {"a": "same_id", "b": "moved", "c": "moved", "d": "only_first", "e": "only_second"}
    assert frame.status.to_dict() == statuses
    assert frame.loc["b", ["id", "id_other"]].tolist() == [1, 2]
    assert "share 3 tokens, 2 of them under another id" in repr(overlap) and "1→2" in overlap._repr_html_()
    assert "the same 4 tokens" in repr(explorer.vocabulary(first).compare(first))


@pytest.mark.parametrize(("style", "spelled"), [("bert", "the"), ("llama2", "▁the"), ("roberta", "Ġthe")])
def test_overlap_across_spellings(trained, style, spelled):
    frame = explorer.vocabulary(trained("gpt2")).compare(trained(style)).to_frame()
    assert frame.loc[frame.raw == "Ġthe", "raw_other"].tolist() == [spelled]
    assert (frame.id.count(), frame.id_other.count()) == (trained("gpt2").vocab_size, trained(style).vocab_size)


def test_tokens_stay_text_on_the_page(trained):
    found = explorer.vocabulary(trained("gpt2").with_token("<img src=x>")).search(kind="added")
    assert "&lt;img" in found._repr_html_() and "<img" not in found._repr_html_()
    assert "<img" not in found.compare(trained("bert"))._repr_html_()
