"""digits, lowercase, normalizer, split_regex and weights."""

import random
import re
from functools import cache

import pytest

import explorer
from explorer import ExplorerError
from tests.adapting import ENGLISH, STYLES, exported, ids, made_up_language, pieces

NUMBERS = [f"In {year} we paid {year * 37} for 3rd and x{year}." for year in range(2020, 2026)] * 5


@cache
def with_options(style, **options):
    return explorer.train(ENGLISH[:40] + NUMBERS, style=style, vocab_size=900, **options)


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("digits", [1, 2])
def test_digits(style, digits):
    real = exported(with_options(style, digits=digits))
    learned = [token.removeprefix("##") for token in real.get_vocab() if not token.startswith("<0x")]
    with_digits = [token for token in learned if re.search("[0-9]", token)]
    assert all(map(str.isdigit, with_digits)) and max(map(len, with_digits)) == digits
    assert real.decode(ids(real, "paid 20245 for x2024")) == "paid 20245 for x2024"


@pytest.mark.slow
@pytest.mark.parametrize("style", ["gpt2", "llama2", "bert", "t5"])
@pytest.mark.parametrize("lowercase", [True, False])
def test_lowercase(style, lowercase):
    real = exported(with_options(style, lowercase=lowercase))
    assert real.decode(ids(real, "The Ferry")) == ("the ferry" if lowercase else "The Ferry")


@pytest.mark.slow
@pytest.mark.parametrize("style", ["llama3", "llama2", "bert", "t5"])
def test_normalizer(style):
    real = exported(with_options(style, normalizer="nfkc"))
    assert ids(real, "ﬁve ｆerry") == ids(real, "five ferry")
    plain = exported(with_options(style, normalizer="none"))
    assert ids(plain, "ﬁve") != ids(plain, "five")


@pytest.mark.slow
@pytest.mark.parametrize("style", ["gpt2", "llama2", "bert", "t5"])
def test_split_regex(style):
    corpus, regex = ["ab-cd ab-cd efgh"] * 20, r" ?[a-z]+-[a-z]+| ?ef"
    real = exported(explorer.train(corpus, style=style, split_regex=regex))
    assert "ab-cd" in [piece.lstrip("Ġ▁") for piece in pieces(real, "ab-cd ab-cd")]
    assert not [token for token in real.get_vocab() if "fg" in token]


@pytest.mark.slow
@pytest.mark.parametrize("style", ["gpt2", "llama3", "llama2", "bert"])
def test_the_preview_has_the_words_that_training_learns(style):
    text, options = (
        "It's 12345 Ferries, (really)",
        {"digits": 1 if style in ("llama2", "bert") else 2, "lowercase": True},
    )
    real = exported(explorer.train([text], style=style, **options))
    learned = [piece.removeprefix("##").replace("Ġ", " ").replace("▁", " ") for piece in pieces(real, text)]
    assert explorer.preview_split(text, style=style, **options).words == learned


@pytest.mark.slow
def test_the_preview_shows_no_cut_in_a_number_that_the_tokenizer_does_not_make():
    options = {"style": "llama2", "digits": 3}
    assert pieces(exported(explorer.train(["in 20 10"] * 20, **options)), "in 2010")[-2:] == ["20", "10"]
    assert explorer.preview_split("in 2010", **options).words[-1] == "2010"


def test_split_regex_takes_the_names_of_published_patterns():
    def words(name):
        return explorer.preview_split("getValue in 2024", style="llama3", split_regex=name).words

    assert words("o200k") == words("O200K_base") == ["get", "Value", " in", " ", "202", "4"]
    assert words("qwen") == ["getValue", " in", " ", "2", "0", "2", "4"]
    with pytest.raises(ExplorerError, match="one of gpt2"):
        words("o300k")


def test_digits_hold_whatever_the_regex_says():
    preview = explorer.preview_split("ab123", digits=1, split_regex=r"(?:\p{L}|\p{N}|_)+")
    assert preview.words == ["ab", "1", "2", "3"]


@pytest.mark.slow
@pytest.mark.parametrize(("style", "cure"), [("bert", {"lowercase": False}), ("llama3", {"join_marks": True})])
def test_vowel_signs_that_are_dropped_or_cut_at(style, cure):
    text = "हिंदी दुनिया"
    for options, is_whole in (({}, False), (cure, True)):
        new = explorer.train([text], style=style, **options)
        real = exported(new)
        assert (len(ids(real, text)) == 2 and real.decode(ids(real, text)) == text) == is_whole
        assert any("combining marks" in note for note in new.notes) != is_whole


@pytest.mark.slow
def test_a_choice_is_not_blamed_for_what_the_source_does(trained):
    qwen = trained("llama3").with_stage("normalizer", {"type": "NFC"})
    assert explorer.preview_split("", like=qwen, digits=1).notes == []


