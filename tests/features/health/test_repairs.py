"""A repair changes what it says, and loses no class, file, setting or origin."""

import json

import pytest
from tokenizers import Tokenizer
from transformers import AutoTokenizer

import explorer
from explorer.tokenizer.value import files_of, origin_of

pytestmark = pytest.mark.slow

END = "<|endoftext|>"
TEXTS = ["The Other One", " a  1 <NEW>\n", "Café 2024"]


def codes(tokenizer):
    return [finding.code for finding in explorer.check(tokenizer).findings]


def in_transformers(tokenizer, **options):
    return AutoTokenizer.from_pretrained(files_of(tokenizer).folder(), **options)


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_a_repair_keeps_the_models_config_and_an_export_leaves_it_out(stock, tmp_path):
    gpt2 = stock("openai-community/gpt2")
    repaired = explorer.check(gpt2.with_options(pad_token=END).with_token("<NEW>")).repaired("padding-is-eos")
    assert files_of(repaired)["config.json"] == files_of(gpt2)["config.json"]
    assert codes(repaired) == ["beyond-the-model"]

    expected = in_transformers(gpt2)
    expected.add_tokens(["<NEW>"])
    expected.add_special_tokens({"pad_token": "<pad>"})
    result = explorer.export(repaired, tmp_path, engines=[])
    reloaded = AutoTokenizer.from_pretrained(tmp_path)
    assert type(reloaded) is type(expected)
    assert (reloaded.pad_token_id, reloaded.model_max_length) == (expected.pad_token_id, expected.model_max_length)
    assert reloaded(TEXTS)["input_ids"] == expected(TEXTS)["input_ids"]
    assert "config.json" not in result.files and not (tmp_path / "config.json").exists()


def test_a_repair_of_whisper_keeps_its_class_and_its_normalizer(stock, tmp_path):
    whisper = stock("openai/whisper-tiny")
    repaired = explorer.check(whisper.with_options(pad_token=END)).repaired("padding-is-eos")
    result = explorer.export(repaired, tmp_path, engines=[])
    assert result.contents["normalizer.json"] == files_of(whisper)["normalizer.json"]

    expected = in_transformers(whisper, language="french", task="transcribe")
    reloaded = AutoTokenizer.from_pretrained(tmp_path, language="french", task="transcribe")
    assert type(reloaded) is type(expected) and reloaded.pad_token == "<pad>"
    assert reloaded(TEXTS)["input_ids"] == expected(TEXTS)["input_ids"]
    assert "<|fr|>" in reloaded.convert_ids_to_tokens(reloaded("a")["input_ids"])
    assert reloaded.normalize("Colour") == expected.normalize("Colour") == "color"


@pytest.mark.parametrize("style", ["gpt2", "llama3"])
def test_the_files_pipeline_is_restored_where_the_models_config_chooses_the_class(trained, tmp_path, style):
    explorer.export(trained(style), tmp_path, engines=[])
    edit_json(tmp_path / "tokenizer.json", normalizer={"type": "Lowercase"})
    (tmp_path / "config.json").write_text('{"model_type": "qwen2", "vocab_size": 600}')
    by_the_file = [each.ids for each in Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode_batch(TEXTS)]
    before = AutoTokenizer.from_pretrained(tmp_path)
    assert type(before).__name__ == "Qwen2Tokenizer" and before(TEXTS)["input_ids"] != by_the_file

    repaired = explorer.check(tmp_path).repaired("rebuilt-pipeline")
    assert in_transformers(repaired)(TEXTS)["input_ids"] == by_the_file
    assert any("model_type of config.json" in note for note in repaired.notes)
    assert files_of(repaired).json("config.json") == {"vocab_size": 600}


@pytest.mark.parametrize("style", ["gpt2", "roberta", "bert", "llama2"])
def test_a_restored_decoder_keeps_the_class(trained, style):
    expected = in_transformers(trained(style))
    reloaded = in_transformers(explorer.check(trained(style).with_stage("decoder", None)).repaired("no-decoder"))
    assert type(reloaded) is type(expected)
    ids = expected(TEXTS)["input_ids"]
    assert reloaded.batch_decode(ids) == expected.batch_decode(ids)


def test_a_repair_keeps_the_settings(trained):
    settings = {"chat_template": "{{ messages[0].content }}", "model_max_length": 77, "padding_side": "left"}
    repaired = explorer.check(trained("gpt2").with_options(pad_token=END, **settings)).repaired("padding-is-eos")
    reloaded = in_transformers(repaired)
    assert {name: getattr(reloaded, name) for name in settings} == settings


def test_the_report_the_notes_and_the_origin_survive_two_repairs():
    source = explorer.train(["low lower lowest"], vocab_size=5000)  # too many for the corpus, which it notes
    assert source.notes and source.report and origin_of(source).made
    faulty = source.with_options(pad_token=END).with_stage("decoder", None)
    repaired = explorer.check(faulty).repaired(["padding-is-eos", "no-decoder"])
    assert (repaired.name, repaired.report) == (source.name, source.report)
    assert origin_of(repaired).made == f"{origin_of(source).made} Repaired: no-decoder. Repaired: padding-is-eos."
    *earlier, first, second = repaired.notes
    assert tuple(earlier) == source.notes
    assert first.startswith("Repaired no-decoder: ") and second.startswith("Repaired padding-is-eos: ")
