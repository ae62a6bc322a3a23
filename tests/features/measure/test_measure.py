import json
import math
import warnings
from collections import Counter
from io import BytesIO

import pytest
import tokenizers
from tokenizers import models, pre_tokenizers, processors

import explorer
from explorer.core import limits, progress
from explorer.core.errors import Cancelled, ExplorerError
from explorer.features.measure.view import measurement_html
from explorer.features.measure.work import parallel_sample
from explorer.tokenizer.value import files_of

STYLES = ["gpt2", "roberta", "llama3", "llama2", "bert", "t5"]
TEXTS = ["the river and the sea", "Two  spaces, one café.", " 雨 🙂 ", "a b c d e f g h i j k l m n o p q."]


def library(tokenizer):
    return tokenizers.Tokenizer.from_str(files_of(tokenizer)["tokenizer.json"].decode())


def by_words(*words):
    """Looks whole words up, so that counts can be worked out on paper."""
    vocabulary = {word: number for number, word in enumerate(["[UNK]", "[END]", *words])}
    made = tokenizers.Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    made.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    made.post_processor = processors.TemplateProcessing("$A [END]", special_tokens=[("[END]", 1)])
    return made


def row(*arguments, **options):
    (only,) = explorer.measure(*arguments, **options).to_frame().to_dict("records")
    return only


@pytest.mark.slow
def test_the_published_renyi_example():
    found = row(by_words("pick", "@@ed", "@@l", "@@les"), ["pick @@ed pick @@l @@ed pick @@les"])
    assert found["renyi_efficiency"] == pytest.approx(0.82651, abs=1e-5)
    assert found["renyi_efficiency_whole"] == pytest.approx(0.82651 * 2 / math.log2(6), abs=1e-5)


