"""An export behaves as its source did, or says where it does not."""

import io
import json

import pytest
import sentencepiece
import tokenizers
from transformers import AutoTokenizer

import explorer
from explorer.core import limits
from explorer.core.rules import Example
from explorer.engines import pool
from explorer.tokenizer.value import files_of
from tests.examples import in_plain_4

pytestmark = pytest.mark.slow

GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}
UPGRADE = ["4.57-fast", "fast"]


@pytest.fixture
def source(trained, tmp_path):
    """A folder with that style's tokenizer.json, and no settings but these."""

    def make(style, config, **stages):
        folder = tmp_path / "source"
        folder.mkdir()
        (folder / "tokenizer.json").write_text(json.dumps(files_of(trained(style)).json("tokenizer.json") | stages))
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
        return folder

    return make


@pytest.fixture
def export(tmp_path):
    return lambda tokenizer, engines: explorer.export(tokenizer, tmp_path / "out", engines=engines)


def config_of(result):
    return json.loads((result.path / "tokenizer_config.json").read_bytes())


def test_type_ids_stay_in_each_release_as_they_were(source, export):
    folder = source("bert", GENERIC)
    result = export(folder, UPGRADE)
    before, after = in_plain_4("dict(tok('a', 'b'))", folder, result.path)
    assert before == after and after["token_type_ids"] == [0, 0, 0, 1, 1]
    assert AutoTokenizer.from_pretrained(result.path)("a", "b") == AutoTokenizer.from_pretrained(folder)("a", "b")
    assert (result.proof.ok, result.proof.changed, result.notes) == (True, [], ())
    assert result.proof.differences == {"type_ids"} and result.ok


@pytest.mark.parametrize(
    ("style", "name"),
    [("gpt2", "GPT2Tokenizer"), ("bert", "BertTokenizer"), ("llama3", "PreTrainedTokenizerFast")],
)
def test_no_setting_is_written_that_the_source_lacked(source, export, style, name):
    config = config_of(export(source(style, {"tokenizer_class": name, "padding_side": "left"}), []))
    settings = {key: value for key, value in config.items() if "_token" not in key and "explorer" not in key}
    assert settings == {"tokenizer_class": name, "padding_side": "left"}


def test_a_tokenizer_that_leaves_its_class_keeps_its_type_ids(source, export):
    tokenizer = explorer.load(source("bert", {"tokenizer_class": "BertTokenizer"}))
    result = export(tokenizer.with_stage("normalizer", {"type": "NFKC"}), [])
    assert AutoTokenizer.from_pretrained(result.path)("a", "b")["token_type_ids"] == [0, 0, 0, 1, 1]
    assert any("model_input_names" in note for note in result.notes)


def test_a_mended_prefix_space_is_announced_with_its_release(source, export):
    prefix = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True, "use_regex": True}
    folder = source("gpt2", GENERIC, pre_tokenizer=prefix)
    result = export(folder, UPGRADE)
    before, after = in_plain_4("tok.tokenize('the')", folder, result.path)
    assert before != after == ["Ġthe"]
    assert result.proof.ok and result.proof.changed == ["4.57-fast"]
    [note] = [note for note in result.notes if "changes the ids" in note]
    assert note.startswith("In transformers 4.57.6 (fast)") and "as its files state" in note
    assert any("add_prefix_space=True" in note for note in result.notes)
    assert str(result).count(note) == 1 and "export changes the ids" in (result.path / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "change", "aspect"),
    [
        ("tokenizer_config.json", {"model_input_names": ["input_ids", "token_type_ids"]}, "type_ids"),
        ("tokenizer_config.json", {"truncation_side": "left"}, "ids"),
        ("tokenizer_config.json", {"chat_template": "{{ messages[0].content }}?"}, "ids"),
        ("tokenizer.json", {"decoder": None}, "decoded"),
        (
            "tokenizer.json",
            {"post_processor": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}},
            "offsets",
        ),
    ],
)
def test_the_proof_sees_damage_that_the_ids_of_texts_do_not_show(source, export, name, change, aspect):
    folder = source("gpt2", GENERIC | {"chat_template": "{{ messages[0].content }}!"}, post_processor=None)
    result = export(folder, [])
    path = result.path / name
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    proof = result.prove(engines="fast")
    assert [each.aspect for each in proof.rows["5-fast"].changes] == [aspect]
    assert proof.broken == (aspect == "ids") and not str(proof).startswith("✓")


