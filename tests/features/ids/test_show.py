import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream
from transformers import AutoTokenizer, DataCollatorForLanguageModeling, DataCollatorWithFlattening

import explorer
from explorer.tokenizer.value import files_of

STYLES = ["gpt2", "llama2", "llama3", "bert", "t5"]
TEXTS = st.lists(st.sampled_from(["the river", " ", "\n", "é", "日本", "🙂", "ferry", "</s>"]), min_size=1, max_size=8)


def library(tokenizer, **options):
    return AutoTokenizer.from_pretrained(files_of(tokenizer).folder(), **options)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("skip", [False, True])
def test_decode_is_the_librarys(trained, style, skip):
    real = library(trained(style))
    ids = real.encode(" The river , é 🙂\n")
    assert trained(style).decode(ids, skip_special_tokens=skip) == real.decode(ids, skip_special_tokens=skip)


@pytest.mark.parametrize("engine", ["4.33-slow", "4.57-fast", "file", "sentencepiece"])
def test_each_engine_decodes_its_own_ids_as_it_does_in_an_encoding(stock, engine):
    tokenizer = stock("google-t5/t5-small")
    encoding = tokenizer.encode("The river , again", engine)
    assert tokenizer.decode(encoding.ids, engine) == encoding.decoded


@pytest.mark.parametrize("wrong", [-100, -1, 10**6, 2**40])
def test_decode_refuses_an_id_that_the_library_would_skip(trained, wrong):
    with pytest.raises(explorer.ExplorerError, match=str(wrong)[:4]):
        trained("gpt2").decode([5, wrong])


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=40)
@given(parts=TEXTS)
def test_the_stream_is_that_of_the_librarys_decode_stream(trained, style, parts):
    backend = Tokenizer.from_buffer(files_of(trained(style))["tokenizer.json"])
    ids = backend.encode("a" + "".join(parts)).ids
    stream = DecodeStream(skip_special_tokens=False)
    row = explorer.show(trained(style), ids)
    assert row.stream == [stream.step(backend, each) or "" for each in ids]
    assert row.id_by_id == [backend.decode([each], skip_special_tokens=False) for each in ids]
    assert "".join(row.stream) == row.text == backend.decode(ids, skip_special_tokens=False)


class Tensor:
    """What is used of PyTorch's and TensorFlow's."""

    def __init__(self, values):
        self.tolist = lambda: values


@pytest.mark.parametrize(
    "ids",
    [
        (5, 60, 7),
        [[5, 60, 7]],
        np.array([5, 60, 7], dtype=np.uint16),
        list(np.array([5, 60, 7])),
        pd.Series([5, 60, 7]),
        Tensor([[5, 60, 7]]),
        iter([5, 60, 7]),
        {"input_ids": np.array([[5, 60, 7]]), "attention_mask": np.array([[1, 1, 1]])},
        "5 60 7",
        "5\n60\r\n7\n",
        str(np.array([[5, 60, 7]])),
        repr(np.array([5, 60, 7], dtype=np.int32)),
        repr(list(np.array([5, 60, 7]))),
        "tensor([[ 5, 60,\n          7]], device='cuda:0', dtype=torch.int32)",
        "Out[12]: [tensor(5), tensor(60), tensor(7)]",
        "<tf.Tensor: shape=(1, 3), dtype=int32, numpy=array([[ 5, 60,  7]], dtype=int32)>",
        "{'input_ids': [5, 60, 7], 'token_type_ids': [0, 0, 0], 'attention_mask': [1, 1, 1]}",
    ],
    ids=lambda ids: type(ids).__name__,
)
def test_a_row_as_people_hold_it(trained, ids):
    assert explorer.show(trained("gpt2"), ids).ids == [5, 60, 7]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ids", "labels", "words"),
    [
        (repr(np.arange(5000)), None, "leaves some"),
        ("[1, 2, 3", None, "closing bracket"),
        ([1.5], None, "whole numbers"),
        ("[1.5]", None, "whole numbers"),
        ([True], None, "whole numbers"),
        ("the river", None, "whole numbers"),
        ([1, 2], [1], "one for each"),
        ([], None, "no ids"),
        (None, None, "not NoneType"),
        (range(10**7), None, "limit"),
    ],
    ids=range(10),
)
def test_what_is_no_row_is_refused_with_its_cause(trained, ids, labels, words):
    with pytest.raises(explorer.ExplorerError, match=words):
        explorer.show(trained("gpt2"), ids, labels)


