import multiprocessing
import pickle
import random
import subprocess
import sys
import time
from dataclasses import replace

import pandas as pd
import psutil
import pytest
import tokenizers

import explorer
from explorer import ExplorerError
from explorer.core import progress
from explorer.core.errors import Cancelled
from explorer.features.train import budget
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.tokenizer.rebuild import definition_of, from_definition
from explorer.tokenizer.value import Origin, files_of, profile_of

STYLES = ["gpt2", "bart", "llama3", "llama2", "bert", "t5"]
GERMAN = [
    f"Die {who} {does} {number} {what} über die Straße."
    for who in ("Bäckerin", "Lehrerin", "Ärztin", "Gärtnerin")
    for does in ("trägt", "schiebt", "fährt")
    for what in ("Kürbisse", "Brötchen", "Fahrräder")
    for number in range(2, 9)
]


def library(tokenizer):
    return tokenizers.Tokenizer.from_str(files_of(tokenizer)["tokenizer.json"].decode())


def learners(parent=None):
    children = (parent or psutil.Process()).children(recursive=True)
    return [
        c for c in children if c.status() != psutil.STATUS_ZOMBIE and "explorer.features.learner.serving" in c.cmdline()
    ]


def random_words(count):
    chance = random.Random(0)
    return [" ".join("".join(chance.choices("abcdefghij", k=11)) for _ in range(20)) for _ in range(count // 20)]


@pytest.mark.parametrize(
    ("style", "before", "after"),
    [
        ("gpt2", [], []),
        ("bart", ["<s>"], ["</s>"]),
        ("llama3", ["<|begin_of_text|>"], []),
        ("llama2", ["<s>"], []),
        ("bert", ["[CLS]"], ["[SEP]"]),
        ("t5", [], ["</s>"]),
    ],
)
def test_each_style_is_complete(trained, style, before, after):
    tokenizer = trained(style)
    real = library(tokenizer)
    assert (real.get_vocab_size(), tokenizer.notes) == (600, ())
    bare = real.encode("the river", add_special_tokens=False).tokens
    assert real.encode("the river").tokens == before + bare + after
    assert len(bare) < 6
    text = "a ~ quiz" if style in ("bert", "t5") else "Unseen:\t字🙂  <0x41>\n\0"
    assert real.decode(real.encode(text).ids) == text


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_the_same_text_gives_the_same_tokenizer(trained, style, sample_path):
    frame = pd.DataFrame({"Text": sample_path.read_text("utf-8").splitlines()})
    chunks = (frame[at : at + 50] for at in range(0, len(frame), 50))
    assert explorer.train(chunks, style=style, vocab_size=600) == trained(style)


def test_report(trained, sample_path):
    lines = sample_path.read_text("utf-8").splitlines()
    report = trained("gpt2").report
    size, tokens = (
        sum(len(line.encode()) for line in lines),
        sum(map(len, library(trained("gpt2")).encode_batch(lines))),
    )
    assert (report.documents, report.bytes, report.held_out) == (len(lines), size, False)
    assert report.bytes_per_token == size / tokens
    assert 0 < report.peak_memory < report.max_memory
    assert "not held out" in str(report)
    other = explorer.train(sample_path, style="bert", vocab_size=600, held_out=["the 字"]).report
    assert (other.held_out, other.sample.tokens, other.sample.unknown) == (True, 2, 1)


@pytest.mark.slow
@pytest.mark.parametrize("style", ["gpt2", "llama2", "bert", "t5"])
@pytest.mark.parametrize(("asked", "why"), [(5, "alphabet"), (5000, "more text")])
def test_another_size_than_asked_for_is_explained(style, asked, why):
    tokenizer = explorer.train(["a tiny corpus"], style=style, vocab_size=asked)
    real = library(tokenizer)
    assert f"has {real.get_vocab_size()} tokens, not the {asked:,} asked for" in tokenizer.notes[0]
    assert why in tokenizer.notes[0]
    assert real.decode(real.encode("a tiny corpus").ids) == "a tiny corpus"


def test_special_tokens_by_list_and_by_role(sample_path):
    listed = library(explorer.train(sample_path, style="t5", vocab_size=300, special_tokens=["<A>", "</s>"]))
    assert (listed.get_vocab_size(), listed.encode("<A>").ids) == (300, [3, 1])
    roles = {"eos_token": "<END>", "unk_token": "<?>", "mask_token": "<M>"}
    renamed = explorer.train(sample_path, style="t5", vocab_size=300, special_tokens=roles)
    assert renamed.encode("<M>字").ids[::2] == [3, 2]
    assert renamed.encode("").tokens == ["<END>"]
    assert profile_of(renamed).roles == roles | {"pad_token": "<pad>"}


def test_unigram_limits(sample_path):
    text = sample_path.read_text("utf-8")
    tokenizer = explorer.train(sample_path, style="t5", vocab_size=900, min_frequency=20, max_token_length=4)
    pieces = [piece.replace("▁", " ") for piece in library(tokenizer).get_vocab() if len(piece) > 1 and piece[0] != "<"]
    assert max(map(len, pieces)) == 4
    assert min(text.replace("\n", " ").count(piece) for piece in pieces) >= 15


def test_like_keeps_everything_but_the_vocabulary(trained):
    definition = definition_of(trained("llama2").with_token("<NEW>", lstrip=True).with_token("<SEP>", special=True))
    source = from_definition(replace(definition, settings={"chat_template": "{{ bos_token }}hi"}), Origin("source"))
    new = explorer.train(GERMAN, like=source, vocab_size=370)
    assert new.vocab_size == 370
    assert (profile_of(new).stages, profile_of(new).roles) == (profile_of(source).stages, profile_of(source).roles)
    assert profile_of(new).settings["chat_template"] == "{{ bos_token }}hi"
    assert [t | {"id": 0} for t in profile_of(new).added] == [t | {"id": 0} for t in profile_of(source).added]
    assert new.report.moved_ids == {"<NEW>": (600, 3), "<SEP>": (601, 4)}
    assert new.encode("🙂").tokens[-4:] == ["<0xF0>", "<0x9F>", "<0x99>", "<0x82>"]
    assert new.encode("Straße.").tokens == ["<s>", "▁Straße", "."]  # it is in every sentence


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("google-bert/bert-base-cased", "[CLS]", "[SEP]"),
        ("FacebookAI/roberta-base", "<s>", "</s>"),
        ("google-t5/t5-small", "▁Die", "</s>"),
    ],
)
def test_like_a_stock_tokenizer(stock, name, first, last):
    new = explorer.train(GERMAN, like=stock(name), vocab_size=400)
    real = library(new)
    encoding = new.encode(GERMAN[0])
    assert (encoding.ids[0], encoding.ids[-1]) == (real.token_to_id(first), real.token_to_id(last))
    assert encoding.ids == real.encode(GERMAN[0]).ids == new.encode(GERMAN[0], "slow").ids
    assert len(encoding.ids) < len(stock(name).encode(GERMAN[0]).ids)


