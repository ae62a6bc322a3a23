"""The learner against the trainers and pre-tokenizers of `tokenizers`, in this process."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import pre_tokenizers, trainers

from explorer.core import progress
from explorer.features.learner import bpe, counting, pairs, ranking
from explorer.features.learner.counting import WordCounter, Words
from explorer.features.learner.messages import END, TrainingRequest
from explorer.features.learner.patterns import END_POINT
from explorer.features.learner.serving import learn
from explorer.features.learner.splitting import BertSplitter, PatternSplitter, splitter_for
from explorer.formats.styles import (
    GPT2_PATTERN,
    LLAMA3_PATTERN,
    O200K_PATTERN,
    STYLES,
    byte_level,
    split_by,
    with_digits,
    with_marks,
)

AWKWARD = [*"aab sStdm'' \n\n\r\t12٣½.(é字\u0301\xa0\u3000\x85\x1c\0ſ🙂", "'ll", "'RE", "'ve", "  ", "1234"]
AWKWARD += [*"A//ǅʰकि", "'s", "'Re"]
awkward_texts = st.lists(st.lists(st.sampled_from(AWKWARD), min_size=1).map("".join), min_size=1, max_size=6)
DIGITS_THEN_BYTES = {"type": "Sequence", "pretokenizers": [{"type": "Digits", "individual_digits": True}, byte_level()]}
PIPELINES = {
    "gpt2": (None, STYLES["gpt2"].pre_tokenizer),
    "llama3": (None, STYLES["llama3"].pre_tokenizer),
    "prefix space": (None, byte_level() | {"add_prefix_space": True}),
    "normalized": ({"type": "NFKC"}, STYLES["llama3"].pre_tokenizer),
    "digits": (None, DIGITS_THEN_BYTES),
    "pairs of digits": (None, split_by(r"\p{N}{1,2}", GPT2_PATTERN)),
    "qwen": (None, split_by(with_digits(LLAMA3_PATTERN, 1))),
    "o200k": (None, STYLES["o200k"].pre_tokenizer),
    "o200k, single digits": (None, split_by(with_digits(O200K_PATTERN, 1))),
    "llama3 with marks": (None, split_by(with_marks(LLAMA3_PATTERN))),
    "digits with marks": (None, split_by(r"\p{N}", with_marks(GPT2_PATTERN))),
    "own regex": (None, split_by(r"\S+")),
    "cased": (STYLES["bert"].normalizer() | {"lowercase": False, "clean_text": False}, STYLES["bert"].pre_tokenizer),
    "bert": (STYLES["bert"].normalizer(), STYLES["bert"].pre_tokenizer),
    "t5": (STYLES["t5"].normalizer(), STYLES["t5"].pre_tokenizer),
}


@pytest.fixture(autouse=True)
def _quiet():
    with progress.watched_by(lambda step: None):
        yield


def request(pipeline="gpt2", size=400, model=None, **more):
    return TrainingRequest(
        *PIPELINES[pipeline], model or {"type": "BPE"}, [size], memory=10**10, capacity=10**8, **more
    )


def block(texts):
    return END.join([b"", *map(str.encode, texts), b""])


def library(plan):
    model = plan.model | {"vocab": {}, "merges": []}
    stages = {"normalizer": plan.normalizer, "pre_tokenizer": plan.pre_tokenizer}
    return tokenizers.Tokenizer.from_str(json.dumps(stages | {"model": model}))


def our_words(plan, texts):
    splitter, counter = splitter_for(plan), WordCounter(10**9)
    splitter.count([block(texts)], counter)
    words = counter.finish()
    spelled = "".join(map(chr, splitter.code_points(words).tolist())).split(chr(END_POINT))
    return {word: count for word, count in zip(spelled, words.counts.tolist(), strict=False) if word}


def their_words(plan, texts):
    real = library(plan)
    texts = map(real.normalizer.normalize_str, texts) if real.normalizer else texts
    return Counter(word for text in texts for word, _ in real.pre_tokenizer.pre_tokenize_str(text))


def their_model(plan, texts, **options):
    real = library(plan)
    defaults = {"special_tokens": plan.reserved, "initial_alphabet": pre_tokenizers.ByteLevel.alphabet()}
    trainer = trainers.BpeTrainer(
        vocab_size=plan.sizes[0], min_frequency=plan.min_frequency, show_progress=False, **defaults | options
    )
    real.train_from_iterator(texts, trainer)
    model = json.loads(real.to_str())["model"]
    return model["vocab"], model["merges"]


def our_model(plan, texts):
    (model,) = next(learn(plan, [[block(texts)]])).models
    return model["vocab"], model["merges"]


def random_texts(seed, letters="aaabbc  "):
    chance = random.Random(seed)
    letters = letters[: chance.randint(2, len(letters))]
    return ["".join(chance.choices(letters, k=chance.randint(1, 150))) for _ in range(chance.randint(1, 30))]


@pytest.mark.slow
@pytest.mark.parametrize("pipeline", PIPELINES)
@settings(max_examples=150)
@given(texts=awkward_texts)
def test_words_are_the_pre_tokenizers(pipeline, texts):
    assert our_words(request(pipeline), texts) == their_words(request(pipeline), texts)


@pytest.mark.slow
@pytest.mark.parametrize(
    "style",
    [
        "gpt2",
        "llama3",
        "digits",
        "pairs of digits",
        "qwen",
        "bert",
        "cased",
        "o200k",
        "llama3 with marks",
        "digits with marks",
    ],
)
def test_patterns_on_long_random_text_and_across_unicode(style):
    chance = random.Random(0)
    points = [point for point in range(0x20000) if not 0xD800 <= point < 0xE000]
    texts = ["".join(chance.choices(AWKWARD, k=10_000)) for _ in range(6)]
    texts += ["".join(f"a{chr(point)}" for point in points[start::25]) for start in range(0, 25, 5)]
    assert isinstance(splitter_for(request(style)), PatternSplitter | BertSplitter)
    assert our_words(request(style), texts) == their_words(request(style), texts)


@pytest.mark.parametrize("seed", range(60))
def test_merges_equal_the_librarys(seed, monkeypatch):
    if seed % 2:  # take the paths of a large corpus too
        monkeypatch.setattr(bpe, "_ROUND_POSITIONS", 37)
        monkeypatch.setattr(pairs, "_LEAST_FOR_A_THREAD", 3)
        monkeypatch.setattr(pairs, "_SLICE_SIZE", 37)
        monkeypatch.setattr(ranking, "_SLICE_SIZE", 37)
        monkeypatch.setattr(ranking, "_SHORTLIST_SIZE", 5)
    pipeline = ["gpt2", "llama3", "digits"][seed % 3]
    specials = [[], ["<s>"], ["ab", "<s>", "aaa", "Ġb"], ["a"]][seed // 3 % 4]
    plan = request(pipeline, 270 + 3 * seed, reserved=specials, min_frequency=1 + seed % 5 // 3 * 3)
    texts = random_texts(seed, "aabbc 1\né")
    assert our_model(plan, texts) == their_model(plan, texts)


@pytest.mark.parametrize("longest", [2, 3, 5, 8])
@pytest.mark.parametrize("seed", range(4))
def test_longest_token(longest, seed):
    plan, texts = request(max_token_length=longest), random_texts(seed)
    vocab, merges = our_model(plan, texts)
    assert max(map(len, vocab)) <= longest
    assert (vocab, merges) == their_model(plan, texts, max_token_length=longest + 1)  # theirs is exclusive


@pytest.mark.parametrize("affix", [{"continuing_subword_prefix": "##"}, {"end_of_word_suffix": "</w>"}, {}])
@pytest.mark.parametrize("seed", range(8))
def test_merges_over_characters_equal_the_librarys(affix, seed):
    plan, texts = request("bert", 100, {"type": "BPE"} | affix), random_texts(seed, "abc aé字.")
    vocab, merges = our_model(plan, texts)
    # The library numbers its first symbols in hash order, unless it is given them as special tokens.
    first = list(vocab)[: len(vocab) - len(merges)]
    assert (vocab, merges) == their_model(plan, texts, special_tokens=first, initial_alphabet=[], **affix)


def test_real_text_and_a_vocabulary_beyond_16_bits(sample_path):
    texts = sample_path.read_text("utf-8").splitlines()
    for size in (2000, 70_000, 2_000_000):
        assert our_model(request(size=size), texts) == their_model(request(size=size), texts)


def test_sorting_without_packing_gives_the_same_merges(monkeypatch):
    packed = pairs._sort_together
    monkeypatch.setattr(pairs, "_sort_together", lambda keys, positions, *_: packed(keys, positions, 63, 63))
    assert our_model(request(), random_texts(5)) == their_model(request(), random_texts(5))


def test_a_count_beyond_32_bits_is_still_merged(monkeypatch):
    words = Words.of({"xy": 2**32 + 1, "ab": 9})
    monkeypatch.setattr(PatternSplitter, "count", lambda _, __, counter: counter.update(words))
    assert our_model(request(), [])[1] == [["x", "y"], ["a", "b"]]


@pytest.mark.slow
@pytest.mark.parametrize("model", [{"type": "BPE"}, {"type": "BPE", "byte_fallback": True}, STYLES["bert"].model])
def test_sizes_cut_from_one_run_equal_separate_runs(model, sample_path):
    blocks = [[block(sample_path.read_text("utf-8").splitlines())]]
    plan = replace(request("bert", model=model), sizes=[10, 300, 500, 900, 9000])
    one_by_one = [next(learn(replace(plan, sizes=[size]), blocks)).models[0] for size in plan.sizes]
    assert next(learn(plan, blocks)).models == one_by_one


@pytest.mark.slow
@given(st.lists(st.dictionaries(st.text("ab\0é", min_size=1, max_size=70), st.integers(1, 99))))
def test_counts_equal_a_counters(batches):
    counter = WordCounter(10**9)
    for batch in batches:
        counter.update(Words.of(batch))
    assert sorted(counter.finish()) == sorted(sum(map(Counter, batches), Counter()).items())


def test_sampling_keeps_frequent_words_and_the_weight_of_the_rest(monkeypatch):
    monkeypatch.setattr(counting, "_SKETCH_SIZE", 2000)
    counter, sizes = WordCounter(40_000), []
    for batch in range(50):
        counter.update(Words.of({"common": 1000} | {f"w{batch:02}{n:04}": 1 for n in range(1000)}))
        sizes.append(counter.size)
    words = counter.finish()
    counts = dict(words)
    assert max(sizes) <= 100_000
    assert 39_000 < len(words.text) <= 40_000
    assert counts.pop("common") == 50_000
    assert sum(counts.values()) == pytest.approx(50_000, rel=0.05)
    assert sum(n for word, n in counts.items() if word < "w25") == pytest.approx(25_000, rel=0.08)
    assert words.share_kept == pytest.approx(len(counts) / 50_000, rel=0.08)
