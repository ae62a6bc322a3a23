"""The o200k style and `join_marks`, for scripts that write vowels as combining marks."""

import random

import pytest
import tiktoken
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.features.train.choices import Choices
from explorer.formats.pipeline import in_library
from explorer.formats.styles import STYLES, byte_level, split_by
from explorer.sources.tokenizers.ranks import PATTERNS
from tests.adapting import ENGLISH, SCRIPTS, exported, ids, made_up_language

SYLLABLES = [letter + vowel for letter in SCRIPTS["Devanagari"][:8] for vowel in ("", "ा", "ि", "े")]
WITH_MARKS = made_up_language(SYLLABLES, seed=0, lines=400)
SPLITS = [byte_level(), *map(split_by, PATTERNS.values()), split_by(r"[[:digit:]\p{L}]+|\\p{L}|[\]\p{L}]|\p{L}{2}")]
without_marks = st.text(st.characters(exclude_categories=["M", "Cs"]) | st.sampled_from(" \n'sa1.]\\"))


def split(pre_tokenizer, text):
    library = in_library({"pre_tokenizer": pre_tokenizer, "model": {"type": "BPE", "vocab": {}, "merges": []}})
    return library.pre_tokenizer.pre_tokenize_str(text)


@given(st.sampled_from(SPLITS), without_marks)
def test_joining_marks_changes_no_text_without_one(pre_tokenizer, text):
    # The library's Unicode is newer than Python's.
    text = tokenizers.normalizers.Replace(tokenizers.Regex(r"\p{M}"), "").normalize_str(text)
    source = {"pre_tokenizer": pre_tokenizer, "model": STYLES["gpt2"].model}
    assert split(Choices(join_marks=True).pipeline(source)["pre_tokenizer"], text) == split(pre_tokenizer, text)


@pytest.mark.slow
def test_o200k_splits_as_tiktoken_does(monkeypatch):
    """With a token for every word of the corpus, each id of tiktoken's is one of its words."""
    from tiktoken_ext import openai_public

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    chance, parts = random.Random(0), [*"aAbsS'' \n\r\t/.(12字कǅ\u0301🙂", "ि", "'ll", "'RE", "  "]
    texts = ["".join(chance.choices(parts, k=20)) for _ in range(150)]
    new = explorer.train(texts, style="o200k", vocab_size=20_000)
    pieces = {text.encode()[start:end] for text in texts for end in range(81) for start in range(end)} - {b""}
    ranks = {piece: rank for rank, piece in enumerate(pieces)}
    real = tiktoken.Encoding(
        "words", pat_str=openai_public.o200k_base()["pat_str"], mergeable_ranks=ranks, special_tokens={}
    )
    loaded = exported(new)
    for text in texts:
        assert [loaded.decode([each]) for each in ids(loaded, text)] == [
            real.decode([each]) for each in real.encode(text)
        ]


@pytest.mark.slow
def test_the_saving_that_is_promised_is_the_one_that_comes():
    corpus, held_out = WITH_MARKS[:350], {"marks": WITH_MARKS[350:], "english": ENGLISH}
    cut, whole = (explorer.train(corpus, vocab_size=700, held_out=held_out, join_marks=each) for each in (False, True))
    counts = [sum(len(ids(real, text)) for text in held_out["marks"]) for real in map(exported, (cut, whole))]
    assert cut.report.join_marks_saves["marks"] == pytest.approx(1 - counts[1] / counts[0], abs=0.01)
    assert cut.report.join_marks_saves["marks"] > 0.3 and any("% of the tokens on marks" in note for note in cut.notes)
    assert not whole.report.join_marks_saves and any("llama.cpp cannot" in note for note in whole.notes)
    assert not explorer.train(corpus, vocab_size=700, style="o200k").report.join_marks_saves


@pytest.mark.slow
@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M", "openai-community/gpt2"])
def test_an_extension_with_joined_marks_survives_an_export(stock, name):
    plain, joined = (
        explorer.extend(stock(name), WITH_MARKS, new_tokens=400, join_marks=each) for each in (False, True)
    )
    assert plain.report.join_marks_saves["corpus"] > 0.3
    plain, joined = map(exported, (plain, joined))
    old = tokenizers.Tokenizer.from_pretrained(name)  # transformers 5 leaves out SmolLM2's step for digits
    assert len(ids(joined, WITH_MARKS[0])) < 0.7 * len(ids(plain, WITH_MARKS[0]))
    assert joined.decode(ids(joined, WITH_MARKS[0])) == WITH_MARKS[0]
    for text in [*ENGLISH, "In  1984,\n\n  12 of 345 paid $6."]:
        assert ids(joined, text) == old.encode(text).ids


@pytest.mark.slow
@pytest.mark.parametrize(
    ("corpus", "held_out"),
    [
        (WITH_MARKS, {"english": ENGLISH, "marks": WITH_MARKS[:9]}),
        ([[" "], ENGLISH, WITH_MARKS], {"marks": WITH_MARKS[:9]}),
    ],
)
def test_the_saving_is_that_of_its_corpus_whatever_is_held_out(corpus, held_out):
    savings = explorer.train(corpus, vocab_size=900, held_out=held_out).report.join_marks_saves
    assert savings["marks"] > 0.2 > savings.get("english", 0)
