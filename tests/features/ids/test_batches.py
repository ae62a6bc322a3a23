"""Rows are made by the library, and their faults are planted and counted one row at a time."""

import json

import datasets
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer, DataCollatorForSeq2Seq, DataCollatorWithFlattening

import explorer
from explorer.features.ids import tally_batches
from explorer.sources.batches import open_feed
from explorer.tokenizer.value import files_of
from tests.chat_models import FAMILIES, TOOLS, WITH_A_CALL, in_transformers, saved, turns

pytestmark = pytest.mark.usefixtures("fake_client")
CHATS = [turns("Is it far?", "Not very."), turns("By boat?", "Yes, by the ferry.", "When?", "At six."), WITH_A_CALL]


@pytest.fixture(scope="module", params=["smollm", "qwen", "phi", "llama", "r1"])
def model(request, trained, tmp_path_factory):
    library = in_transformers(FAMILIES[request.param], trained)
    return library, explorer.load(saved(library, tmp_path_factory.mktemp("model")))


def prepare(library, messages):
    tools = TOOLS if messages is WITH_A_CALL else None
    made = library.apply_chat_template(messages, tools, return_assistant_tokens_mask=True)
    labels = [
        each if is_learned else -100
        for each, is_learned in zip(made["input_ids"], made["assistant_masks"], strict=True)
    ]
    return {"input_ids": made["input_ids"], "labels": labels}


def count(tokenizer, batches, max_length=None):
    tally = tally_batches(tokenizer, open_feed(batches), max_length)
    return tally, {finding.code: finding.count for finding in tally.findings}


def pad(library, rows, side):
    library.padding_side = side
    return dict(DataCollatorForSeq2Seq(library, return_tensors="np")(rows))


def pack(rows):
    joined = {key: [each for row in rows for each in row[key]] for key in rows[0]}
    return joined | {"seq_lengths": [len(row["input_ids"]) for row in rows]}


def number_sequences(rows):
    mask = [number for number, row in enumerate(rows, 1) for _ in row["input_ids"]]
    return {"input_ids": pack(rows)["input_ids"], "labels": pack(rows)["labels"], "attention_mask": mask}


def flatten(rows, key):
    batch = DataCollatorWithFlattening(return_tensors="np", return_flash_attn_kwargs=True, return_seq_idx=True)(rows)
    return {name: batch[name] for name in ("input_ids", "labels", key)}


def as_masks(row):
    return {"input_ids": row["input_ids"], "assistant_masks": [int(each != -100) for each in row["labels"]]}