def test_like_mends_a_sequence_post_processor_and_takes_word_level():
    source = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0, "?": 1, "<b>": 2}, unk_token="?"))
    source.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    template = tokenizers.processors.TemplateProcessing(single="<b> $A", special_tokens=[("<b>", 2)])
    source.post_processor = tokenizers.processors.Sequence([template])
    new = explorer.train(["z y y x x x"], like=source, vocab_size=4)
    assert library(new).get_vocab() == {"?": 0, "<b>": 1, "x": 2, "y": 3}
    assert library(new).encode("x z").ids == [1, 2, 0]


@pytest.mark.slow
@pytest.mark.parametrize("style", ["bart", "llama3", "llama2"])
def test_extend(trained, style):
    old = trained(style).with_token("<NEW>")
    new = explorer.extend(old, GERMAN, new_tokens=40)
    real = library(new)
    assert (library(trained(style)).get_vocab() | {"<NEW>": 600}).items() <= real.get_vocab().items()
    assert sorted(real.get_vocab().values()) == list(range(641))
    for number in range(601, 641):
        assert [token.id for token in real.model.tokenize(real.id_to_token(number))] == [number]
    text = GERMAN[0] + "<NEW>"
    assert new.encode(text).ids == real.encode(text).ids
    assert real.decode(real.encode(GERMAN[0]).ids) == GERMAN[0]
    assert new.report.held_out
    assert new.report.sample.tokens < 0.7 * new.report.before.tokens
    assert "explorer.fit(" in new.notes[0]


@pytest.mark.slow
def test_extend_on_the_same_text_equals_training_further(trained, sample_path):
    further = explorer.extend(trained("gpt2"), sample_path, new_tokens=200, held_out=GERMAN)
    assert library(further).to_str() == library(explorer.train(sample_path, vocab_size=800)).to_str()


@pytest.mark.parametrize("style", ["gpt2", "t5"])
def test_sweep(trained, style, sample_path):
    texts = ["The library by the river stays open in the winter."]
    result = explorer.sweep(sample_path, style=style, sizes=[600, 300], held_out=texts)
    assert result.tokenizer(600) == trained(style)
    tokens = [len(library(result.tokenizer(s)).encode(texts[0], add_special_tokens=False)) for s in (300, 600)]
    assert list(result.to_frame().bytes_per_token) == [len(texts[0]) / count for count in tokens]
    assert list(result.plot().axes[0].lines[0].get_xdata()) == [300, 600]


@pytest.mark.slow
def test_over_budget_it_samples_and_says_so():
    corpus = random_words(200_000)
    first, second = (explorer.train(corpus, vocab_size=300, max_memory="180MB") for _ in range(2))
    assert first == second
    assert first.report.share_kept == pytest.approx(first.report.words / 200_000, rel=0.05)
    assert first.report.share_kept < 0.6
    assert "were sampled" in first.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("label", ["Counting words", "Learning merges", "Fitting"])