def test_like_takes_the_choices_too(stock):
    new = explorer.train(ENGLISH, like=stock("google-bert/bert-base-cased"), vocab_size=500, lowercase=True)
    assert new.encode("The Ferry", "slow").ids == exported(new).encode("the ferry")
    real = exported(explorer.train(NUMBERS, like=stock("HuggingFaceTB/SmolLM2-135M-Instruct"), digits=3))
    assert pieces(real, "2024") == ["202", "4"]


@pytest.mark.parametrize(
    ("style", "options"),
    [
        ("gpt2", {"digits": 1}),
        ("gpt2", {"digits": 2}),
        ("llama3", {"digits": 1}),
        ("llama3", {"lowercase": True}),
        ("llama2", {"digits": 3}),
        ("llama2", {"normalizer": "NFKC"}),
        ("bert", {"digits": 1}),
        ("bert", {"lowercase": False}),
        ("t5", {"lowercase": True}),
    ],
    ids=str,
)
def test_the_warnings_name_just_the_libraries_that_fail(style, options, runtimes, tmp_path):
    notes = explorer.preview_split("", style=style, **options).notes
    new = with_options(style, **options)
    assert set(notes) <= set(new.notes)
    warned = " ".join(note for note in notes if "cannot" in note)
    readers = {
        "slow": "slow classes",
        "sentencepiece": "SentencePiece",
        "tiktoken": "tiktoken",
        "llama.cpp": "llama.cpp",
    }

    def follows(tokenizer, engine):
        text = "In 2024 The Ferry paid 720242025 for x2021 ﬁles"
        try:
            return tokenizer.encode(text, engine, False).ids == tokenizer.encode(text, "fast", False).ids
        except ExplorerError:
            return False

    for engine, name in readers.items():
        assert (name in warned) == (follows(with_options(style), engine) and not follows(new, engine)), engine


@pytest.mark.slow
@pytest.mark.parametrize(("style", "size"), [("gpt2", 400), ("bert", 400), ("t5", 130)])
def test_weights_give_each_corpus_its_share_whatever_its_size(style, size):
    large, small = made_up_language("abcdefghijklm", 0, lines=3000), made_up_language("nopqrstuvwxyz", 1, lines=100)

    def share_of_small(corpus, **options):
        vocabulary = exported(explorer.train(corpus, style=style, vocab_size=size, **options)).get_vocab()
        counts = [sum(bool(re.fullmatch(f"[Ġ▁#]*[{r}]{{2,}}", t)) for t in vocabulary) for r in ("a-m", "n-z")]
        return counts[1] / sum(counts)

    assert share_of_small(large + small) < 0.35
    assert 0.4 < share_of_small([large, small], weights=[0.5, 0.5]) < 0.6
    assert share_of_small([iter(large), iter(small)], weights=[1, 9]) > 0.55


def test_a_weight_does_what_repeating_the_corpus_does(tmp_path):
    first, second = (made_up_language("abcdefgh", seed) for seed in (0, 1))
    for name, lines in (("first.txt", first), ("second.txt", second)):
        (tmp_path / name).write_text("\n".join(lines))
    weights = [len("".join(first)), 5 * len("".join(second))]
    files = explorer.corpus([tmp_path / "first.txt", tmp_path / "second.txt"], encoding="ascii")
    assert explorer.train(files, weights=weights, vocab_size=500) == explorer.train(first + 5 * second, vocab_size=500)


def test_a_sweep_holds_out_of_every_weighted_corpus():
    chance = random.Random(0)
    corpora = [[letter * chance.randint(1, 300) for _ in range(300)] for letter in "ab"]
    swept = explorer.sweep(corpora, weights=[1, 1], sizes=[300], digits=1)
    assert swept.held_out and swept.tokenizer(300).report.documents == 600


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"digits": 0}, "whole number"),
        ({"digits": 1000}, "from 1 to 100"),
        ({"lowercase": "no"}, "True or False"),
        ({"normalizer": "NFX"}, "Choose from: none, NFC"),
        ({"split_regex": "(a"}, "not a regex"),
        ({"split_regex": re.compile("a")}, "as a string"),
        ({"weights": [1]}, "has 1 number, and there must be one for each"),
        ({"weights": [1, 0]}, "above 0"),
        ({"weights": "11"}, "above 0"),
        ({"weights": [1, 1e-30]}, "too far apart"),
    ],
)
def test_bad_choices(options, message):
    with pytest.raises(ExplorerError, match=message):
        explorer.train([["a b"], ["c d"]], **options)


def test_a_blank_corpus_cannot_have_a_share():
    with pytest.raises(ExplorerError, match="corpus 2 of 2"):
        explorer.train([["a b"], ["\x07"]], style="bert", weights=[1, 1])


def test_a_regex_that_never_ends():
    with pytest.raises(ExplorerError, match="too many ways"):
        explorer.preview_split("a" * 60 + "!", split_regex=r"(a+)+\1$")


@pytest.mark.slow
def test_a_prefix_space_would_be_put_before_every_digit(trained):
    with pytest.raises(ExplorerError, match="add_prefix_space=False"):
        explorer.train(NUMBERS, like=trained("gpt2").with_options(add_prefix_space=True), digits=1)
