"""`fit` on pretrained models, which then run in plain transformers. The oracle is what each gave before."""

import sys

import pytest
import torch
import transformers
from transformers import AutoTokenizer, WhisperFeatureExtractor, WhisperForConditionalGeneration

import explorer
from explorer.features.export import draft
from explorer.tokenizer.value import files_of
from tests.adapting import ENGLISH, SCRIPTS, made_up_language
from tests.pytorch.fitting import fit, logits

PYTHIA, WHISPER = "EleutherAI/pythia-70m", "openai/whisper-tiny"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(autouse=True)
def quick_proof(monkeypatch):
    chosen = draft.chosen_engines(["fast"])
    monkeypatch.setattr(draft, "chosen_engines", lambda _: chosen)


def load_whole(kind, folder):
    model, loading = getattr(transformers, kind).from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    assert not loading["missing_keys"] and not loading["mismatched_keys"]
    return model


def assert_kept_logits_are_equal(kind, source, folder):
    old, new = AutoTokenizer.from_pretrained(source), AutoTokenizer.from_pretrained(folder)
    kept = old.convert_tokens_to_ids(new.convert_ids_to_tokens(list(range(len(new)))))
    assert len(kept) < len(old)
    before = logits(load_whole(kind, source), old.encode(ENGLISH[0]))[..., kept]
    torch.testing.assert_close(logits(load_whole(kind, folder), new.encode(ENGLISH[0])), before, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (SMOLLM, "AutoModelForCausalLM"),
        (PYTHIA, "AutoModelForCausalLM"),
        ("google/flan-t5-small", "AutoModelForSeq2SeqLM"),
        ("google-bert/bert-base-cased", "AutoModelForMaskedLM"),
    ],
)
def test_a_pruned_model_gives_the_same_logits(name, kind, stock, tmp_path):
    explorer.fit(name, explorer.prune(stock(name), ENGLISH[:9]), tmp_path / "out")
    assert_kept_logits_are_equal(kind, name, tmp_path / "out")


def test_a_sharded_gemma_4_with_a_nested_config(trained, tmp_path):
    tokenizer, source = trained("llama3").with_token("<image>", special=True), tmp_path / "model"
    text = {"vocab_size": 608, "vocab_size_per_layer_input": 608, "hidden_size": 16, "intermediate_size": 16}
    text |= {"num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 8}
    text |= {"hidden_size_per_layer_input": 4, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
    config = transformers.Gemma4Config(text_config=text, vision_config=None, audio_config=None, image_token_id=600)
    transformers.Gemma4ForConditionalGeneration(config).save_pretrained(source, max_shard_size="30KB")
    explorer.export(tokenizer, source, engines=[])
    assert len(list(source.glob("*.safetensors"))) > 1 and files_of(explorer.load(source)).json("config.json")
    smaller = explorer.prune(source, ENGLISH[:1])
    explorer.fit(source, smaller, tmp_path / "out")
    assert_kept_logits_are_equal("Gemma4ForConditionalGeneration", source, tmp_path / "out")
    assert [transformers.AutoConfig.from_pretrained(tmp_path / "out").image_token_id] == smaller.encode("<image>").ids[
        1:
    ]


def test_whisper_still_picks_its_language(stock, tmp_path):
    tone = torch.sin(torch.arange(32_000) / 5).numpy()

    def hear(folder):
        model, tokenizer = (
            WhisperForConditionalGeneration.from_pretrained(folder),
            AutoTokenizer.from_pretrained(folder),
        )
        sound = WhisperFeatureExtractor.from_pretrained(folder)(tone, sampling_rate=16_000, return_tensors="pt")
        ways = [{}, {"language": "german", "task": "translate"}]
        made = [model.generate(**sound, **way, max_new_tokens=4, force_unique_generate_call=True)[0] for way in ways]
        return [tokenizer.convert_ids_to_tokens(each.tolist()) for each in made], tokenizer.batch_decode(made, True)

    before, texts = hear(WHISPER)
    fitted = explorer.fit(
        WHISPER, explorer.prune(stock(WHISPER), texts), tmp_path / "out", engine=f"python:{sys.executable}"
    )
    assert "<|de|>" in before[1] and hear(fitted.path)[0] == before and fitted.run.difference < 1e-3


def test_an_engine_measures_bits_per_byte_and_the_snippet_makes_the_same_rows(stock, tmp_path):
    greek = made_up_language(SCRIPTS["Greek"], seed=1)
    larger = explorer.extend(stock(PYTHIA), greek, new_tokens=60)
    fitted = explorer.fit(PYTHIA, larger, tmp_path / "out", {"en": ENGLISH[:1]}, f"python:{sys.executable}")
    model, ids = load_whole("AutoModelForCausalLM", PYTHIA), torch.tensor([[0, *stock(PYTHIA).encode(ENGLISH[0]).ids]])
    bits = float(model(ids, labels=ids).loss.detach()) * (ids.shape[1] - 1) / torch.log(torch.tensor(2.0)).item()
    assert fitted.bits_per_byte["en"][0] == pytest.approx(bits / len(ENGLISH[0].encode()), rel=1e-4)
    assert fitted.needs_training and fitted.new_rows == 60
    fit(model, explorer.embedding_map(stock(PYTHIA), larger))
    torch.testing.assert_close(
        load_whole("AutoModelForCausalLM", fitted.path).state_dict(), model.state_dict(), rtol=2e-3, atol=1e-4
    )
