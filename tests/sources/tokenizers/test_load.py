import io
import json
import zipfile

import pytest
import sentencepiece
import tokenizers
from transformers import AutoTokenizer

import explorer
from explorer.tokenizer.value import files_of, profile_of

TEXTS = ["The ferry left.", " two  spaces\nand a line ", "total:  42 jars", "Naïve café 🤗", "<s>a</s> [MASK]"]


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder


def ids(tokenizer, engine="fast"):
    return [tokenizer.encode(text, engine).ids for text in TEXTS]


def test_the_hub_gives_tokenizer_files_only(stock):
    assert set(files_of(stock("openai-community/gpt2"))) == {
        "config.json", "generation_config.json", "merges.txt", "tokenizer.json", "tokenizer_config.json", "vocab.json"
    }  # fmt: skip


@pytest.mark.parametrize("root", ["", "my tokenizer/", "a/b/"])
def test_folder_and_zip_are_the_same_value(trained, tmp_path, root):
    original = trained("bart")
    with zipfile.ZipFile(tmp_path / "t.ZIP", "w") as archive:
        for name, data in {**files_of(original), "model.safetensors": b"weights", "run.py": b"code"}.items():
            archive.writestr(root + name, data)
        archive.writestr(f"__MACOSX/{root}._tokenizer.json", b"\0")
    assert explorer.load(tmp_path / "t.ZIP") == explorer.load(write(tmp_path / "f", files_of(original))) == original


@pytest.mark.parametrize("names", [("vocab.json", "merges.txt"), ("My-Vocab.JSON", "My-Merges.txt")])
@pytest.mark.parametrize("engine", ["4.33-slow", "slow", "fast"])
def test_two_bare_files_keep_their_special_tokens_whole(stock, tmp_path, names, engine):
    files = files_of(stock("facebook/bart-large-cnn"))
    as_windows_saves_it = b"\xef\xbb\xbf" + files["merges.txt"].replace(b"\n", b"\r\n") + b"\r\n"
    write(tmp_path, {names[0]: files["vocab.json"], names[1]: as_windows_saves_it})
    tokenizer = explorer.load(tmp_path / names[0])
    assert tokenizer.encode("<s>This is a pen.</s>", engine, False).ids == [0, 713, 16, 10, 7670, 4, 2]
    assert "RoBERTa and BART" in tokenizer.notes[0]
    assert tokenizer == explorer.load(tmp_path) == explorer.load([tmp_path / name for name in names])


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("google-bert/bert-base-cased", "vocab.txt"),
        ("google-bert/bert-base-uncased", "vocab.txt"),
        ("google-bert/bert-base-multilingual-cased", "vocab.txt"),
        ("google-bert/bert-base-cased", "tokenizer.json"),
        ("FacebookAI/roberta-base", "tokenizer.json"),
    ],
)
def test_one_bare_file_encodes_as_its_repository_does(stock, tmp_path, model, name):
    tokenizer = explorer.load(write(tmp_path, {name: files_of(stock(model))[name]}) / name)
    assert ids(tokenizer) == ids(tokenizer, "slow") == ids(stock(model))
    assert "Assumed roles" in tokenizer.notes[-1]


@pytest.mark.parametrize("settings", [{"model_type": "unigram"}, {"model_type": "bpe", "byte_fallback": True}])
def test_a_sentencepiece_model_encodes_as_sentencepiece_does(sample_path, tmp_path, settings):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input=sample_path, model_writer=model, vocab_size=600, minloglevel=2, **settings
    )
    oracle = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    tokenizer = explorer.load(write(tmp_path, {"mine.model": model.getvalue()}) / "mine.model")
    for engine in ("fast", "slow", "sentencepiece"):
        assert [tokenizer.encode(text, engine, False).ids for text in TEXTS[:4]] == oracle.encode(TEXTS[:4])


def test_a_live_tokenizers_object_encodes_as_it_did(sample_path):
    byte_level = tokenizers.ByteLevelBPETokenizer(add_prefix_space=True)
    byte_level.train([str(sample_path)], vocab_size=400, special_tokens=["<s>", "</s>"], show_progress=False)
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0, "the": 1}, unk_token="?"))
    words.normalizer, words.pre_tokenizer = (tokenizers.normalizers.Lowercase(), tokenizers.pre_tokenizers.Whitespace())
    for live in (byte_level, words):
        assert ids(explorer.load(live)) == [live.encode(text).ids for text in TEXTS]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("openai-community/gpt2", {"add_bos_token": True, "add_prefix_space": True}),
        ("FacebookAI/roberta-base", {"split_special_tokens": True}),
        ("google-bert/bert-base-uncased", {"do_lower_case": False}),
        ("google-t5/t5-small", {}),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", {}),
    ],
)
def test_a_live_transformers_object_encodes_as_it_did(stock, model, options):
    live = AutoTokenizer.from_pretrained(files_of(stock(model)).folder(), **options)
    live.add_tokens([tokenizers.AddedToken("jars", lstrip=True)])
    live("one truncating call", truncation=True, max_length=3)
    tokenizer = explorer.load(live)
    assert ids(tokenizer) == [live(text)["input_ids"] for text in TEXTS]
    assert profile_of(tokenizer).settings["chat_template"] == live.chat_template


def test_a_config_cannot_point_an_engine_at_another_file(trained, tmp_path):
    files = files_of(trained("bert"))
    (tmp_path / "private.txt").write_text("[UNK]\n")
    config = files.json("tokenizer_config.json") | {"vocab_file": str(tmp_path / "private.txt")}
    tokenizer = explorer.load(write(tmp_path / "t", {**files, "tokenizer_config.json": json.dumps(config).encode()}))
    assert ids(tokenizer, "4.33-slow") == ids(trained("bert"), "4.33-slow")
    assert "vocab_file" in tokenizer.notes[0]
    with pytest.raises(explorer.ExplorerError, match="vocab_file is not taken"):
        tokenizer.with_options(vocab_file="private.txt")


@pytest.mark.parametrize(
    ("style", "option", "meant"),
    [("bert", "do_lowercase", "do_lower_case"), ("gpt2", "do_lower_case", None), ("gpt2", "truncation", None)],
)
def test_an_option_that_only_other_classes_read_is_pointed_out(trained, style, option, meant):
    folder = files_of(trained(style)).folder()
    plain, given = (AutoTokenizer.from_pretrained(folder, **{option: value}) for value in (False, True))
    assert plain.encode("The Ferry") == given.encode("The Ferry")
    for tokenizer in (explorer.load(folder, **{option: True}), explorer.load(folder).with_options(**{option: True})):
        [note] = tokenizer.notes
        assert option in note and type(given).__name__ in note and (meant or "") in note
        assert tokenizer.with_options(**{option: None}).notes == ()


def test_an_option_that_the_class_reads_gets_no_note(trained):
    folder = files_of(trained("bert")).folder()
    assert explorer.load(folder, do_lower_case=False, additional_special_tokens=["<T>"]).notes == ()
