"""The embedding map's snippet on tiny models with random weights, where the real ones are too large for a test."""

import json
import zipfile

import peft
import pytest
import torch
import transformers

import explorer
from explorer.features.embeddings.result import REBUILDING
from tests.adapting import ENGLISH, exported
from tests.pytorch.fitting import fit, logits, refused, reloaded, run_the_card
from tests.release.test_stored_map import SAMPLE as STORED

KEPT, TEXT = [0, 1, 2, *range(3, 300, 2)], [11, 101, 205, 299]
PRUNED = [[each] for each in KEPT]
EXTENDED = [*([each] for each in range(300)), [11, 205]]
SMALL = {"vocab_size": 300, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
SMALL |= {"num_attention_heads": 2}
GEMMA = SMALL | {"num_key_value_heads": 2, "head_dim": 8, "hidden_size_per_layer_input": 4}
GEMMA_3N = GEMMA | {"vocab_size_per_layer_input": 280, "num_kv_shared_layers": 0, "laurel_rank": 2}
BART = {"vocab_size": 300, "d_model": 16, "encoder_layers": 1, "decoder_layers": 1}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION |= {"image_size": 8, "patch_size": 4}


def tiny(name, **settings):
    torch.manual_seed(0)
    kind = getattr(transformers, name)
    model = kind(kind.config_class(**settings)).eval()
    for key, tensor in model.state_dict().items():
        if key.endswith("bias"):  # they start at zero, where a wrong order would not show
            tensor.normal_()
    return model


def rebuild(model, rows):
    exec(REBUILDING, {"model": model, "rows": rows})


def renumbered(ids, rows):
    return [rows.index([each]) for each in ids]


@pytest.mark.parametrize("rows", [PRUNED, EXTENDED], ids=["pruned", "extended"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Gemma4ForCausalLM", GEMMA | {"vocab_size_per_layer_input": 300}),
        ("Gemma3nForCausalLM", GEMMA_3N),
        ("BartForConditionalGeneration", BART),
        ("MarianMTModel", BART | {"pad_token_id": 299, "decoder_start_token_id": 299}),
        ("RobertaForMaskedLM", SMALL),
        ("MobileBertForMaskedLM", SMALL | {"embedding_size": 8, "intra_bottleneck_size": 8}),
        ("PhiForCausalLM", SMALL),
        ("LlamaForCausalLM", SMALL | {"hidden_size": 300, "intermediate_size": 300, "max_position_embeddings": 300}),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_every_table_follows_and_nothing_else(name, settings, rows, tmp_path):
    model, kept = tiny(name, **settings), [ids[0] for ids in rows if len(ids) == 1]
    before = logits(model, TEXT)[..., kept]
    rebuild(model, rows)
    for each in (model, reloaded(model, tmp_path)):
        after = logits(each, renumbered(TEXT, rows))
        assert after.shape[-1] == len(rows)
        torch.testing.assert_close(after[..., : len(kept)], before)


def test_a_classifier_with_as_many_labels_as_tokens_keeps_its_labels():
    model = tiny("LlamaForSequenceClassification", **SMALL, num_labels=300, pad_token_id=299)
    before = logits(model, TEXT)
    rebuild(model, PRUNED)
    torch.testing.assert_close(logits(model, renumbered(TEXT, PRUNED)), before)


def test_the_padding_row_still_does_not_learn_and_a_frozen_table_stays_frozen():
    model = tiny("LlamaForCausalLM", **SMALL, pad_token_id=101).to(torch.bfloat16)
    model.lm_head.requires_grad_(False)
    rebuild(model, PRUNED)
    ids = torch.tensor([renumbered(TEXT, PRUNED)])
    model(ids, labels=ids).loss.backward()
    assert model.get_input_embeddings().weight.grad[ids[0, :3]].any(1).tolist() == [True, False, True]
    assert model.lm_head.weight.grad is None
    assert {each.dtype for each in model.parameters()} == {torch.bfloat16}


def test_barts_mask_gets_the_row_that_it_lacked(stock):
    old = stock("facebook/bart-large-cnn")
    smaller = explorer.prune(old, ENGLISH[:3])
    model, new = tiny("BartForConditionalGeneration", **BART | {"vocab_size": 50264}), exported(smaller)
    mean = model.get_input_embeddings().weight.mean(0)
    fit(model, explorer.embedding_map(old, smaller))
    torch.testing.assert_close(model.get_input_embeddings().weight[new.mask_token_id], mean)
    assert logits(model, new.encode("The <mask> left.")).shape[-1] == len(new)


def test_a_picture_still_goes_where_its_token_is(tmp_path):
    text, vision = SMALL | {"model_type": "llama", "eos_token_id": 299}, VISION | {"model_type": "clip_vision_model"}
    model = tiny("LlavaForConditionalGeneration", text_config=text, vision_config=vision, image_token_index=297)
    ids, picture = [11, *[297] * 4, 205], torch.rand(1, 3, 8, 8)
    before = model(torch.tensor([ids]), picture).logits[..., KEPT]
    rebuild(model, PRUNED)
    for each in (model, reloaded(model, tmp_path)):
        torch.testing.assert_close(each(torch.tensor([renumbered(ids, PRUNED)]), picture).logits, before)
        assert each.config.text_config.eos_token_id == each.generation_config.eos_token_id == KEPT.index(299)


def test_gemma_4_as_it_is_published_with_its_text_model_inside(tmp_path):
    text = GEMMA | {"vocab_size_per_layer_input": 300, "eos_token_id": [1, 205]}
    model = tiny("Gemma4ForConditionalGeneration", text_config=text, image_token_id=297)
    before = logits(model, TEXT)[..., KEPT]
    rebuild(model, PRUNED)
    for each in (model, reloaded(model, tmp_path)):
        torch.testing.assert_close(logits(each, renumbered(TEXT, PRUNED)), before)
        assert each.config.image_token_id == KEPT.index(297)
        assert each.generation_config.eos_token_id == renumbered([1, 205], PRUNED)


def test_gemma_3ns_ids_for_pictures_and_sounds_stay_the_last(monkeypatch):
    """Its towers are left out, since one needs timm. They do not run on ids."""
    real = transformers.AutoModel.from_config
    monkeypatch.setattr(
        transformers.AutoModel,
        "from_config",
        lambda config: real(config) if config.model_type == "gemma3n_text" else torch.nn.Identity(),
    )
    vision, audio = ({"vocab_offset": start, "vocab_size": 10, "hidden_size": 8} for start in (280, 290))
    model = tiny("Gemma3nForConditionalGeneration", text_config=GEMMA_3N, vision_config=vision, audio_config=audio)
    with refused(model, "vocab_offset"):
        rebuild(model, EXTENDED)
    kept, text = [*KEPT[:110], *range(280, 300)], [11, 283, 205, 295]
    rows, before = [[each] for each in kept], logits(model, text)[..., kept]
    rebuild(model, rows)
    torch.testing.assert_close(logits(model, renumbered(text, rows)), before)


@pytest.mark.parametrize("end", [2, 299], ids=["old config", "new config"])
def test_clip_pools_at_its_end_token(end, tmp_path):
    """The added token is a copy of token 205, so the old model is the oracle for it too."""
    text = SMALL | {"bos_token_id": 0, "eos_token_id": end}
    model = tiny("CLIPModel", text_config=text, vision_config=VISION)
    before = model.text_model(torch.tensor([TEXT])).pooler_output
    rebuild(model, [*PRUNED, [205]])
    ids = torch.tensor([[KEPT.index(11), KEPT.index(101), len(KEPT), KEPT.index(299)]])
    for each in (model, reloaded(model, tmp_path)):
        torch.testing.assert_close(each.text_model(ids).pooler_output, before)


def test_an_adapter_on_other_layers_is_kept():
    adapter = peft.LoraConfig(target_modules=["q_proj"], init_lora_weights=False)
    model = peft.get_peft_model(tiny("LlamaForCausalLM", **SMALL), adapter)
    before = logits(model, TEXT)[..., KEPT]
    rebuild(model, PRUNED)
    torch.testing.assert_close(logits(model, renumbered(TEXT, PRUNED)), before)


@pytest.mark.parametrize(
    "settings",
    [{"target_modules": ["lm_head"]}, {"target_modules": ["embed_tokens"]}, {"modules_to_save": ["lm_head"]}],
)
def test_an_adapter_on_a_table_is_refused(settings):
    model = peft.get_peft_model(tiny("LlamaForCausalLM", **SMALL), peft.LoraConfig(**settings))
    with refused(model, "adapter"):
        rebuild(model, PRUNED)


def test_a_quantized_table_is_refused():
    model = tiny("LlamaForCausalLM", **SMALL)
    model.lm_head.weight = torch.nn.Parameter((model.lm_head.weight * 127).to(torch.int8), requires_grad=False)
    with refused(model, "quantized"):
        rebuild(model, PRUNED)


BERT = SMALL | {"model_type": "bert"}
SWAPPED = [[1], [0], *EXTENDED[2:300]]


@pytest.mark.parametrize(
    ("name", "settings", "rows", "cause"),
    [
        ("MarianMTModel", BART | {"pad_token_id": 1, "share_encoder_decoder_embeddings": False}, PRUNED, "own vocab"),
        ("EncoderDecoderModel", {"encoder": BERT, "decoder": BERT}, PRUNED, "second vocab"),
        ("LukeModel", SMALL | {"entity_vocab_size": 300}, PRUNED, "entity_vocab_size"),
        ("RobertaForMaskedLM", SMALL, SWAPPED, "padding id"),
        ("MPNetForMaskedLM", SMALL, SWAPPED, "padding id"),
        ("M2M100ForConditionalGeneration", BART, SWAPPED, "padding id"),
        ("OwlViTTextModel", SMALL, EXTENDED, "highest id"),
        ("CLIPTextModel", SMALL | {"eos_token_id": 2}, [[0], [1], [299], [2], [298]], "id 2"),
        ("LlamaForCausalLM", SMALL | {"eos_token_id": 4}, PRUNED, "eos_token_id"),
        ("LlamaForCausalLM", SMALL | {"newline_id": 11}, PRUNED, "newline_id"),
        ("LlamaForCausalLM", SMALL | {"vocab_size": 200}, PRUNED, "too small"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_made_right_is_refused(name, settings, rows, cause):
    model = tiny(name, **settings)
    with refused(model, cause):
        rebuild(model, rows)


@pytest.mark.parametrize("rows", [EXTENDED, SWAPPED], ids=["larger", "as large"])
def test_a_second_run_is_refused(rows, tmp_path):
    model = tiny("LlamaForCausalLM", **SMALL)
    rebuild(model, rows)
    for each in (model, reloaded(model, tmp_path)):
        with refused(each, "fitted already"):
            rebuild(each, rows)


def test_without_a_config_beside_the_tokenizer_spare_rows_are_allowed_but_not_trained_ones(trained):
    old = trained("gpt2")
    first, second = old.with_token("<a>"), old.with_token("<b>").with_token("<c>")
    model = tiny("LlamaForCausalLM", **SMALL | {"vocab_size": 640})
    fit(model, explorer.embedding_map(old, first))
    with refused(model, "fitted already"):
        fit(model, explorer.embedding_map(old, second))
    fit(model, explorer.embedding_map(first, first.with_token("<d>")))
    assert logits(model, TEXT).shape[-1] == 602

    for size in (601, 1000):  # resized by hand, and another tokenizer's
        model = tiny("LlamaForCausalLM", **SMALL | {"vocab_size": size})
        with refused(model, "another tokenizer"):
            fit(model, explorer.embedding_map(old, first))


def test_the_map_that_the_release_wrote_still_fits_a_model(tmp_path):
    with zipfile.ZipFile(STORED) as archive:
        rows = json.loads(archive.read("embedding_map.json"))["rows"]
    model = tiny("LlamaForCausalLM", **SMALL | {"vocab_size": 400})
    before = model.get_input_embeddings().weight.detach()
    run_the_card(model, explorer.load(STORED), tmp_path)
    for row, ids in zip(model.get_input_embeddings().weight, rows, strict=True):  # a kept row is its own bounds
        assert torch.all((before[ids].amin(0) - 1e-6 <= row) & (row <= before[ids].amax(0) + 1e-6))