def test_cancel_leaves_nothing_running(label):
    def listener(step):
        if step.label.startswith(label):
            assert learners()
            raise Cancelled

    with progress.watched_by(listener), pytest.raises(Cancelled):
        explorer.train(random_words(40_000), style="t5" if label == "Fitting" else "gpt2")
    assert not learners()


def test_a_learner_that_outgrows_the_budget_is_stopped(monkeypatch):
    monkeypatch.setattr(budget, "with_reader", lambda _: 20_000_000)
    with pytest.raises(ExplorerError, match="stopped at"):
        explorer.train(random_words(100_000))
    assert not learners()


def test_a_slow_corpus_can_be_cancelled():
    read = []

    def corpus():
        for number in range(100):
            time.sleep(0.1)
            read.append(number)
            yield "short"

    def listener(step):
        if read:
            raise Cancelled

    with progress.watched_by(listener), pytest.raises(Cancelled):
        explorer.train(corpus())
    assert len(read) < 10


def test_a_killed_learner_is_an_error():
    def corpus():
        learners()[0].kill()
        while True:
            yield "endless text " * 1000

    with pytest.raises(ExplorerError, match="ended early"):
        explorer.train(corpus())


@pytest.mark.slow
def test_the_learner_ends_with_its_parent(tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(random_words(400_000)))
    script = """
import sys, explorer
from explorer.core import progress
with progress.watched_by(lambda step: print(step.label, flush=True)):
    explorer.train(sys.argv[1], style="t5")
"""
    with psutil.Popen([sys.executable, "-c", script, tmp_path / "words.txt"], stdout=subprocess.PIPE) as parent:
        next(line for line in parent.stdout if line.startswith(b"Fitting"))
        (learner,) = learners(parent)
        time.sleep(1.5)  # into SentencePiece's own code
        parent.kill()
    deadline = time.monotonic() + 5
    while learner.is_running() and learner.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
        time.sleep(0.05)
    survived = learner.is_running() and learner.status() != psutil.STATUS_ZOMBIE
    if survived:
        learner.kill()
    assert not survived


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "gpt9"}, "Choose from"),
        ({"style": "bert", "like": "x"}, "not both"),
        ({"vocab_size": 0}, "whole number"),
        ({"vocab_size": "big"}, "whole number"),
        ({"vocab_size": 10**9}, "vocabulary size limit"),
        ({"max_memory": "lots"}, "like '2GB'"),
        ({"max_memory": "10MB"}, "'200MB' or more"),
        ({"special_tokens": [""]}, "special token"),
        ({"special_tokens": {"end": "<e>"}}, "not a role"),
        ({"encoding": "nope"}, "not known"),
    ],
)
def test_bad_settings_are_refused_before_reading(options, message):
    corpus = iter(["text"])
    with pytest.raises(ExplorerError, match=message):
        explorer.train(corpus, **options)
    assert list(corpus) == ["text"]


def test_half_a_character_is_refused():
    with pytest.raises(ExplorerError, match="surrogate"):
        explorer.train(["a \ud83d b"])


def test_amounts_of_memory():
    written = ["2GB", " 1.5 gb", "512MiB", "300M", 10**9, 2e9]
    assert list(map(budget.total, written)) == [2 * 10**9, 1_500_000_000, 2**29, 3 * 10**8, 10**9, 2 * 10**9]


def test_a_missing_column_is_reported_across_processes():
    rows = [{"question": "Where is the ferry?", "answer": "It is in the harbour."}]
    with pytest.raises(ColumnNeeded) as here:
        explorer.train(rows)
    with multiprocessing.get_context("spawn").Pool(1) as pool, pytest.raises(ColumnNeeded) as there:
        pool.apply_async(explorer.train, [rows]).get(timeout=120)
    for error in (pickle.loads(pickle.dumps(here.value)), there.value):
        assert type(error) is ColumnNeeded
        assert (str(error), error.problem) == (str(here.value), here.value.problem)
        assert error.columns == ["question", "answer"]


def test_the_learner_imports_nothing_heavy():
    script = "import sys, explorer.features.learner.serving; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "explorer.features.learner.serving" in imported
    assert not {"explorer.tokenizer", "explorer.engines.pool", "pandas", "matplotlib", "transformers"} & set(imported)


@pytest.mark.slow
@pytest.mark.parametrize("style", ["gpt2", "llama3"])
def test_source_files_teach_indentation_and_a_text_file_does_not(style, tmp_path):
    for name in ("a.py", "a.txt"):
        (tmp_path / name).write_text("if a:\n    b\n\n    c\n" * 5)
    of_code, of_text = (library(explorer.train(tmp_path / name, style=style)).get_vocab() for name in ("a.py", "a.txt"))
    assert {"ĊĠĠĠ", "ĊĊ"} & of_code.keys() and [token for token in of_text if "Ċ" in token] == ["Ċ"]
