"""The check of real trainers, against counts that are taken directly from their batches."""

import random
from itertools import pairwise

import pytest
import torch
from datasets import Dataset
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

import explorer
from tests.chat_models import turns

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHATS = [turns("Is it far? " * (1 + n % 3), "Not very far. " * (1 + n % 7)) for n in range(20)]
CHATS += [turns("By boat?", "Yes.", "When?", "At six. " * n) for n in range(1, 11)]


def make_trainer(kind, config, rows, folder, **options):
    tok = AutoTokenizer.from_pretrained(SMOLLM)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tok), **sizes)).save_pretrained(folder)
    arguments = config(str(folder), use_cpu=True, bf16=False, report_to=[], per_device_train_batch_size=4, **options)
    return kind(str(folder), args=arguments, train_dataset=Dataset.from_list(rows), processing_class=tok)


def read_directly(trainer):
    """Returns each sequence as its ids and whether each is learned, and the number of padding tokens."""
    rows, padding = [], 0
    for batch in trainer.get_train_dataloader():
        learned = batch["labels"] != -100 if "labels" in batch else batch["completion_mask"] == 1
        for at, ids in enumerate(batch["input_ids"].tolist()):
            if "attention_mask" in batch:
                edges = [0, int(batch["attention_mask"][at].sum())]
            else:
                edges = [*(batch["position_ids"][at] == 0).nonzero().flatten().tolist(), len(ids)]
            sequences = [(ids[a:b], learned[at, a:b].tolist()) for a, b in pairwise(edges)]
            rows += [each for each in sequences if set(each[0]) != {2}]
            padding += len(ids) - sum(len(own) for own, _ in sequences if set(own) != {2})
    return rows, padding


def assert_counts_are_the_batches_own(trainer, limit):
    health = explorer.check(trainer.processing_class, batches=trainer)
    rows, padding = read_directly(trainer)
    tally = health.batches
    assert (tally.rows, tally.tokens) == (len(rows), sum(len(ids) for ids, _ in rows))
    assert (tally.learned, tally.padding) == (sum(sum(mask) for _, mask in rows), padding)
    texts = [trainer.processing_class.decode(ids) for ids, _ in rows]
    has_ended = [
        text.rstrip().endswith("<|im_end|>") and text.rpartition("<|im_start|>")[2].startswith("assistant")
        for text in texts
    ]
    expected = {
        "answer-truncated": has_ended.count(False),
        "nothing-to-learn": sum(not any(mask) for _, mask in rows),
        "stop-token-not-learned": sum(any(mask) and (2, True) not in zip(ids, mask, strict=True) for ids, mask in rows),
    }
    counts = {each.code: each.count for each in health.findings if each.count}
    assert counts == {code: count for code, count in expected.items() if count}
    assert bool(counts) == (limit < 100) != health.ok


@pytest.mark.parametrize("packing", [False, True])
@pytest.mark.parametrize("limit", [56, 512])
@pytest.mark.parametrize("assistant_only", [False, True])
def test_sft(tmp_path, assistant_only, limit, packing):
    rows = [{"messages": each} for each in CHATS]
    options = {"assistant_only_loss": assistant_only, "max_length": limit, "packing": packing}
    assert_counts_are_the_batches_own(make_trainer(SFTTrainer, SFTConfig, rows, tmp_path, **options), limit)


@pytest.mark.parametrize("limit", [56, 512])
def test_sft_of_completions(tmp_path, limit):
    rows = [{"prompt": each[:-1], "completion": each[-1:]} for each in CHATS]
    assert_counts_are_the_batches_own(make_trainer(SFTTrainer, SFTConfig, rows, tmp_path, max_length=limit), limit)


@pytest.mark.parametrize("limit", [56, 512])
def test_dpo(tmp_path, limit):
    rows = [{"prompt": each[:-1], "chosen": each[-1:], "rejected": turns("", "No.")[1:]} for each in CHATS]
    trainer = make_trainer(DPOTrainer, DPOConfig, rows, tmp_path, max_length=limit)
    assert_counts_are_the_batches_own(trainer, limit)
    of_trainer, of_rows = (
        explorer.check(SMOLLM, max_length=limit, batches=each) for each in (trainer, trainer.train_dataset)
    )
    assert [(each.code, each.count) for each in of_rows.findings] == [
        (each.code, each.count) for each in of_trainer.findings
    ]


def test_wrapped_packing_may_end_anywhere(tmp_path):
    options = {"packing": True, "packing_strategy": "wrapped", "max_length": 64}
    trainer = make_trainer(SFTTrainer, SFTConfig, [{"messages": each} for each in CHATS], tmp_path, **options)
    for batches in (trainer, trainer.train_dataset):
        assert not [each for each in explorer.check(SMOLLM, batches=batches).findings if each.count]


def test_texts_are_joined_as_sft_joins_them(tmp_path):
    rows = [{"prompt": "Is it far?", "completion": " Not very far." * n} for n in range(1, 9)]
    prepared = make_trainer(SFTTrainer, SFTConfig, rows, tmp_path, max_length=None).train_dataset
    [cut] = [each for each in explorer.check(SMOLLM, rows, 20).findings if each.code == "answer-truncated"]
    too_long = [row for row in prepared if len(row["input_ids"]) > 20]
    assert (cut.count, cut.example.ids) == (len(too_long), too_long[0]["input_ids"])
    assert cut.example.mask == [int(each != -100) for each in too_long[0]["labels"]]


def test_the_trainer_and_the_random_states_stay_as_they_were(tmp_path):
    trainer = make_trainer(SFTTrainer, SFTConfig, [{"messages": each} for each in CHATS], tmp_path)
    loader = torch.utils.data.DataLoader(
        trainer.train_dataset, 4, shuffle=True, collate_fn=trainer.data_collator, generator=torch.Generator()
    )

    def describe():
        states = (torch.get_rng_state().tolist(), loader.generator.get_state().tolist(), random.getstate())
        return repr(vars(trainer)), repr(vars(trainer.accelerator)), states

    before = describe()
    assert explorer.check(SMOLLM, batches=trainer).batches.rows == explorer.check(SMOLLM, batches=loader).batches.rows
    assert describe() == before
