"""What is handed over has learned from every document, and a figure that is called held out is of unseen text."""

import random

import pytest

import explorer
from explorer.probing.sampling import Sampler
from tests.adapting import ENGLISH, SCRIPTS, exported, ids, made_up_language

RARE_LETTERS = [f"{line[:40]} {chr(0x4E00 + number)}" for number, line in enumerate(ENGLISH)]


def random_words(count, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=30)) for _ in range(count)]


def withheld_from(*corpora):
    sampler = Sampler({}, list(map(str, range(len(corpora)))), withhold=True)
    for number, corpus in enumerate(corpora):
        for start in range(0, len(corpus), 500):
            sampler.offer([text.encode() for text in corpus[start : start + 500]], number)
    return sampler.chosen()


@pytest.mark.slow
@pytest.mark.parametrize("style", ["gpt2", "llama2", "bert", "t5"])
def test_a_sweep_hands_over_what_train_gives_and_measures_without_the_sample(style):
    swept = explorer.sweep(iter(RARE_LETTERS), style=style, sizes=[550, 600])
    assert swept.tokenizer(600) == explorer.train(RARE_LETTERS, style=style, vocab_size=600)
    texts = withheld_from(RARE_LETTERS).texts
    real = exported(explorer.train([text for text in RARE_LETTERS if text not in texts], style=style, vocab_size=600))
    tokens = [each for text in texts for each in ids(real, text)]
    assert swept.held_out and swept.points[1].bytes_per_token == len("".join(texts).encode()) / len(tokens)
    assert swept.points[1].unknown_rate == tokens.count(real.unk_token_id) / len(tokens)


@pytest.mark.slow
def test_that_holds_with_weights_and_beyond_the_memory_budget():
    corpora, options = [random_words(60_000), ENGLISH], {"weights": [1, 1], "max_memory": "180MB"}
    handed_over = explorer.sweep(corpora, sizes=[400], **options).tokenizer(400)
    assert handed_over == explorer.train(corpora, vocab_size=400, **options)
    assert handed_over.report.share_kept < 1 and handed_over.report.is_estimate


@pytest.mark.slow
@pytest.mark.parametrize("style", ["gpt2", "bert"])
def test_extend_learns_from_every_document(style, trained):
    corpus = made_up_language(SCRIPTS["Greek"], seed=0)
    new = explorer.extend(trained(style), iter(corpus), new_tokens=200)
    assert new == explorer.extend(trained(style), corpus, new_tokens=200, held_out=["other text"])
    assert new.report.held_out and new.report.is_estimate


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["copies", "one long document", "two corpora"])
def test_no_word_of_the_measured_text_was_learned(shape):
    """With room for every word, one that was seen is a single token of 30 bytes."""
    words = random_words(10_000 if shape == "one long document" else 300)
    corpus, options = {
        "copies": (words * 100, {}),
        "one long document": (["\n".join(words)], {}),
        "two corpora": ([words, words[:150] + random_words(150, seed=1)], {"weights": [1, 1]}),
    }[shape]
    swept = explorer.sweep(corpus, sizes=[250_000], **options)
    assert swept.held_out and swept.points[0].bytes_per_token < 3.5


def test_the_copies_of_a_text_are_all_withheld_however_often_the_sample_shrinks():
    texts = [word * 40 for word in random_words(6000)]
    sample = withheld_from(texts * 3)
    assert 200 < len(sample.texts) < 400 and set(sample.withheld[0].values()) == {3}


def test_with_too_few_distinct_documents_nothing_is_held_out():
    assert not explorer.sweep(["just one"] * 50, sizes=[300]).held_out


@pytest.mark.slow
def test_only_the_unseen_part_of_held_out_counts():
    held_out = [f"{line}\n" for line in ENGLISH[90:110]]
    report = explorer.train(ENGLISH[:100], vocab_size=300, held_out=held_out).report
    assert report.held_out and report.sample.size == len("".join(held_out[10:]).encode())
    for corpus in (ENGLISH, ["\n".join(ENGLISH)]):
        assert not explorer.train(corpus, vocab_size=300, held_out=held_out).report.held_out
    assert not explorer.sweep(ENGLISH, sizes=[300], held_out=ENGLISH).held_out
