"""The embedding map's snippet on pretrained models. The oracle is what each model gave before."""

import pytest
import torch
from transformers import (
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)

import explorer
from explorer.features.embeddings.map_file import stored_map
from explorer.features.embeddings.snippet import checksum_of
from explorer.tokenizer.value import files_of
from tests.adapting import ENGLISH, SCRIPTS, exported, made_up_language
from tests.pytorch.fitting import fit, logits, refused, reloaded, run_the_card

GPT2, PYTHIA, FLAN = "distilbert/distilgpt2", "EleutherAI/pythia-70m", "google/flan-t5-small"
SMOLLM, BERT, WHISPER = "HuggingFaceTB/SmolLM2-135M-Instruct", "google-bert/bert-base-cased", "openai/whisper-tiny"


def is_tied(model):
    return model.get_input_embeddings().weight is model.get_output_embeddings().weight


def answer(model, tokenizer, prompt, **options):
    made = model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=20, **options)
    return tokenizer.decode(made[0])


@pytest.mark.parametrize(
    ("name", "kind", "tied"),
    [(PYTHIA, AutoModelForCausalLM, False), (BERT, AutoModelForMaskedLM, True)],
    ids=["spare rows", "an output bias"],
)
def test_a_pruned_model_gives_the_same_logits(name, kind, tied, stock, tmp_path):
    smaller = explorer.prune(stock(name), ENGLISH[:9])
    model = kind.from_pretrained(name, dtype=torch.float32)
    old, new = AutoTokenizer.from_pretrained(name), exported(smaller)
    kept = old.convert_tokens_to_ids(new.convert_ids_to_tokens(list(range(len(new)))))
    before = logits(model, old.encode(ENGLISH[0]))[..., kept]
    fit(model, explorer.embedding_map(stock(name), smaller))
    for each in (model, reloaded(model, tmp_path)):
        torch.testing.assert_close(logits(each, new.encode(ENGLISH[0])), before)
        assert is_tied(each) == tied


def test_a_models_folder_takes_a_retrained_tokenizer_only_once_the_model_is_fitted(stock, tmp_path):
    model, old = AutoModelForCausalLM.from_pretrained(GPT2), stock(GPT2)
    new = explorer.train(ENGLISH, like=old, vocab_size=600)
    model.save_pretrained(tmp_path)
    explorer.export(old, tmp_path, engines=[])
    with pytest.raises(explorer.ExplorerError, match="does not fit"):
        explorer.export(new, tmp_path, overwrite=True, engines=[])
    found = explorer.embedding_map(old, new)
    fit(model, found)
    model.save_pretrained(tmp_path)
    explorer.export(new, tmp_path, overwrite=True, engines=[])
    assert model.config.embedding_map_checksum == checksum_of(stored_map(files_of(explorer.load(tmp_path))).rows)
    assert explorer.check(tmp_path).ok


@pytest.mark.parametrize("how", ["add", "prune"])
def test_flan_t5_keeps_its_own_output_table_and_translates(how, stock, tmp_path):
    model, prompt = AutoModelForSeq2SeqLM.from_pretrained(FLAN), "translate English to German: The house is small."
    before = answer(model, AutoTokenizer.from_pretrained(FLAN), prompt)
    assert "Das Haus" in before
    new = stock(FLAN).with_token("<note>") if how == "add" else explorer.prune(stock(FLAN), [prompt, before])
    fit(model, explorer.embedding_map(stock(FLAN), new))
    tokenizer = exported(new)
    for each in (model, reloaded(model, tmp_path)):
        assert answer(each, tokenizer, prompt) == before
        assert not is_tied(each)


def test_a_chat_model_fitted_by_its_card_gives_the_same_answer(stock, tmp_path):
    model, old = (
        AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32),
        AutoTokenizer.from_pretrained(SMOLLM),
    )
    chat = [{"role": "user", "content": "What is the capital of France?"}]
    prompt = old.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
    before = answer(model, old, prompt)
    assert before.endswith("Paris.<|im_end|>")
    run_the_card(model, explorer.prune(stock(SMOLLM), [before]), tmp_path)
    model = reloaded(model, tmp_path)
    assert answer(model, AutoTokenizer.from_pretrained(tmp_path), prompt) == before
    assert is_tied(model)