HOLDERS = {
    "rows": lambda library, rows: iter(rows),
    "lists of rows": lambda library, rows: [rows[:2], rows[2:]],
    "a data set": lambda library, rows: datasets.Dataset.from_list(rows),
    "splits": lambda library, rows: datasets.DatasetDict(train=datasets.Dataset.from_list(rows).with_format("numpy")),
    "a stream": lambda library, rows: datasets.Dataset.from_list(rows).to_iterable_dataset(),
    "masks": lambda library, rows: list(map(as_masks, rows)),
    "padded right": lambda library, rows: [pad(library, rows, "right")],
    "padded left": lambda library, rows: pad(library, rows, "left"),
    "padded with no mask": lambda library, rows: pad(library, rows, "left") | {"attention_mask": None},
    "seq_lengths": lambda library, rows: [pack(rows[:2]), pack(rows[2:])],
    "a numbered mask": lambda library, rows: [number_sequences(rows)],
    "position_ids": lambda library, rows: [flatten(rows, "position_ids")],
    "seq_idx": lambda library, rows: [flatten(rows, "seq_idx")],
    "cu_seq_lens": lambda library, rows: [flatten(rows, "cu_seq_lens_q")],
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_sound_rows_have_their_figures_and_no_finding(model, holder):
    library, tokenizer = model
    rows = [prepare(library, each) for each in CHATS]
    lengths = [len(row["input_ids"]) for row in rows]
    tally, counts = count(tokenizer, HOLDERS[holder](library, rows))
    assert not counts
    assert (tally.rows, tally.tokens, sorted(tally.lengths.elements())) == (3, sum(lengths), sorted(lengths))
    assert tally.learned == sum(each != -100 for row in rows for each in row["labels"])
    assert tally.padding == (3 * max(lengths) - sum(lengths) if holder.startswith("padded") else 0)


def plant(library, row, fault):
    ids, labels, end = row["input_ids"], row["labels"], library.eos_token_id
    last = max(at for at, each in enumerate(labels) if each == end)
    question = ids.index(library.encode("a?", add_special_tokens=False)[-1])
    ids, labels = {
        None: (ids, labels),
        "nothing-to-learn": (ids, [-100] * len(ids)),
        "stop-token-not-learned": (ids, [-100 if each == end else each for each in labels]),
        "answer-truncated": (ids[:last], labels[:last]),
        "learns-other-roles": (ids, [*labels[:question], ids[question], *labels[question + 1 :]]),
        "padding-learned": ([*ids, library.pad_token_id], [*labels, library.pad_token_id]),
        "double-bos": ([library.bos_token_id] * 2 + ids, [-100, -100, *labels]),
        "ids-outside-vocabulary": ([*ids[:question], len(library), *ids[question + 1 :]], labels),
    }[fault]
    return {"input_ids": ids, "labels": labels}


FAULTS = ["nothing-to-learn", "stop-token-not-learned", "answer-truncated", "learns-other-roles"]
FAULTS += ["padding-learned", "double-bos", "ids-outside-vocabulary"]


@settings(max_examples=15)
@given(
    faults=st.lists(st.sampled_from([None, *FAULTS]), max_size=12),
    holder=st.sampled_from(["rows", "padded left", "seq_lengths"]),
)
def test_planted_faults_are_counted(model, faults, holder):
    library, tokenizer = model
    rows = [prepare(library, each) for each in CHATS]
    rows += [plant(library, rows[1], fault) for fault in faults]
    _, counts = count(tokenizer, HOLDERS[holder](library, rows))
    assert counts == {fault: faults.count(fault) for fault in faults if fault}


def test_learning_every_token_is_a_choice_unless_few_rows_make_it(model):
    library, tokenizer = model
    masked = [prepare(library, each) for each in CHATS]
    whole = [row | {"labels": row["input_ids"]} for row in masked]
    tally, counts = count(tokenizer, whole)
    assert not counts and tally.learns_everything and tally.learned_share == 1
    assert not count(tokenizer, [row["input_ids"] for row in masked])[1]
    assert count(tokenizer, [*masked, whole[0]])[1] == {"learns-other-roles": 1}


def test_a_limit_cuts_rows_that_no_trainer_has_cut(model):
    library, tokenizer = model
    row = prepare(library, CHATS[1])
    for limit in range(8, len(row["input_ids"]) + 1):
        is_lost = any(each != -100 for each in row["labels"][limit:])
        assert count(tokenizer, [row], limit)[1].get("answer-truncated", 0) == is_lost, limit


def test_rows_that_are_cut_from_one_long_text_may_end_anywhere(model):
    library, tokenizer = model
    whole = pack([prepare(library, each) for each in CHATS * 4])["input_ids"]
    tally, counts = count(tokenizer, [whole[at : at + 37] for at in range(0, len(whole), 37)])
    assert tally.is_stream and not counts


def test_a_preference_pair_is_two_rows(trained):
    pair = {"prompt_ids": [50, 60], "chosen_ids": [70, 0], "rejected_ids": [80]}
    tally, counts = count(trained("gpt2"), datasets.Dataset.from_list([pair]))
    assert (tally.rows, tally.learned, counts) == (2, 3, {"stop-token-not-learned": 1})
    assert tally.findings[0].where == "the rejected answer of row 1"


def test_an_encoder_decoder_learns_its_labels(stock):
    library = AutoTokenizer.from_pretrained(files_of(stock("google-t5/t5-small")).folder())
    sound = library(["Go up.", "Go down the river."], text_target=["Up.", "Down the long river."], padding=True)
    padding = sum(row.count(library.pad_token_id) for row in sound["labels"])
    assert padding and count(stock("google-t5/t5-small"), [sound])[1] == {"padding-learned": 1}
    sound["labels"] = [[each or -100 for each in row] for row in sound["labels"]]
    assert not count(stock("google-t5/t5-small"), [sound])[1]


@pytest.mark.slow
def test_a_saved_data_set_in_the_whole_check(trained, tmp_path):
    library = in_transformers(FAMILIES["smollm"], trained)
    library.pad_token = library.eos_token
    folder, rows = saved(library, tmp_path / "model"), [prepare(library, each) for each in CHATS]
    assert "padding-is-eos" not in [each.code for each in explorer.check(folder, batches=rows).findings]
    rows.append(plant(library, rows[1], "stop-token-not-learned"))
    datasets.Dataset.from_list(rows).save_to_disk(tmp_path / "saved")
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for given_as in ({"batches": tmp_path / "saved"}, {"chats": tmp_path / "rows.jsonl"}):
        health = explorer.check(folder, **given_as)
        worst = health.findings[0]
        assert not health.ok and (worst.code, worst.count) == ("stop-token-not-learned", 1)
        assert worst.example.labels == rows[3]["labels"] and " 4 " in worst.where
        assert "padding-is-eos" in [each.code for each in health.findings]
    assert str(health).startswith("✗ 4 rows") and "<img" in health._repr_html_() and json.dumps(health.to_dict())


@pytest.mark.parametrize(
    ("batches", "words"),
    [
        ([], "no row"),
        (7, "cannot be int"),
        ([{"text": "Hi"}], "no `input_ids`"),
        ([{"input_ids": [1, 2], "labels": [1]}], "row 1.*one for each"),
        ([{"input_ids": [1.5]}], "whole numbers"),
        ([{"input_ids": ["a"]}], "whole numbers"),
        ([(np.ones((2, 3), int), np.ones((2, 3), int))], "which is which"),
    ],
)
def test_what_is_no_batch_is_refused(trained, batches, words):
    with pytest.raises(explorer.ExplorerError, match=words):
        count(trained("gpt2"), batches)