def test_metrics_worked_out_on_paper():
    found = row(by_words("a", "bé", "c", "d"), ["a bé a", "a zz", "a  c"])
    expected = {
        "tokens": 7,
        "bytes_per_token": 15 / 7,
        "fertility": 1,
        "unknown_rate": 1 / 7,
        "round_trip_rate": 1 / 3,
        "utilisation": 4 / 6,
        "documents": 3,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("style", STYLES)
def test_counts_are_the_librarys(trained, style, sample_path):
    texts = [*TEXTS, *filter(None, sample_path.read_text("utf-8").split("\n")[:80])]
    peer = library(trained(style))
    rows = [encoding.ids for encoding in peer.encode_batch(texts, add_special_tokens=False)]
    counts = Counter(token for ids in rows for token in ids)
    intact = sum(peer.decode(ids, False) == text for ids, text in zip(rows, texts, strict=True))
    unknown = {"bert": 1, "t5": 2}.get(style)
    found = row(trained(style), iter(texts))
    assert found["tokens"] == counts.total()
    assert found["fertility"] == counts.total() / len(" ".join(texts).split())
    assert found["round_trip_rate"] == intact / len(texts)
    assert found["unknown_rate"] == counts[unknown] / counts.total()
    assert found["utilisation"] == len(counts) / peer.get_vocab_size()


def test_a_row_for_each_pair_from_generators_read_once(trained):
    corpora = {"one": iter(TEXTS), "two": (text * 2 for text in TEXTS)}
    frame = explorer.measure({"a": trained("gpt2"), "b": trained("bert")}, corpora).to_frame()
    assert list(frame.columns[:10]) == [
        *("tokenizer", "corpus", "tokens", "bytes_per_token", "fertility", "unknown_rate"),
        *("round_trip_rate", "utilisation", "renyi_efficiency", "premium"),
    ]
    assert list(frame.tokenizer + frame.corpus) == ["aone", "atwo", "bone", "btwo"]
    assert frame.premium.isna().all()


def test_premium_is_only_for_parallel_text():
    corpora = {"short": ["a", "a"], "long": ["a a", "a a a"], "other": ["a"]}
    result = explorer.measure(by_words("a"), corpora, reference="short")
    assert [each["premium"] for each in result.to_dict()["rows"]] == [1, 2.5, None]
    assert "No premium for other" in repr(result)
    with pytest.raises(ExplorerError, match="short, long, other"):
        explorer.measure(by_words("a"), corpora, reference="English")


def test_a_long_document_is_encoded_whole(trained):
    text = "the river runs to the sea " * 20_000
    found = row(trained("llama2"), [text])
    assert found["tokens"] == len(library(trained("llama2")).encode(text, add_special_tokens=False))
    assert (found["documents"], found["lossless"]) == (1, True)


def test_a_document_over_the_text_limit_still_counts_as_one():
    words = limits.TEXT.value // 100 + 5000
    result = explorer.measure(by_words("a" * 99), [" ".join(["a" * 99] * words), "b"])
    assert result.to_frame().loc[0, ["tokens", "documents"]].tolist() == [words + 1, 2]
    assert "encoded in parts" in repr(result)


def test_truncation_and_padding_in_the_file_do_not_change_counts(tmp_path):
    made = by_words("a")
    made.enable_truncation(3)
    made.enable_padding(length=8)
    made.save(str(tmp_path / "tokenizer.json"))
    assert row(tmp_path, ["a a a a a", "a"])["tokens"] == 6


@pytest.mark.parametrize("kind", ["unknown", "dropped"])
def test_a_tokenizer_that_loses_text_never_wins(trained, kind):
    lossy = by_words("a") if kind == "unknown" else tokenizers.Tokenizer(models.BPE({"a": 0, "b": 1}, []))
    result = explorer.measure({"lossy": lossy, "whole": trained("gpt2")}, {"ja": ["a 今日は雨が降っています"]})
    frame = result.to_frame().set_index("tokenizer")
    assert frame.bytes_per_token["lossy"] > frame.bytes_per_token["whole"]
    assert frame.lossless.to_dict() == {"lossy": False, "whole": True}
    assert "no text lost on ja: whole." in repr(result) and "lossy loses or alters text" in repr(result)
    (axes,) = result.plot().axes
    assert [bar.get_width() for bar in axes.patches] == [frame.bytes_per_token["whole"]]


def test_no_tokens_at_all_is_drawn_too():
    result = explorer.measure(tokenizers.Tokenizer(models.BPE({"a": 0}, [])), ["zzz"])
    assert result.to_frame().tokens[0] == 0
    assert all(
        "loses text" in measurement_html(result, result.plot(kind)) for kind in ("compression", "lengths", "ranks")
    )


def test_the_sample_is_parallel_and_has_no_fertility_without_spaces(trained):
    assert {len(lines) for lines in parallel_sample().values()} == {10}
    frame = explorer.measure(trained("gpt2")).to_frame().set_index("corpus")
    assert frame.premium["English"] == 1 and frame.premium.notna().all()
    assert list(frame.index[frame.fertility.isna()]) == ["Chinese", "Japanese"]


def test_the_length_plot_counts_special_tokens_towards_the_limit():
    result = explorer.measure({"t": by_words("a")}, ["a", "a a", "a a a", "a a a a"])
    (entry,) = result.plot("lengths", limit=3).legends[0].texts
    assert entry.get_text() == "t: 50% cut (2 of 4)"


def test_the_rank_plot_pools_corpora():
    result = explorer.measure(by_words("a", "b", "c"), {"x": ["a b b"], "y": ["c a a a"]})
    assert list(result.plot("ranks").axes[0].lines[0].get_ydata()) == [4, 2, 1]
    assert list(result.plot("ranks", corpus="y").axes[0].lines[0].get_ydata()) == [3, 1]


@pytest.mark.parametrize("kind", ["compression", "lengths", "ranks"])
def test_plots_are_labelled_and_miss_no_glyph(trained, kind):
    names = ["_日本語 $x^$", "हिन्दी 🙂\U00030000\n"]
    result = explorer.measure(dict.fromkeys(names, trained("gpt2")), {"العربية 𓀀": TEXTS})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        figure = result.plot(kind)
        figure.savefig(BytesIO())
    assert figure.axes[0].get_xlabel() and figure.axes[0].get_ylabel()
    assert kind == "compression" or len(figure.legends[0].texts) == 2


def test_names_stay_text(trained):
    result = explorer.measure({"<script>": trained("gpt2")}, {"<img src=x>": TEXTS})
    assert "<script>" not in result._repr_html_() and "<img src=x" not in result._repr_html_()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["rows"][0]["tokenizer"] == "<script>"


@pytest.mark.parametrize(
    ("corpora", "message"),
    [
        ({}, "at least one corpus"),
        ({"good": TEXTS, "bad": []}, "bad: The corpus is empty"),
        (["a\ud800"], "surrogate"),
        ("no such file.txt", "no such file.txt"),
    ],
)
def test_bad_corpora(trained, corpora, message):
    with pytest.raises(ExplorerError, match=message):
        explorer.measure(trained("gpt2"), corpora)


def test_an_endless_corpus_can_be_cancelled(trained):
    def cancel(step):
        if step.done:
            raise Cancelled

    with progress.watched_by(cancel), pytest.raises(Cancelled):
        explorer.measure(trained("gpt2"), iter(lambda: "word " * 1000, None))


def test_a_broken_tokenizer_is_named_and_the_others_are_measured(trained, tmp_path):
    no_unknown = tokenizers.Tokenizer(models.WordLevel({"a": 0}, unk_token="[UNK]"))  # it raises on any other word
    result = explorer.measure({"raises": no_unknown, "good": by_words("a"), "empty": tmp_path}, iter(["a b"]))
    assert result.to_frame()[["tokenizer", "tokens"]].to_numpy().tolist() == [["good", 2]]
    assert set(result.failures) == set(result.to_dict()["failures"]) == {"raises", "empty"}
    assert all("raises gave no answer" in shown for shown in (repr(result), result._repr_html_()))
    with pytest.raises(ExplorerError, match="raises gave no answer"):
        explorer.measure({"raises": no_unknown}, ["a b"])


def test_a_bar_that_is_left_out_has_a_key_and_the_view_draws_words_as_text(trained):
    result = explorer.measure({"lossy": by_words("a"), "whole": trained("gpt2")}, {"ja": ["雨です"], "en": ["a"]})
    assert "with no bar" in result.plot().get_supxlabel()
    one_corpus = measurement_html(result, result.plot(corpus="ja"))
    assert "with no bar" in one_corpus and "<img" not in one_corpus and "<b>en</b>" not in one_corpus
    assert "with no bar" not in measurement_html(result, result.plot(corpus="en"))
    assert "whole: 50% cut (1 of 2)" in measurement_html(result, result.plot("lengths", limit=2))