def test_a_difference_that_the_source_had_is_no_change(source, export):
    folder = source("gpt2", {"tokenizer_class": "GPT2Tokenizer"}, normalizer={"type": "Lowercase"})
    proof = export(folder, ["fast", "file"]).proof
    assert (proof.rows["file"].status, proof.changed) == ("differs", [])
    assert "as before the export" in str(proof) and "✗" not in str(proof)


def test_a_step_that_retraining_brings_back_is_announced(source, sample_path):
    folder = source("gpt2", {"tokenizer_class": "GPT2Tokenizer"}, normalizer={"type": "Lowercase"})
    retrained, plain = explorer.train(sample_path, like=folder), AutoTokenizer.from_pretrained(folder)
    assert plain.encode("THE") != plain.encode("the") and retrained.encode("THE").ids == retrained.encode("the").ids
    assert any("now runs the normalizer of tokenizer.json" in note for note in retrained.notes)


def test_extend_brings_no_step_back(source, sample_path):
    folder = source("gpt2", {"tokenizer_class": "GPT2Tokenizer"}, normalizer={"type": "Lowercase"})
    extended = explorer.extend(folder, sample_path, new_tokens=3)
    assert extended.encode("THE").ids == AutoTokenizer.from_pretrained(folder).encode("THE")
    assert not any("now runs" in note for note in extended.notes)


@pytest.mark.parametrize(("name", "engine"), [("Qwen2Tokenizer", "4.33-fast"), ("GPTNeoXTokenizer", "4.57-slow")])
def test_a_release_without_the_class_is_not_applicable(source, export, name, engine):
    proof = export(source("gpt2", {"tokenizer_class": name}), ["fast", engine]).proof
    assert proof.ok and proof.rows[engine].status == "not applicable" and name in proof.rows[engine].remark


def test_a_slow_class_that_autotokenizer_does_not_find_is_named(trained, export):
    result = export(trained("llama2"), ["slow"])
    assert in_plain_4(
        "transformers.AutoTokenizer.from_pretrained(tok.name_or_path, use_fast=False).is_fast", result.path
    ) == [True]
    assert "Load it as `LlamaTokenizer`" in result.proof.rows["4.57-slow"].remark
    assert "loads only by its name" in str(result.proof)


def test_no_ranks_are_written_where_tiktoken_could_match_the_shorter_token(trained, export):
    result = export(trained("gpt2").with_tokens(["\t\t", "\t\t\t"]), ["fast", "tiktoken"])
    assert result.proof.ok and "ranks.tiktoken" not in result.files
    assert "starts with another" in result.proof.rows["tiktoken"].remark


@pytest.mark.parametrize("engines", [["fast"], ["fast", "sentencepiece"], []])
def test_the_card_warns_of_a_model_file_that_gives_other_ids(source, export, engines):
    marks = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    result = export(source("llama2", GENERIC, normalizer=None, pre_tokenizer=marks), engines)
    [name] = [name for name in result.files if name.endswith(".model")]
    own = tokenizers.Tokenizer.from_file(str(result.path / "tokenizer.json")).encode(" a", add_special_tokens=False)
    assert sentencepiece.SentencePieceProcessor(model_file=str(result.path / name)).encode(" a") != own.ids
    warning = f"From {name}, sentencepiece gives other ids" if engines else f"No engine tested {name}"
    assert warning in (result.path / "README.md").read_text("utf-8")


def test_a_time_limit_is_not_blamed_on_the_files(trained, export, monkeypatch):
    result, ask = export(trained("gpt2"), []), pool.ask

    def too_slow_in_file(engine, message):
        if engine.name == "file" and message["request"] == "Encode":
            raise limits.ENGINE_TIME.error("The file engine")
        return ask(engine, message)

    monkeypatch.setattr(pool, "ask", too_slow_in_file)
    proof = result.prove(engines=["fast", "file"])
    assert not proof.ok and "file did not finish" in str(proof) and "do not load" not in str(proof)


