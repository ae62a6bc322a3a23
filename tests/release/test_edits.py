import pytest
from tokenizers import AddedToken, decoders, normalizers, pre_tokenizers, processors

import explorer
from tests.release import real

LOWERCASE = {"type": "Lowercase"}


@pytest.mark.parametrize("flag", ["lstrip", "rstrip", "single_word", "normalized"])
def test_each_flag_acts_as_in_add_tokens(flag, tok, folder):
    text, seen = "a zq b azqb ZQ", []
    for value in (True, False):
        expected = real.with_added(folder, "zq", **{flag: value})
        expected.backend_tokenizer.normalizer = normalizers.Lowercase()  # for `normalized` to act on
        seen.append(tok.with_stage("normalizer", LOWERCASE).with_token("zq", **{flag: value}).encode(text).ids)
        assert seen[-1] == expected.encode(text)
    assert seen[0] != seen[1]


def test_a_special_token(tok, folder):
    expected = real.auto(folder, split_special_tokens=True)
    expected.add_tokens([AddedToken("<S>", special=True)], special_tokens=True)
    expected.add_tokens(["<T>"])
    edited = tok.with_options(split_special_tokens=True).with_token("<S>", True).with_token(token="<T>", special=False)
    assert edited.encode("a<S><T>").ids == expected.encode("a<S><T>")
    assert edited.vocab_size == len(expected)


def test_a_tokenizer_is_a_value(tok, folder):
    edited = tok.with_token("<T>", lstrip=True)
    assert edited != tok == edited.without_token("<T>")
    assert edited.with_token("<T>", rstrip=True) == tok.with_token("<T>", rstrip=True)
    assert len({explorer.load(folder), explorer.load(folder)}) == 1
    assert tok.encode("a <T>").ids == real.auto(folder).encode("a <T>")


def test_options_are_set_and_unset(tok, folder):
    edited = tok.with_options(add_prefix_space=True)
    assert edited.encode("the").ids == real.auto(folder, add_prefix_space=True).encode("the")
    assert edited != tok == edited.with_options(add_prefix_space=None)


def test_clean_up_reaches_decode(trained, written):
    expected, seen = real.auto(written(trained("bert"))), set()
    for value in (True, False):
        encoding = trained("bert").with_decoding(clean_up_tokenization_spaces=value).encode("it ' s here .")
        assert encoding.decoded == expected.decode(encoding.ids, clean_up_tokenization_spaces=value)
        seen.add(encoding.decoded)
    assert len(seen) == 2


@pytest.mark.parametrize(("value", "decoded"), [(True, "a <T> b"), (False, "a<T>b")])
def test_spaces_between_special_tokens_reaches_a_slow_decode(tok, value, decoded):
    edited = tok.with_token("<T>").with_decoding(spaces_between_special_tokens=value)
    assert edited.encode("a<T>b", "slow", False).decoded == decoded


@pytest.mark.parametrize(
    ("name", "spelled", "stage"),
    [
        ("normalizer", LOWERCASE, normalizers.Lowercase()),
        ("pre_tokenizer", {"type": "Whitespace"}, pre_tokenizers.Whitespace()),
        (
            "post_processor",
            {"type": "BertProcessing", "sep": ["<s>", 0], "cls": ["</s>", 2]},
            processors.BertProcessing(("<s>", 0), ("</s>", 2)),
        ),
        ("decoder", {"type": "Fuse"}, decoders.Fuse()),
    ],
    ids=["normalizer", "pre_tokenizer", "post_processor", "decoder"],
)
def test_stages(name, spelled, stage, tok, folder):
    expected = real.auto(folder)
    setattr(expected.backend_tokenizer, name, stage)
    encoding = tok.with_stage(name, spelled).encode("The ferry")
    assert encoding.ids == expected.encode("The ferry")
    assert encoding.decoded == expected.decode(encoding.ids) != tok.encode("The ferry").decoded
