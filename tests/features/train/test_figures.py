"""Figures for each corpus, rare tokens, and the size that a sweep recommends."""

from collections import Counter

import pytest

import explorer
from explorer.features.train.sweep.advice import recommend
from explorer.features.train.sweep.points import Point
from explorer.sources.corpora.several import take_apart
from tests.adapting import ENGLISH, SCRIPTS, exported, ids, made_up_language

GREEK = made_up_language(SCRIPTS["Greek"], seed=0, lines=300)
HELD_OUT = {"en": ENGLISH[:30], "el": GREEK[:30]}
CORPUS = ENGLISH[30:] + GREEK[30:]


def count(tokenizer, texts):
    real = exported(tokenizer)
    return Counter(each for text in texts for each in ids(real, text))


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["train", "extend", "prune"])
def test_held_out_corpora_are_never_pooled(verb, trained):
    old = trained("gpt2")
    new = {
        "train": lambda: explorer.train(CORPUS, like=old, held_out=HELD_OUT),
        "extend": lambda: explorer.extend(old, CORPUS, new_tokens=50, held_out=HELD_OUT),
        "prune": lambda: explorer.prune(old, CORPUS, 300, held_out=HELD_OUT),
    }[verb]()
    for name, texts in HELD_OUT.items():
        figures = new.report.corpora[name]
        assert (figures.before.tokens, figures.sample.tokens) == (count(old, texts).total(), count(new, texts).total())
        assert f" on {name}" in str(new).splitlines()[0]
    assert new.report.cost == new.report.corpora["en"].cost


@pytest.mark.slow
@pytest.mark.parametrize("weights", [None, [1, 1]])
def test_each_file_of_a_corpus_has_its_own_figures(tmp_path, trained, weights):
    files = [tmp_path / "en.txt", tmp_path / "el.txt"]
    for file, lines in zip(files, (ENGLISH, GREEK), strict=True):
        file.write_text("\n".join(lines), "utf-8")
    corpora = explorer.extend(trained("gpt2"), files, new_tokens=100, weights=weights).report.corpora
    assert corpora["el.txt"].cost < -0.4 < -0.1 < corpora["en.txt"].cost
    assert corpora["el.txt"].is_estimate and corpora["en.txt"].is_estimate
    assert explorer.train(files, vocab_size=400) == explorer.train(ENGLISH + GREEK, vocab_size=400)
    assert explorer.prune(trained("gpt2"), files, 300).report.corpora["el.txt"].cost == 0


@pytest.mark.parametrize(
    ("held_out", "names"),
    [
        (["one text", "another"], ["corpus"]),
        ([["one text"], ["another"]], ["corpus 1", "corpus 2"]),
        (["en/dev.txt", "hi/dev.txt"], ["en/dev.txt", "hi/dev.txt"]),
        (explorer.corpus(["a.csv", "b.csv"], column="x"), ["a.csv", "b.csv"]),
        ({"text": ["a", "b"], "label": [0, 1]}, ["corpus"]),
        ({"text": ["a b"], "code": ["x = 1"]}, ["text", "code"]),
        ([{"text": "a"}, {"text": "b"}], ["corpus"]),
        ([[{"role": "user", "content": "a"}]] * 2, ["corpus"]),
    ],
)
def test_several_corpora_are_told_from_one(held_out, names):
    assert list(take_apart(held_out, None)) == names


@pytest.mark.slow
@pytest.mark.parametrize("extends", [False, True])
@pytest.mark.parametrize("style", ["gpt2", "llama2", "bert", "t5"])
def test_rare_tokens_are_those_that_transformers_gives_fewer_than_ten_times(style, extends, trained):
    corpus, old = [*CORPUS, "aaa aaaaa zzz"] + ["zzzzzzz"] * 9, trained(style)
    new = (
        explorer.extend(old, corpus, new_tokens=300) if extends else explorer.train(corpus, style=style, vocab_size=900)
    )
    real, uses = exported(new), count(new, corpus)
    learned = {
        token: uses[at]
        for token, at in real.get_vocab().items()
        if at >= extends * old.vocab_size and at not in real.all_special_ids
        if len(token.removeprefix("##")) > 1 and not token.startswith("<0x")
    }
    rare = new.report.rare
    assert (rare.learned, rare.count) == (len(learned), sum(times < 10 for times in learned.values()))
    assert rare.examples and all(learned[token] < 10 for token in rare.examples)


@pytest.mark.slow
def test_rare_tokens_stop_where_merges_of_ten_run_out():
    stops_at = explorer.train(CORPUS, vocab_size=1500).report.rare.stops_at
    assert stops_at == explorer.train(CORPUS, vocab_size=1500, min_frequency=10).vocab_size


@pytest.mark.slow
def test_a_sweep_has_a_curve_for_each_corpus_and_baselines_on_the_same_text(stock):
    gpt2 = stock("openai-community/gpt2")
    swept = explorer.sweep(CORPUS, sizes=[300, 500, 2000], held_out=HELD_OUT, baselines=[gpt2, "./nowhere"])
    for point in [*swept.points[2:4], *swept.baselines]:
        texts, tokenizer = HELD_OUT[point.corpus], gpt2 if point.baseline else swept.tokenizer(500)
        assert point.bytes_per_token == len("".join(texts).encode()) / count(tokenizer, texts).total()
    curves, rare = swept.plot().axes
    assert len(curves.lines) == 4 and len(rare.lines) == 1 and len(swept.to_frame()) == 8
    assert swept.recommended == 500 and "too small to tell" in swept.reason
    assert any("nowhere gave no answer" in note for note in swept.notes)


@pytest.mark.parametrize(
    ("english", "hindi", "rare", "size", "reason"),
    [
        ([3, 3.1, 3.15], [3, 4, 4.1], [0, 0, 0.1], 2000, "twice as many save at most 2.4%"),
        ([3, 3.1, 3.15], [3, 4, 5], [0, 0, 0.1], 4000, "still saves 20% on hi"),
        ([3, 3.5, 3.55], [3, 4, 4.1], [0, 0.1, 0.6], 2000, "too small to tell if more"),
        ([3, 3.5, 4], [3, 4, 5], [0.4, 0.6, 0.8], None, "too small to tell"),
    ],
)
def test_the_size_that_is_recommended(english, hindi, rare, size, reason):
    points = [
        Point(at, at, curve[number], 0, name, rare[number])
        for number, at in enumerate([1000, 2000, 4000])
        for name, curve in (("en", english), ("hi", hindi))
    ]
    assert recommend(points, held_out=True)[0] == size and reason in recommend(points, held_out=True)[1]
    assert recommend(points, held_out=False)[0] is None