@pytest.mark.parametrize(("typed", "real"), [("add_prefix_spaces", "add_prefix_space"), ("pad_tokn", "pad_token")])
def test_a_misspelled_option_is_pointed_out_and_not_written(trained, export, typed, real):
    tokenizer = trained("gpt2").with_options(**{typed: "x"})
    result = export(tokenizer, [])
    for notes in (tokenizer.notes, result.notes):
        assert any(f"Did you mean {real}?" in note for note in notes)
    assert typed not in config_of(result)
    assert tokenizer.with_options(**{typed: None}).notes == trained("gpt2").notes


@pytest.mark.parametrize("processor", [{"processor_config.json": "{}"}, {}])
def test_a_template_file_survives_an_export_in_place(source, processor):
    folder = source("gpt2", GENERIC)
    files = processor | {"chat_template.jinja": "{{ messages[0].content }}<image>"}
    for name, text in files.items():
        (folder / name).write_text(text)
    result = explorer.export(explorer.load(folder).with_token("<image>"), folder, overwrite=True, engines=["fast"])
    assert {name: (folder / name).read_text() for name in files} == files and result.proof.ok


def test_a_new_template_that_the_processors_would_hide_is_refused(source):
    folder = source("gpt2", GENERIC | {"processor_class": "LlavaProcessor"})
    (folder / "chat_template.jinja").write_text("old")
    with pytest.raises(explorer.ExplorerError, match=r"beside the chat_template\.jinja"):
        explorer.export(explorer.load(folder, chat_template="new"), folder, overwrite=True, engines=["fast"])
    assert AutoTokenizer.from_pretrained(folder).chat_template == "old"


def test_an_edited_card_is_never_replaced(trained, export):
    folder = export(trained("gpt2"), []).path
    edited = {}
    for name in ("README.md", "TOKENIZER.md"):
        edited[name] = (folder / name).read_bytes() + b"\nCite us.\n"
        (folder / name).write_bytes(edited[name])
        result = explorer.export(trained("bert"), folder, overwrite=True, engines=[])
    assert {name: (folder / name).read_bytes() for name in edited} == edited and "TOKENIZER-2.md" in result.files


def test_retraining_keeps_the_single_digits_of_a_sentencepiece_model(sample_path, tmp_path):
    lines = [*sample_path.read_text("utf-8").splitlines(), *["in 2024 and 1999"] * 200]
    for split_digits in (True, False):
        model = io.BytesIO()
        options = {"model_type": "bpe", "vocab_size": 500, "split_digits": split_digits, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=model, **options)
        like = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        tokens = explorer.train(lines, like=like, vocab_size=500).encode("2024", add_special_tokens=False).tokens
        assert tokens == like.encode("2024", out_type=str) == (list("▁2024") if split_digits else ["▁2024"])


def test_a_retrained_clip_decodes_its_words(sample_path, export, tmp_path):
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    entries = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    folder = tmp_path / "clip"
    folder.mkdir()
    (folder / "vocab.json").write_text(json.dumps({entry: number for number, entry in enumerate(entries)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "CLIPTokenizer"}')
    AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
    real = AutoTokenizer.from_pretrained(export(explorer.train(sample_path, like=folder, vocab_size=700), []).path)
    assert real.decode(real.encode("the ferry"), skip_special_tokens=True) == "the ferry"


@pytest.mark.slow
def test_leaving_its_class_does_not_make_an_old_release_clean_up(from_example, tmp_path):
    unset = {"tokenizer_config.json": {"clean_up_tokenization_spaces": None}}
    result = explorer.export(
        from_example(Example("llama-sentencepiece", patches=unset)), tmp_path, engines=["4.33-fast"]
    )
    assert result.ok and explorer.load(tmp_path).encode("a !", "4.33-fast").decoded.endswith("a !")