def test_banned_and_favoured_words_stay_so(stock, tmp_path):
    model, old, prompt = AutoModelForCausalLM.from_pretrained(GPT2), AutoTokenizer.from_pretrained(GPT2), "The ferry"
    answers = [answer(model, old, prompt)]
    for name in ("bad_words_ids", "suppress_tokens", "sequence_bias"):
        said = old.encode(answers[-1])[2:]
        values = {
            "bad_words_ids": [said[1:3], old.encode(" Zanzibar")],
            "suppress_tokens": [said[0], *old.encode(" giraffe")],
            "sequence_bias": [[[said[2], *old.encode(" harbour")], 50.0], [old.encode(" pelican"), -1.0]],
        }
        setattr(model.generation_config, name, values[name])
        answers.append(answer(model, old, prompt))
    assert len(set(answers)) == 4
    smaller = explorer.prune(stock(GPT2), answers)
    fit(model, explorer.embedding_map(stock(GPT2), smaller))
    model, new = reloaded(model, tmp_path), exported(smaller)
    assert answer(model, new, prompt) == answers[-1]
    assert model.config.eos_token_id == model.generation_config.eos_token_id == new.eos_token_id


def test_whisper_still_picks_its_language_task_and_times(stock, tmp_path):
    model, old = WhisperForConditionalGeneration.from_pretrained(WHISPER), AutoTokenizer.from_pretrained(WHISPER)
    tone = torch.sin(torch.arange(32_000) / 5).numpy()
    sound = WhisperFeatureExtractor.from_pretrained(WHISPER)(tone, sampling_rate=16_000, return_tensors="pt")

    def heard(model, tokenizer):
        ways = [{}, {"language": "german", "task": "translate"}, {"language": "french", "return_timestamps": True}]
        made = [model.generate(**sound, **way, max_new_tokens=6, force_unique_generate_call=True) for way in ways]
        return [tokenizer.convert_ids_to_tokens(each[0].tolist()) for each in made]

    before, forced = heard(model, old), model.config.forced_decoder_ids
    assert {"<|de|>", "<|translate|>"} <= set(before[1]) and "<|0.00|>" in before[2]
    with refused(model, "no_timestamps_token_id"):  # a token after the times would be read as one
        fit(model, explorer.embedding_map(stock(WHISPER), stock(WHISPER).with_token("<note>")))

    texts = [old.decode(old.convert_tokens_to_ids(each), skip_special_tokens=True) for each in before]
    smaller = explorer.prune(stock(WHISPER), texts)
    fit(model, explorer.embedding_map(stock(WHISPER), smaller))
    new = exported(smaller)
    assert heard(model, new) == heard(reloaded(model, tmp_path), new) == before
    assert [(at, new.convert_ids_to_tokens(each)) for at, each in model.config.forced_decoder_ids] == [
        (at, old.convert_ids_to_tokens(each)) for at, each in forced
    ]


def test_new_rows_start_from_their_pieces_and_are_not_reset_after_training(stock, tmp_path):
    """The new tokens fill Pythia's 27 spare rows, so the model is as large as before."""
    greek = made_up_language(SCRIPTS["Greek"], seed=1)
    larger = explorer.extend(stock(PYTHIA), greek, new_tokens=27)
    model = AutoModelForCausalLM.from_pretrained(PYTHIA, dtype=torch.float32)
    found = explorer.embedding_map(stock(PYTHIA), larger)
    before = model.get_input_embeddings().weight.detach()
    fit(model, found)
    started = model.get_input_embeddings().weight[-27:].detach().clone()
    for row, ids in zip(started, found.rows[-27:], strict=True):
        assert ids[int((before[ids] - row).norm(dim=1).argmin())] == ids[-1]

    ids = torch.tensor([larger.encode(greek[0]).ids])
    model(ids, labels=ids).loss.backward()
    torch.optim.SGD(model.parameters(), lr=0.01).step()
    assert not torch.equal(model.get_input_embeddings().weight[-27:], started)
    for each in (model, reloaded(model, tmp_path)):
        with refused(each, "fitted already"):
            fit(each, found)
    assert model.config.vocab_size == len(before)
    with refused(model, "fitted already"):
        fit(model, explorer.embedding_map(stock(PYTHIA), stock(PYTHIA).with_token("<note>")))


def test_another_tokenizers_model_of_nearly_that_size_is_refused(stock, tmp_path):
    model, new = AutoModelForCausalLM.from_pretrained(PYTHIA), stock(GPT2).with_token("<note>")
    with refused(model, "another tokenizer"):
        fit(model, explorer.embedding_map(stock(GPT2), new))
    with refused(model, "another tokenizer"):
        run_the_card(model, new, tmp_path)