def collated(real, side):
    real.padding_side = side
    rows = [real(text + real.eos_token) for text in ("the river", "the river runs to the sea")]
    batch = DataCollatorForLanguageModeling(real, mlm=False, return_tensors="np")(rows)
    return {name: values[0] for name, values in batch.items()}


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("pad", ["<|endoftext|>", "<pad>"])
def test_a_collator_masks_the_end_token_only_if_it_pads_with_it(trained, side, pad):
    tokenizer = trained("gpt2").with_options(pad_token=pad)
    given = collated(library(trained("gpt2"), pad_token=pad), side)
    for row in (explorer.show(tokenizer, given), explorer.show(tokenizer, given["input_ids"], given["labels"])):
        assert row.is_padding == [not each for each in given["attention_mask"]]
        assert ["EOS" in warning for warning in row.warnings] == ([True] if pad == "<|endoftext|>" else [])


def test_the_end_of_a_users_turn_may_be_masked(trained):
    assert not explorer.show(trained("gpt2"), [50, 0, 60, 0], [-100, -100, 60, 0]).warnings


@pytest.mark.parametrize(
    ("ids", "labels", "words"),
    [
        ([50, 99999, 60], None, "outside the vocabulary"),
        ([50, 60], [50, 99999], "outside the vocabulary"),
        ([-100, 60], None, "masked label"),
        ([50, 60], [-100, -100], "nothing is learned"),
        ([50, 60, 70], [60, 70, -100], "next id"),
        ([50, 60, 2, 2, 2], [50, 60, 2, 2, 2], "2 padding tokens"),
        ([50, 2, 60, 70], [-100, -100, 60, 70], "No EOS token follows"),
        ([1, 1, 60], None, "Doubled BOS"),
    ],
)
def test_warnings(trained, ids, labels, words):
    row = explorer.show(trained("llama2"), ids, labels)
    assert words in row.warnings[0] and words in row._repr_html_()
    assert len(row.stream) == len(row.to_frame()) == len(ids)


def test_the_snippet_shows_the_same_row(trained, capsys):
    row = explorer.show(explorer.load(files_of(trained("gpt2")).folder()), [50, 0, 0], [50, -100, -100])
    exec(row.snippet, {})
    assert capsys.readouterr().out.strip() == str(row)


@pytest.mark.parametrize(
    "as_given", [dict, str, lambda batch: [{name: own[at] for name, own in batch.items()} for at in (0, 1)]]
)
def test_a_whole_batch(trained, as_given):
    real = library(trained("gpt2"), pad_token="<|endoftext|>")
    rows = [real("the river"), real("the river runs to the sea<|endoftext|>")]
    batch = dict(DataCollatorForLanguageModeling(real, mlm=False, return_tensors="np")(rows))
    shown = explorer.show(trained("gpt2").with_options(pad_token="<|endoftext|>"), as_given(batch))
    assert [row.ids for row in shown.rows] == batch["input_ids"].tolist()
    assert [row.is_padding for row in shown.rows] == (batch["attention_mask"] == 0).tolist()
    [warning] = shown.warnings
    assert (
        warning.startswith("Row 2") and "masked" in warning and "Row 2" in str(shown) and "Row 2" in shown._repr_html_()
    )


def test_a_packed_row_is_shown_as_its_sequences(trained):
    rows = [{"input_ids": [50, 60, 0]}, {"input_ids": [70, 0]}]
    shown = explorer.show(trained("gpt2"), DataCollatorWithFlattening(return_tensors="np")(rows))
    assert [row.ids for row in shown.rows] == [row["input_ids"] for row in rows] and not shown.warnings


def test_a_loss_mask_stands_for_labels(trained):
    row = explorer.show(trained("gpt2"), {"input_ids": [50, 60, 0], "assistant_masks": [0, 1, 1]})
    assert row.labels == [-100, 60, 0]


def test_all_of_a_run_after_a_finished_turn_is_padding(stock):
    row = explorer.show(stock("HuggingFaceTB/SmolLM2-135M-Instruct"), [15420, 30, 2, 198, 2, 2, 2])
    assert row.is_padding == [False] * 4 + [True] * 3


@pytest.mark.parametrize("style", ["bert", "roberta"])
def test_classes_stand_under_their_words(trained, style):
    real = library(trained(style))
    encoded = real(["Quixotic", "river"], is_split_into_words=True)
    words = encoded.word_ids()
    labels = [-100 if word is None or word == words[at - 1] else 3 + word for at, word in enumerate(words)]
    for ids in (encoded, encoded["input_ids"]):
        row = explorer.show(trained(style), ids, labels)
        assert [(len(pieces), name) for pieces, name in row.words if name] == [
            (words.count(0), "3"),
            (words.count(1), "4"),
        ]
        assert not row.warnings


def test_a_word_with_no_token_is_pointed_out(trained):
    words = ["the", "\u200b", "river"]
    encoded = library(trained("bert"))(words, is_split_into_words=True)
    assert 1 not in encoded.word_ids()
    for result in (explorer.show(trained("bert"), encoded), explorer.compare(trained("bert"), words, ["fast", "file"])):
        assert "word 1" in result.warnings[0]
